import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.strands import reverse_complemented
from tests.support.oracles import pack, reverse_complement


@pytest.mark.parametrize(
    "text",
    [
        ">a\nACGT\n>b\nNNA\n",
        "\ufeff>a first\r\nAC\r\nGT\r\n\r\n>b Salix \u00d7 rubens\r\nNNA",
        ">a\tfirst\nacgt \n>b\nNNA\n\n",
    ],
)
def test_fasta_as_users_save_it(tmp_path, text):
    path = tmp_path / "reads.fasta"
    path.write_bytes(text.encode())
    assert list(Sequences.read_fasta(path).records()) == [("a", "ACGT"), ("b", "NNA")]


@given(st.lists(st.tuples(st.text("ACGTRYKMSWBDHVN", max_size=20), st.booleans()), min_size=1))
def test_reverse_complement_agrees_with_scikit_bio(reads):
    strings, flips = zip(*reads)
    turned = reverse_complemented(pack(strings), flips)
    expected = [reverse_complement(string) if flip else string for string, flip in reads]
    assert [string for _, string in turned.records()] == expected
