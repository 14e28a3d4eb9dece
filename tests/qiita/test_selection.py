import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.qiita import contexts
from q2_clawback.qiita.metadata import folded, typeable
from q2_clawback.qiita.selection import Selection
from tests.support.proxy import Proxy
from tests.support.qiita_world import ODD_IDS, ODD_VALUES, OTUS, V4, V4_SHORT, fetch

STOOL = ["1.a.10", "1.a.11", "1.a.12", "1.b.10", "2.c.10", "2.d.10"]


def merged(*values, **options):
    return list(fetch(*values, preparations="merge", **options))


def refusal(server, *values, **options):
    """The message of a refusal that came before any sample was downloaded."""
    with Proxy(server) as proxy, pytest.raises(ValueError, match=r"\w") as caught:
        fetch(*values, **options)
    assert proxy.samples == []
    return str(caught.value)


def test_any_number_of_values(world):
    assert merged("stool", "sea water", "air", "dust") == ["1.a", "1.b", "2.c", "2.d", "3.f"]


@pytest.mark.parametrize("key", ["class", "ph.1", "env-biome", "a/b.raw"])
def test_keys_and_values_are_plain_text(world, key):
    assert [merged(value, key=key) for value in ODD_VALUES] == [["1.a"], ["1.b"], ["2.c"], ["2.d"]]


def test_spellings_are_one_value_and_one_key(world):
    assert list(fetch(" STOOL")) == STOOL
    assert merged("9606", key="Host_TaxID") == merged("9606.00", key="host_taxid") == ["1.a", "1.b"]
    assert merged("soil") == ["3.e", "4.a_b"]


@pytest.mark.parametrize("pair", [("10", "1"), ("007", "7"), ("1e3", "1000"), ("1.2.0", "1.2")])
def test_values_that_only_look_alike_stay_apart(pair):
    assert folded(pair[0]) != folded(pair[1])


@given(st.text())
def test_the_spelling_that_the_page_offers_finds_its_value(text):
    assert folded(typeable(text)) == folded(text)


def test_one_unknown_value_is_refused_with_the_nearest(world):
    message = refusal(world, "soil", "stol")
    assert "1 of the 2 values" in message
    assert "nearest to 'stol': 'stool' (5 samples)" in message


def test_an_unknown_key_is_refused_with_the_nearest(world):
    assert "'host_taxid' (5 samples)" in refusal(world, key="host_taxon")


@pytest.mark.parametrize("context", ["Deblur-V4-100nt-780653", "V4-150nt"])
def test_a_mistyped_or_ambiguous_context_costs_only_the_list_of_names(world, context):
    with Proxy(world) as proxy, pytest.raises(ValueError, match="context"):
        fetch(context=context)
    assert proxy.requests == [["HGETALL", "state:contexts"]]


def test_an_unknown_context_is_refused_with_the_nearest_first(world):
    assert f"nearest:\n  {V4_SHORT}\n  {V4}\n" in refusal(world, context="Deblur-V4-100nt-780653")


def test_the_search_for_other_contexts_reads_only_the_nearest_large_ones(world, monkeypatch):
    monkeypatch.setattr(contexts, "ALWAYS_READ", 1)
    monkeypatch.setattr(contexts, "MOST_PREPARATIONS", 3)
    with Proxy(world) as proxy, pytest.raises(ValueError, match="1 nearest of the 2 other"):
        fetch("dust")
    assert ["SMEMBERS", f"{OTUS}:samples-represented"] not in proxy.requests


def test_the_context_is_checked_first(world):
    message = refusal(world, "nothing", context="V9")
    assert message.startswith("There is no context 'V9'")
    assert all(name in message for name in (V4, V4_SHORT, OTUS))


def test_samples_without_data_in_the_context(world):
    assert f"{V4_SHORT}: 1 matching" in refusal(world, "air")
    assert "No other context holds" in refusal(world, "dust")
    with pytest.raises(ValueError, match="has data in"):
        fetch("yes", key="hollow")


def test_a_part_of_a_context_resolves_unless_it_is_ambiguous(world):
    assert list(fetch(context="v4-100NT")) == ["1.a.20"]
    message = refusal(world, context="V4-150nt")
    assert f"part of 2 names:\n  {V4}\n  {OTUS}\n" in message


def test_the_exact_name_of_a_context_wins(empty_host):
    empty_host.write_metadata("sample_type", {"1.a": "stool"})
    for tag, name in enumerate(["V4", "v4", "V4-150nt"]):
        empty_host.write_context(name, ["AA"], [(f"{tag}_1.a", [0], [1])])
    assert [list(fetch(context=name)) for name in ("V4", "v4")] == [["1.a.0"], ["1.a.1"]]


@pytest.mark.parametrize("forbidden", [None, "LRANGE"])
def test_odd_ids_by_both_routes(world, forbidden):
    with Proxy(world, fault=lambda _, words: 403 if words[0] == forbidden else None):
        table = fetch("yes", key="odd")
    assert table.sum().to_dict() == {f"{name}.40": 100 + n for n, name in enumerate(ODD_IDS)}


def test_a_tagged_id_selects_that_preparation_alone(world):
    assert list(fetch("miseq", key="platform")) == ["1.a.11", "2.c.10"]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("keep", {"1.a.10": [1, 2, 0], "1.a.11": [4, 0, 4], "1.a.12": [0, 1, 0]}),
        ("merge", {"1.a": [5, 3, 4]}),
        ("most-reads", {"1.a": [4, 4]}),
    ],
)
def test_preparations(world, mode, expected):
    assert fetch("7.5", key="ph", preparations=mode).to_dict("list") == expected


def test_min_reads_counts_after_merging_and_drops_unused_features(world):
    assert fetch(min_reads=10).to_dict() == {
        "2.c.10": {"AA": 10, "CC": 0},
        "2.d.10": {"AA": 20, "CC": 1},
    }
    assert merged(min_reads=12) == ["1.a", "2.d"]
    with pytest.raises(ValueError, match="deepest preparation has 21 reads"):
        fetch(min_reads=22)


@pytest.mark.parametrize("studies", [[1], ["1"], ["1, 5"], [" 1.0", 3], "1"])
def test_exclude_studies(world, studies):
    assert merged(exclude_studies=studies) == ["2.c", "2.d"]


def test_exclusions_that_are_mistyped_or_leave_nothing_are_refused(world):
    assert "no public sample belongs to: '11'" in refusal(world, exclude_studies=[1, 11])
    assert "leaves none of the 5 samples" in refusal(world, exclude_studies=[1, 2])


def test_max_samples_downloads_only_a_seeded_draw(stool_server):
    with Proxy(stool_server) as proxy:
        ten = fetch(max_samples=10)
        assert len(proxy.samples) == ten.shape[1] == 10
        assert fetch(max_samples=10).equals(ten)
        assert set(fetch(max_samples=20)) > set(ten)
        assert set(fetch(max_samples=10, seed=1)) != set(ten)
        assert fetch(max_samples=1000).equals(stool_server.expected)


def test_max_samples_is_met_from_those_with_enough_reads(stool_server):
    least = int(stool_server.expected.sum().median())
    with stool_server.as_host():
        table = fetch(max_samples=25, min_reads=least)
    assert table.shape[1] == 25
    assert table.sum().min() >= least


@pytest.mark.parametrize(
    "options", [{"values": []}, {"max_samples": 0}, {"preparations": "all"}], ids=str
)
def test_bad_requests_need_no_server(options):
    with pytest.raises(ValueError, match=r"metadata_value|max_samples|preparations"):
        Selection(**{"values": ["stool"], **options})
