"""Every action, through the command and the Artifact API, on a small and a large input."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd
from qiime2 import Artifact, Metadata
from qiime2.sdk import PluginManager

from examples import greengenes
from tests.support.oracles import reference_of
from tests.support.redbiom_server import RedbiomServer

from .inputs import load_table, reference_paths, save_reference, table_path
from .pooled import DATA, load_reference
from .processes import OURS, measure, options, print_table

ACTIONS = PluginManager().plugins["clawback"].actions
START_UP = """
import time, qiime2.sdk, q2_feature_classifier, q2_types.feature_table
start = time.perf_counter()
import q2_clawback.plugin_setup
print(time.perf_counter() - start)
"""


def job(work: Path, table: str, sequences: Path, taxonomy: Path, profile: str):
    """Each action with its arguments. Results are kept as work/<action>/<output>.qza."""
    reference = {"reference_sequences": sequences, "reference_taxonomy": taxonomy}
    samples = {"samples": table_path(table)}
    query = {"metadata_value": [table], "context": table}
    reads = work / "sequence_variants_from_samples/sequences.qza"
    weights = work / "assemble_weights_from_samples/class_weight.qza"
    classifier = work / "fit_classifier/classifier.qza"
    calls = work / "classify/classification.qza"
    published = sorted((DATA / "weights/gg99").glob("*.qza"))
    kind = "FeatureTable[RelativeFrequency]"
    profiles = Artifact.import_data(
        kind, str(DATA / "shotgun" / profile), "ClawbackMetaPhlAnFormat"
    )
    source = dict(zip(["source_sequences", "source_taxonomy"], reference_paths("gtdb89-v4")))

    yield "summarize_Qiita_metadata_category_and_contexts", {}
    yield "fetch_Qiita_samples", query
    yield "sequence_variants_from_samples", samples
    yield "trim_reference", {"reference_sequences": sequences, "reads": reads}
    yield "get_habitat_weights", {**reference, "habitat": "human-stool"}
    yield "assign_taxonomy", {**samples, **reference}
    yield "count_taxa", {**samples, **reference}
    yield "assemble_weights_from_samples", {**samples, **reference}
    yield (
        "classify",
        {"reads": reads, **reference, "confidence": "disable", "method": "naive-bayes"},
    )
    yield "generate_class_weights", {**samples, **reference, "taxonomy_classification": calls}
    calls = calls.rename(work / "baseline.qza")
    yield "classify", {"reads": reads, **reference, "class_weight": weights}
    weighted = work / "classify/classification.qza"
    yield "compare_classifications", {"baseline": calls, "weighted": weighted, **samples}
    yield "fit_classifier", reference
    yield "reweight_classifier", {"classifier": classifier, "class_weight": weights}
    yield "assemble_weights_from_Qiita", {"classifier": classifier, **reference, **query}
    yield "fit_classifier_from_Qiita", {**reference, **query}
    yield "average_weights", {"class_weights": published}
    average = DATA / "weights/gtdb89/average.qza"
    yield "transfer_weights", {"source_weight": average, **source, **reference}
    saved = Path(profiles.save(str(work / "profiles")))
    yield "assemble_weights_from_profiles", {"profiles": saved, **reference}
    yield "blend_weights", {**samples, "class_weights": published, **reference}
    yield "summarize_weights", {"class_weights": published, **reference}
    habitats = DATA / "samples" / table / "habitat.tsv"
    yield "cross_validate", {**samples, **reference, "habitats": habitats}
    yield "summarize_scores", {"scores": work / "cross_validate/scores.qza"}


def by_command(action: str, arguments: dict, output: Path):
    named = {}
    for name, value in arguments.items():
        if name == "habitats":
            named.update(m_habitats_file=value, m_habitats_column="habitat")
        else:
            named[("i_" if name in ACTIONS[action].signature.inputs else "p_") + name] = value
    output.mkdir(exist_ok=True)
    named.update({f"o_{name}": output / name for name in ACTIONS[action].signature.outputs})
    return measure(OURS, "clawback", action.replace("_", "-"), *options(**named))


def by_api(action: str, arguments: dict) -> float:
    def loaded(value):
        if isinstance(value, list):
            return [loaded(item) for item in value]
        if isinstance(value, Path) and value.suffix == ".tsv":
            return Metadata.load(str(value)).get_column("habitat")
        return Artifact.load(str(value)) if isinstance(value, Path) else value

    given = {name: loaded(value) for name, value in arguments.items()}
    start = time.perf_counter()
    with redirect_stderr(StringIO()):
        ACTIONS[action](**given)
    return time.perf_counter() - start


def fresh_cache(work: Path) -> None:
    """Without Qiita's samples, but with the habitats' profiles."""
    os.environ["CLAWBACK_CACHE_DIR"] = folder = mkdtemp(dir=work)
    Path(folder, "habitats").mkdir()
    shutil.copy(DATA / "shotgun/hmp1-species.tsv", Path(folder, "habitats/HMP.species.txt"))


def rows(table: str, reference: pd.DataFrame, profile: str):
    with TemporaryDirectory() as folder, RedbiomServer() as server, server.as_host():
        work, counts = Path(folder), load_table(table)
        server.load(table, counts.to_biom(), pd.DataFrame({"sample_type": table}, counts.samples))
        paths = save_reference(reference_of(reference), work / "reference")
        for action, arguments in job(work, table, *paths, profile):
            fresh_cache(work)
            cost = by_command(action, arguments, work / action)
            fresh_cache(work)
            method = f" --p-method {arguments['method']}" if "method" in arguments else ""
            yield [
                f"`{action.replace('_', '-')}{method}`",
                cost,
                f"{by_api(action, arguments):.1f} s",
            ]


def main() -> None:
    seconds = [float(subprocess.check_output([sys.executable, "-c", START_UP])) for _ in range(5)]
    print(f"Loading the plugin adds {median(seconds):.2f} s to the start of `qiime`.")
    genes = greengenes.full_length()
    # The published weights cover the taxa that have a V4 sequence.
    genes = genes[genes.taxon.isin(load_reference("gg97-v4").taxa)]
    tenth = greengenes.v4_region(genes[::10])
    # The first round compiles.
    _, small = (list(rows("river-sediment", tenth, "hmp1-species.tsv")) for _ in range(2))
    large = rows("mackerel", genes, "hmp2-stool-merged.tsv")
    print_table(
        "Every action",
        ["Action", "Small, command", "Small, API", "Large, command", "Large, API"],
        (first + second[1:] for first, second in zip(small, large)),
    )


if __name__ == "__main__":
    main()
