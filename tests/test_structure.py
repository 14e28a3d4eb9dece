"""The direction of imports, and what loads when `qiime` starts."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import q2_clawback

PACKAGE = Path(q2_clawback.__file__).parent
LAYERS = [
    {"messages", "progress", "compiled", "machine", "tsv"},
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
                allowed = layer == "qiita" or (top, source) == ("requests", "profiles/hmp.py")
            else:
                allowed = top != "pkg_resources"
            if not allowed:
                wrong.append((source, name))
    assert wrong == []


def test_imports_make_no_circle():
    modules = {
        ".".join(["q2_clawback", *Path(source).with_suffix("").parts]): source for source in SOURCES
    }
    graph = {
        module: {part for name in imported_by(source) for part in (name, name.rpartition(".")[0])}
        & set(modules)
        for module, source in modules.items()
    }
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("q2_clawback.taxonomy") < order.index("q2_clawback.plugin_setup")


@pytest.mark.skipif(sys.version_info < (3, 10), reason="needs the list of the standard library")
def test_the_requirements_are_what_is_imported():
    imported = {name.partition(".")[0] for source in SOURCES for name in imported_by(source)}
    outside = {
        name for name in imported - sys.stdlib_module_names if not re.match("q2|qiime2", name)
    }
    known_as = {"biom": "biom-format", "skbio": "scikit-bio", "sklearn": "scikit-learn"}
    declared = re.findall(
        r'^ +"([\w-]+)>=', (Path(__file__).parents[1] / "setup.py").read_text(), re.MULTILINE
    )
    assert {known_as.get(name, name.replace("_", "-")) for name in outside} == set(declared)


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


def test_steps_take_their_inputs_first_so_that_they_can_be_resumed():
    from q2_clawback.plugin_setup import plugin

    steps = {name: one.signature for name, one in plugin.methods.items() if name.startswith("_")}
    assert "_count_taxa" in steps
    for name, step in steps.items():
        assert list(step.signature_order) == [*step.inputs, *step.parameters], name


def test_every_action_is_a_function_of_the_package():
    from q2_clawback.plugin_setup import plugin

    public = [name for name in plugin.actions if not name.startswith("_")]
    assert [getattr(q2_clawback, name).__name__ for name in public] == public
    with pytest.raises(AttributeError):
        q2_clawback.no_such_action  # noqa: B018
