"""Actions that find and fetch Qiita's public samples."""

import biom
from q2_types.feature_table import FeatureTable, Frequency
from qiime2.plugin import Choices, Int, List, Range, Str

from .registration import action
from .terminal import terminal_progress
from .vocabulary import SHARED, Argument

FETCH_ARGUMENTS = {
    "metadata_value": Argument(
        List[Str],
        "Fetch samples that have any of these values, such as 'Animal distal gut'. Letter case "
        "and extra spaces do not matter. summarize-Qiita-metadata-category-and-contexts lists "
        "the values.",
    ),
    "context": Argument(
        Str,
        "The Qiita context, which fixes the gene region, read length and processing. A part of "
        "its name, such as V4-150nt, is enough if only one context has it. For class weights, "
        "choose a Deblur context of your own region.",
    ),
    "metadata_key": Argument(
        Str, "The metadata column that has the values, such as sample_type, empo_3 or empo_4."
    ),
    "where": Argument(
        Str,
        "A further condition in redbiom's language, such as \"host_taxid == 10090 and sex == "
        "'female'\". Its text is case-sensitive, and a sample that lacks a key fails every "
        "comparison with it.",
    ),
    "exclude_studies": Argument(
        List[Int | Str],
        "Numbers of Qiita studies to leave out, such as your own, so that the samples you will "
        "classify do not shape the weights.",
    ),
    "min_reads": Argument(
        Int % Range(0, None),
        "Leave out columns with fewer reads than this, counted after any merging of "
        "preparations. Empty ones are always left out.",
    ),
    "max_samples": Argument(
        Int % Range(1, None),
        "Draw this many samples at random from those that pass the other filters. A sample "
        "counts once however many preparations it has. By default, all are fetched.",
    ),
    "random_seed": SHARED["random_seed"],
    "preparations": Argument(
        Str % Choices("keep", "merge", "most-reads"),
        "What to do with a sample that was sequenced more than once: 'keep' gives each "
        "preparation a column, named <sample>.<preparation>; 'merge' sums them and 'most-reads' "
        "takes the deepest, in one column named <sample>.",
    ),
    "connections": Argument(
        Int % Range(1, 16, inclusive_end=True),
        "Requests to make at once. Qiita is a shared academic server: raise this only for a "
        "server of your own.",
    ),
}
SUMMARY_ARGUMENTS = {
    "category": FETCH_ARGUMENTS["metadata_key"],
    "context": Argument(
        Str,
        "Show only the contexts that have this in their names, such as V4-150nt. Of a large "
        "server's contexts, only the three largest Deblur ones that match are counted.",
    ),
}

FETCHED = Argument(FeatureTable[Frequency], "Read counts of the samples found.")
QIITA_PAPERS = ("mcdonald2019redbiom", "gonzalez2018qiita")


@action(FETCH_ARGUMENTS, QIITA_PAPERS, samples=FETCHED)
def fetch_Qiita_samples(
    metadata_value: list,
    context: str,
    metadata_key: str = "sample_type",
    where: str = None,
    exclude_studies: list = None,
    min_reads: int = 0,
    max_samples: int = None,
    random_seed: int = 0,
    preparations: str = "keep",
    connections: int = 4,
) -> biom.Table:
    """Fetch the read counts of public samples from Qiita.

    Finds samples by their metadata and downloads them from one context. Downloads are kept in
    CLAWBACK_CACHE_DIR (by default your cache folder), so an interrupted fetch resumes when you
    run it again. Set REDBIOM_HOST to use another redbiom server.
    """
    from ..qiita.fetch import fetch_samples
    from ..qiita.selection import Selection

    selection = Selection(
        values=metadata_value,
        key=metadata_key,
        where=where,
        exclude_studies=exclude_studies,
        min_reads=min_reads,
        max_samples=max_samples,
        seed=random_seed,
        preparations=preparations,
    )
    with terminal_progress() as progress:
        return fetch_samples(selection, context, connections, progress).to_biom()


@action(SUMMARY_ARGUMENTS, QIITA_PAPERS)
def summarize_Qiita_metadata_category_and_contexts(
    output_dir: str, category: str = "sample_type", context: str = None
) -> None:
    """Find which Qiita samples to ask for.

    Start here. Lists the values of a metadata column with their spellings, how many samples and
    studies have data in the chief contexts, and a command that fetches them.
    """
    from ..qiita.metadata import typeable
    from ..qiita.summary import summarize
    from ..report.qiita_summary import write_page

    with terminal_progress() as progress:
        summary = summarize(category, context, progress)
    write_page(output_dir, typeable(category), summary)
