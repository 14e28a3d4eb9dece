"""The plugin, and registering an action from its signature and docstring."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Callable

from qiime2.plugin import Citations
from qiime2.sdk.util import is_semantic_type

from .. import __version__
from .examples import examples_of
from .releases import Plugin
from .vocabulary import SHARED, Argument

citations = Citations.load(str(Path(__file__).parents[1] / "citations.bib"))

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


def action(
    own: Mapping[str, Argument] = None, cites: Sequence[str] = (), **outputs: Argument
) -> Callable:
    """Register a pipeline (it takes `ctx`), a visualizer (`output_dir`) or a method.

    The docstring gives the title and the description. Arguments are described by `own`, or else
    by the shared vocabulary. A name with a leading underscore is a hidden step of a pipeline.
    """
    known = {**SHARED, **(own or {})}

    def register(function: Any) -> Any:
        title, _, description = inspect.cleandoc(function.__doc__).partition("\n\n")
        names = list(inspect.signature(function).parameters)
        registries: Any = {"ctx": plugin.pipelines, "output_dir": plugin.visualizers}
        used = {name: known[name] for name in names if name not in registries}
        inputs = {name: one for name, one in used.items() if is_semantic_type(one.type)}
        parameters = {name: one for name, one in used.items() if name not in inputs}
        groups: dict[str, Any] = {}
        for kind, group in [("input", inputs), ("parameter", parameters), ("output", outputs)]:
            if kind != "output" or outputs:
                types = [(name, one.type) for name, one in group.items()]
                groups[f"{kind}s"] = types if kind == "output" else dict(types)
                groups[f"{kind}_descriptions"] = {name: one.help for name, one in group.items()}
        registries.get(names[0], plugin.methods).register_function(
            function=function,
            name=title.rstrip("."),
            description=" ".join(description.split()),
            examples=examples_of(function.__name__, list(outputs) or ["visualization"]),
            citations=[citations[key] for key in cites],
            **groups,
        )
        return function

    return register
