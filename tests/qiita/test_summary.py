import pytest

from q2_clawback.qiita import contexts, summary
from tests.support.proxy import Proxy
from tests.support.qiita_world import OTUS, V4, V4_SHORT


def holdings(found, value):
    rows = found.holdings[found.holdings.value == value]
    return {row.context: (row.samples, row.studies) for row in rows.itertuples()}


def test_spellings_are_grouped_and_samples_with_data_are_counted_once(world):
    found = summary.summarize("Sample_Type")
    assert found.values.iloc[0].tolist() == ["stool", {"stool": 3, "Stool": 1, "stool ": 1}, 5, 2]
    assert holdings(found, "stool") == {V4: (4, 2), V4_SHORT: (1, 1), OTUS: (2, 1)}
    assert holdings(found, "dust") == {}
    assert found.empties_left_out


def test_values_of_preparations_count_their_samples(world):
    found = summary.summarize("platform")
    assert found.values.iloc[0].tolist() == ["MiSeq", {"MiSeq": 2}, 2, 2]
    assert holdings(found, "MiSeq") == {V4: (2, 2)}


def test_listed_samples_are_counted_where_empty_ones_cannot_be_found(world, monkeypatch):
    with Proxy(world, fault=lambda _, words: 403 if words[0] == "EXISTS" else None):
        forbidden = summary.summarize("sample_type")
    monkeypatch.setattr(summary, "MOST_CHECKED", 5)
    for found in (forbidden, summary.summarize("sample_type")):
        assert holdings(found, "stool")[V4] == (5, 2)
        assert not found.empties_left_out


def test_only_the_commonest_values_are_kept(world, monkeypatch):
    monkeypatch.setattr(summary, "MOST_VALUES", 2)
    found = summary.summarize("sample_type")
    assert (found.values.value.tolist(), found.distinct_values) == (["stool", "soil"], 5)


def lists_read(proxy):
    keys = [words[1].partition(":") for words in proxy.requests if words[0] == "SMEMBERS"]
    return {context for context, _, kind in keys if kind == "samples-represented"}


def test_of_a_large_server_only_the_largest_deblur_contexts_are_read(world, monkeypatch):
    monkeypatch.setattr(contexts, "ALWAYS_READ", 2)
    monkeypatch.setattr(contexts, "MOST_PREPARATIONS", 3)
    with Proxy(world) as proxy:
        found = summary.summarize("sample_type")
    assert lists_read(proxy) == set(found.holdings.context) == {V4, V4_SHORT}
    sizes = found.contexts.set_index("context")
    assert sizes.preparations.to_dict() == {V4: 16, V4_SHORT: 2, OTUS: 2}
    assert sizes.samples.dropna().to_dict() == {V4: 14, V4_SHORT: 2}


def test_only_the_contexts_asked_for_are_read(world):
    with Proxy(world) as proxy:
        found = summary.summarize("sample_type", "otus")
    assert lists_read(proxy) == {OTUS}
    assert holdings(found, "stool") == {OTUS: (2, 1)}
    with pytest.raises(ValueError, match="no context 'V9'"):
        summary.summarize("sample_type", "V9")


def test_empty_preparations_are_found_behind_a_proxy_that_limits_urls(world):
    with Proxy(world, fault=lambda _, words: 414 if len(words) > 10 else None) as proxy:
        assert holdings(summary.summarize("sample_type"), "stool")[V4] == (4, 2)
    assert max(map(len, proxy.requests)) > 10


def test_an_unknown_category_is_refused(world):
    with pytest.raises(ValueError, match=r"'host_taxid' \(5 samples\)"):
        summary.summarize("taxid")
