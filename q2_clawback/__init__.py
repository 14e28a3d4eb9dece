"""Habitat-specific class weights and fast taxonomic classification for QIIME 2."""

from typing import Any

__version__ = "2.0.0"


def __getattr__(name: str) -> Any:
    """Give each action's function by its name, importing QIIME 2 only when one is asked for."""
    from importlib.util import find_spec

    # `from . import submodule` asks here first.
    if name.isidentifier() and not name.startswith("_") and not find_spec(f"{__name__}.{name}"):
        from .plugin_setup import plugin

        if name in plugin.actions:
            return plugin.actions[name]._callable
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
