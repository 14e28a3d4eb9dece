import pytest
from hypothesis import given
from hypothesis import strategies as st
from redbiom.where_expr import whereeval

from q2_clawback.qiita.client import Client
from q2_clawback.qiita.metadata import Metadata
from q2_clawback.qiita.where import Where
from tests.support.qiita_world import ODD_IDS, fetch

numeric = st.builds(
    "{} {} {}".format,
    st.sampled_from(["ph", "latitude", "host_taxid"]),
    st.sampled_from(["==", "!=", "<", "<=", ">", ">=", "is", "is not"]),
    st.sampled_from(["7.5", "5", "9606", "0"]),
)
textual = st.sampled_from(
    [
        "sex == 'male'",
        "'male' != sex",
        "sex in ('male', 'female')",
        "sex not in ('male',)",
        "'female' in sex",
        "sex is not None",
        "sex < 'g'",
        "5 < ph < 8",
    ]
)
queries = st.recursive(
    numeric | textual,
    lambda part: st.builds("({}) {} ({})".format, part, st.sampled_from(["and", "or"]), part),
    max_leaves=4,
)


@given(query=queries | st.just("ph > latitude"))
def test_queries_mean_what_they_mean_to_redbiom(world_server, query):
    with world_server.as_host(), Client() as client:
        expected = whereeval(query, lambda *words: client.call(words[1], f"{words[0]}:{words[2]}"))
        assert Where(query).evaluate(Metadata(client), set) == set(expected.index)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("host_taxid == 10090", ["2.c", "2.d"]),
        (" where Host_TaxID == 9606\n", ["1.a", "1.b"]),
        ("host_taxid in (9606, 1)", ["1.a", "1.b"]),
        ("host_taxid not in [9606]", ["2.c", "2.d"]),
        ("sex in ('male')", ["1.a"]),
        ("latitude < -20", ["1.b"]),
        ("ph > 5 and ph < 9 and latitude > 0 and sex == 'male'", ["1.a"]),
        ("  ", ["1.a", "1.b", "2.c", "2.d"]),
    ],
)
def test_where_narrows_the_match(world, query, expected):
    assert list(fetch(where=query, preparations="merge")) == expected


def test_where_joins_the_metadata_of_samples_and_of_preparations(world):
    assert list(fetch(where="platform == 'MiSeq' and sex == 'male'")) == ["1.a.11"]


def test_where_keeps_odd_ids(world):
    assert set(fetch("yes", key="odd", where="depth >= 0", preparations="merge")) == set(ODD_IDS)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("host_taxon == 1", r"nearest: 'host_taxid' \(5 samples\)"),
        ("sex == male", "put it in quotes"),
        ("sex != 'Male'", r"nearest to 'Male': 'male' \(2 samples\)"),
        ("sex in ('male', 'femal')", "'femal', which no sample has"),
        ("ph > 14", "leaves none of the 5 samples"),
    ],
)
def test_slips_are_explained(world, query, message):
    with pytest.raises(ValueError, match=message):
        fetch(where=query)


@pytest.mark.parametrize(
    "query",
    [
        "ph = 7",
        "ph",
        "ph > 7 AND ph < 8",
        "'ph' == 7",
        "sex == \u2018male\u2019",
        "sex == True",
        "sex == None",
        "sex == ('a', 'b')",
        "sex in ph",
        "ph.real > 7",
        "ph > 9**9**9",
        "ph > 1" + "0" * 400,
        "print('ran') == ph",
        "ph == \0",
        "(" * 500 + "ph > 7" + ")" * 500,
        "ph > 7 or " * 3000 + "ph > 7",
    ],
    ids=lambda query: ascii(query[:20]),
)
def test_anything_but_comparisons_is_refused_unrun(query, capsys):
    with pytest.raises(ValueError, match="`where`"):
        Where(query)
    assert capsys.readouterr().out == ""
