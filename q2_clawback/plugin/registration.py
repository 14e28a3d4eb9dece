"""Registers an action from its signature and docstring, so that nothing is written twice."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Callable, NamedTuple

from qiime2.sdk.util import is_semantic_type


class Argument(NamedTuple):
    """The QIIME 2 type and the help of an input, a parameter or an output."""

    type: Any
    help: str


def register_action(
    registry: Any,
    function: Any,
    arguments: Mapping[str, Argument],
    outputs: Mapping[str, Argument] = None,
    examples: Sequence[Callable] = (),
    citations: Sequence[Any] = (),
) -> None:
    """Add `function` to `plugin.methods`, `plugin.pipelines` or `plugin.visualizers`.

    Its docstring gives the title and the description. Of `arguments`, only those in its
    signature are used, so families can share one vocabulary.
    """
    title, _, description = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
    names = [n for n in inspect.signature(function).parameters if n not in ("ctx", "output_dir")]
    inputs = [name for name in names if is_semantic_type(arguments[name].type)]
    parameters = [name for name in names if name not in inputs]
    results = {}
    if outputs:
        results = {
            "outputs": [(name, output.type) for name, output in outputs.items()],
            "output_descriptions": {name: output.help for name, output in outputs.items()},
        }
    registry.register_function(
        function=function,
        name=title.rstrip("."),
        description=" ".join(description.split()),
        inputs={name: arguments[name].type for name in inputs},
        input_descriptions={name: arguments[name].help for name in inputs},
        parameters={name: arguments[name].type for name in parameters},
        parameter_descriptions={name: arguments[name].help for name in parameters},
        examples={example.__name__: example for example in examples},
        citations=list(citations),
        **results,
    )
