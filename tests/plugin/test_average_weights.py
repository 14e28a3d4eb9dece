import biom
import numpy as np
import pytest
import qiime2


def weights(**shares):
    table = biom.Table(np.array([list(shares.values())]).T, list(shares), ["Weight"])
    return qiime2.Artifact.import_data("FeatureTable[RelativeFrequency]", table)


def test_the_mean_is_one_column_of_weights(clawback):
    (mean,) = clawback.average_weights([weights(a=0.9, b=0.1), weights(b=0.7, a=0.3)])
    frame = mean.view(biom.Table).to_dataframe(dense=True)
    assert list(frame.columns) == ["Weight"]
    assert frame["Weight"].to_dict() == pytest.approx({"a": 0.6, "b": 0.4})


def test_published_weights_for_two_references_are_refused(clawback, data):
    both = [qiime2.Artifact.load(data / "weights" / r / "average.qza") for r in ("gg99", "gtdb89")]
    with pytest.raises(ValueError, match="different references"):
        clawback.average_weights(both)
