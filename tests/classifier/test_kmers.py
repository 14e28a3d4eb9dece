import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from q2_clawback.classifier.naive_bayes.kmers import KmerSettings
from tests.support.oracles import pack


@given(
    strings=st.lists(st.text("ACGTACGTNRY", max_size=60), min_size=1, max_size=8),
    shortest=st.integers(1, 13),
    extra=st.integers(0, 3),
    features=st.sampled_from([16, 1000, 8192, 100_003]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    norm=st.sampled_from(["l1", "l2", None]),
)
def test_vectors_are_those_of_scikit_learn(strings, shortest, extra, features, flags, norm):
    padded, lowercase, binary = flags
    expected = HashingVectorizer(
        analyzer="char_wb" if padded else "char",
        ngram_range=(shortest, shortest + extra),
        n_features=features,
        alternate_sign=False,
        lowercase=lowercase,
        binary=binary,
        norm=norm,
    ).transform(strings)
    settings = KmerSettings(shortest, shortest + extra, features, padded, lowercase, binary, norm)
    bounds, found, norms = settings.kmers(pack(strings))
    vectors = sparse.csr_matrix((np.ones(len(found)), found, bounds), expected.shape).toarray()
    np.testing.assert_array_equal(vectors / norms[:, None], expected.toarray())
