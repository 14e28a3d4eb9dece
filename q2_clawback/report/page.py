"""Renders a template, with its tables and charts, into a visualization's folder.

    render("habitats.html", output_dir, best=0.14, scores=Table("scores", frame), errors=chart)

A template in `templates/` extends the shared design. Every value is escaped.

    {% extends "base.html" %}
    {% block title %}Do weights help?{% endblock %}
    {% block content %}
    <p class="answer">The error fell to {{ best|percent }} in {{ 12345|count }} reads.</p>
    <h2>By rank</h2>
    <p class="note">How to read what follows.</p>
    {{ show(errors) }} {{ show(scores) }}
    {% endblock %}

`show` places a `Table` or a `Chart`, and writes its TSV or SVG file beside the page. The filters
`count`, `percent` and `number` format as a table's columns do, and `3|plural("read")` gives
"3 reads". Classes: `answer` (the opening sentence), `note`, `warning`, `columns` (children side by
side), and `facts` (a `<dl>` of `<div><dt>name</dt><dd>figure</dd></div>`).
"""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Protocol

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from .. import __version__
from ..messages import percent

MISSING = "\N{EN DASH}"


class Component(Protocol):
    """A part of a page that has a template of its own and a file to download."""

    @property
    def template(self) -> str: ...

    def save(self, folder: Path) -> None: ...


def count(value: float) -> str:
    return f"{value:,.0f}" if math.isfinite(value) else MISSING


def number(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:.3g}" if abs(value) < 100 else count(value)


def plural(amount: float, one: str, many: str = "") -> str:
    return f"{count(amount)} {one if amount == 1 else many or one + 's'}"


def render(template: str, output_dir: str | Path, /, **context: Any) -> None:
    """Write `template`, filled from `context`, as the index.html of `output_dir`."""
    folder = Path(output_dir)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def show(component: Component) -> Markup:
        component.save(folder)
        return Markup(environment.get_template(component.template).render(this=component))

    environment.globals.update(show=show, version=__version__)
    environment.filters.update(count=count, number=number, percent=percent, plural=plural)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template(template).render(context)
    (folder / "index.html").write_text(page, encoding="utf-8")
