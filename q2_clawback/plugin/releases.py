"""Everything that differs between the supported releases of QIIME 2."""

from typing import Any

import qiime2.plugin
from q2_feature_classifier import _taxonomic_classifier

TaxonomicClassifier = _taxonomic_classifier.TaxonomicClassifier
ClassifierFormat = _taxonomic_classifier.TaxonomicClassiferTemporaryPickleDirFmt


class _Listed(dict):
    def items(self) -> Any:
        return {name: one for name, one in super().items() if not name.startswith("_")}.items()


class Plugin(qiime2.plugin.Plugin):
    @property
    def actions(self) -> Any:
        """2022.11 knows no hidden actions: its help would list them as broken commands."""
        return (_Listed if qiime2.__version__.startswith("2022") else dict)(super().actions)


def runs_in_parallel(ctx: Any) -> bool:
    """2024.5 has a flag on its one context, rachis a class of its own, and 2022.11 neither."""
    return getattr(ctx, "parallel", False) or type(ctx).__name__ == "ParallelContext"


def finished(result: Any) -> Any:
    """Wait for a step's result.

    Under --parallel a step gives a proxy, unless it was found in the result pool. 2024.5 refuses
    a list that holds both kinds, and does not look in the pool for a step that is given a proxy.
    """
    return result.result() if hasattr(result, "result") else result


def protect_provenance(ctx: Any) -> None:
    """Call this before a pipeline's first step.

    2024.5 sends each Parsl worker a copy of the pipeline's list of things to clean up. If the
    worker collects that copy as garbage, it deletes the provenance of the running pipeline,
    which then fails at its very end. So the list is made to unpickle as None.
    """
    if runs_in_parallel(ctx) and hasattr(ctx, "_scope"):
        ctx._scope.__reduce_ex__ = lambda protocol: (type(None), ())
