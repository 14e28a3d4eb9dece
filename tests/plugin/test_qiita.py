import biom

from q2_clawback.plugin import example_data
from q2_clawback.plugin.qiita import FETCH_EXAMPLE, peek_features


def test_fetch_through_the_artifact_api(clawback, example_host):
    (samples,) = clawback.fetch_Qiita_samples(**FETCH_EXAMPLE, preparations="merge")
    table, whole = samples.view(biom.Table), example_data.sample_table()
    assert list(table.ids()) == [f"1.gut{number}" for number in range(10)]
    assert table.sum("sample").tolist() == whole.sum("sample")[:10].tolist()


def test_peek_gives_feature_names_or_leaves_the_refusal_to_the_fetch(example_host):
    names = peek_features("V4-100nt")
    assert len(names) == 8
    assert set(names) <= set(example_data.variant_taxa().index)
    assert peek_features("V9") == []
