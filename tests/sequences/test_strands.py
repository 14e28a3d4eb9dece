from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.sequences.strands import reverse_complemented
from tests.support.oracles import pack, reverse_complement


@given(st.lists(st.tuples(st.text("ACGTRYKMSWBDHVN", max_size=20), st.booleans()), min_size=1))
def test_reverse_complement_agrees_with_scikit_bio(reads):
    strings, flips = zip(*reads)
    turned = reverse_complemented(pack(strings), flips)
    expected = [reverse_complement(string) if flip else string for string, flip in reads]
    assert [string for _, string in turned.records()] == expected
