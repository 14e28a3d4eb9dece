"""cross-validate on real tables, as a Markdown table: `python -m benchmarks.cross_validation`.

Name folders of data/samples to run only those.
"""

import sys
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import qiime2
from qiime2.plugins.clawback.actions import cross_validate

from q2_clawback.evaluation.scores import Scores
from q2_clawback.evaluation.summary import summarize

from .inputs import reference_paths, table_names
from .pooled import DATA, SPECIES
from .processes import print_table

NOT_HABITATS = ["control", "unknown"]
WEIGHTINGS = ["uniform", "average", "bespoke"]
HEADINGS = ["Table", "nt", "Habitat", "Samples", "Uniform", "Average", "Bespoke", "P"]


def rows_for(folder: Path, reference: list[qiime2.Artifact]) -> list[list[str]]:
    samples = qiime2.Artifact.load(folder / "table.qza")
    length = int(np.median([len(read) for read in samples.view(biom.Table).ids("observation")]))
    habitat = qiime2.Metadata.load(str(folder / "habitat.tsv")).get_column("habitat").to_series()
    habitats = qiime2.CategoricalMetadataColumn(habitat.mask(habitat.isin(NOT_HABITATS)))
    scores, _ = cross_validate(samples, *reference, habitats=habitats, read_length=length)

    species = scores.view(pd.DataFrame).query(f"level == {SPECIES}")
    means = species.groupby(["habitat", "weighting"])[["error_rate", "wrong_rate"]].mean()
    cells = {key: f"{error:.1%} ({wrong:.1%})" for key, error, wrong in means.itertuples()}
    return [
        [
            *(folder.name, str(length), one.habitat, f"{one.samples:,}"),
            *(cells.get((one.habitat, weighting), "") for weighting in WEIGHTINGS),
            f"{one.p:.2g}",
        ]
        for one in summarize(scores.view(Scores)).by_habitat.itertuples()
    ]


def main(names: list[str]) -> None:
    reference = [qiime2.Artifact.load(path) for path in reference_paths("gg97-v4")]
    folders = (DATA / "samples" / name for name in names or table_names())
    rows = (row for folder in folders for row in rows_for(folder, reference))
    print_table("Species error, and wrong calls", HEADINGS, rows)


if __name__ == "__main__":
    main(sys.argv[1:])
