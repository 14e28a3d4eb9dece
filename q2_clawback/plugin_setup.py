"""The entry point: creates the plugin and has each family of actions register itself."""

from importlib import import_module
from pathlib import Path

from qiime2.plugin import Citations, Plugin

from . import __version__

FAMILIES: list[str] = [
    "classifying",
    "weighing",
    "taxon_counts",
    "pipelines",
    "average",
    "transferring",
    "blending",
    "cross_validation",
    "profiles",
    "qiita",
    "reports",
]

citations = Citations.load(str(Path(__file__).with_name("citations.bib")))

plugin = Plugin(
    name="clawback",
    version=__version__,
    website="https://doi.org/10.1038/s41467-019-12669-6",
    package="q2_clawback",
    short_description="Classify reads with habitat-specific taxon weights.",
    description=(
        "Builds class weights from your own samples, Qiita's public samples or shotgun profiles, "
        "classifies reads with them, and measures how much they help."
    ),
    citations=[citations["kaehler2019species"]],
)

for family in FAMILIES:
    import_module(f"{__package__}.plugin.{family}").register(plugin, citations)
