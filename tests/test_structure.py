"""The direction of imports, and what loads when `qiime` starts."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import q2_clawback

PACKAGE = Path(q2_clawback.__file__).parent
LAYERS = [
    {"messages", "progress", "compiled", "machine"},
    {"taxonomy", "counts"},
    {"sequences"},
    {"classifier", "profiles"},
    {"weights"},
    {"report", "qiita", "evaluation"},
    {"plugin"},
    {"plugin_setup"},
    {"__init__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
SOURCES = sorted(str(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("*.py"))


def imported_by(source):
    package = ".".join(["q2_clawback", *Path(source).parent.parts])
    for node in ast.walk(ast.parse((PACKAGE / source).read_text(), feature_version=(3, 9))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    wrong = []
    for source in SOURCES:
        layer = Path(source).parts[0].removesuffix(".py")
        for name in imported_by(source):
            top, _, rest = name.partition(".")
            if top == "q2_clawback":
                other = rest.partition(".")[0]
                allowed = other in (layer, "__version__") or HEIGHT[other] < HEIGHT[layer]
            elif top in ("qiime2", "rachis") or top.startswith("q2"):
                allowed = layer in ("plugin", "plugin_setup")
            elif top in ("requests", "urllib3", "redbiom"):
                allowed = layer == "qiita"
            else:
                allowed = top != "pkg_resources"
            if not allowed:
                wrong.append((source, name))
    assert wrong == []


def test_heavy_libraries_wait_until_an_action_needs_them():
    script = """
import sys, q2_feature_classifier
before = set(sys.modules)
import q2_clawback.plugin_setup
print(*{name.partition(".")[0] for name in set(sys.modules) - before})
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "q2_clawback" in loaded
    assert not {"numba", "llvmlite", "matplotlib", "redbiom", "jinja2", "nltk"} & set(loaded)


def test_every_action_is_a_function_of_the_package():
    from q2_clawback.plugin_setup import plugin

    assert [getattr(q2_clawback, name).__name__ for name in plugin.actions] == list(plugin.actions)
    with pytest.raises(AttributeError):
        q2_clawback.no_such_action  # noqa: B018
