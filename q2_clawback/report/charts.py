"""Charts in the pages' style, as SVG. Draw on the axes with matplotlib, then wrap them:

    axes = new_axes(xlabel="Rank", ylabel="Error")
    axes.plot(ranks, errors, color=PALETTE[0], label=short(habitat))
    as_percent(axes.yaxis)
    legend(axes)
    chart = Chart("errors", axes.figure, alt="Error rises with rank.", caption="Mean of 5 folds.")

Pass users' labels through `short`. No text is read as mathematics, so `$` is safe and mathtext
is not available; logarithmic axes get plain numbers. pyplot is not used, so nothing needs closing.
"""

from __future__ import annotations

import base64
import gzip
import io
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogFormatter, NullFormatter

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#F0E442")
GREY = "#8A939B"
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"

LINE_STYLES = ("-", "--", ":", "-.")
# Text stays text in the file, so that it can be searched and edited; the salt fixes the ids.
SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "q2-clawback"}
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Chart:
    """`name` is the stem of the SVG file; `alt` says what it shows to those who cannot see it."""

    name: str
    figure: Figure
    alt: str
    caption: str = ""

    template = "chart.html"

    def save(self, folder: Path) -> None:
        (folder / f"{self.name}.svg").write_bytes(self._svg)

    def packed(self) -> str:
        """The file, for the page to hold: opened from disk, a page may not read its neighbours."""
        return base64.b64encode(gzip.compress(self._svg, mtime=0)).decode()

    @cached_property
    def _svg(self) -> bytes:
        for axes in self.figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if isinstance(axis.get_major_formatter(), LogFormatter):
                    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.12g}"))
                if isinstance(axis.get_minor_formatter(), LogFormatter):
                    axis.set_minor_formatter(NullFormatter())
        for text in self.figure.findobj(Text):
            text.set(parse_math=False, usetex=False)
        svg = io.StringIO()
        with rc_context(SVG_SETTINGS), warnings.catch_warnings():
            # The browser draws the text, with fonts that have the letters which matplotlib's lack.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            self.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return NOT_XML.sub("", svg.getvalue()).encode()


def new_axes(width: float = 7.0, height: float = 3.8, **properties: object) -> Axes:
    """Axes on a figure of their own, sized in inches. `properties` go to `Axes.set`."""
    axes = Figure(figsize=(width, height), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["bottom", "left"]].set_color(GREY)
    axes.tick_params(which="both", color=GREY)
    axes.set_prop_cycle(
        color=PALETTE * len(LINE_STYLES),
        linestyle=[style for style in LINE_STYLES for _ in PALETTE],
    )
    axes.set(**properties)
    return axes


def short(label: object, limit: int = 32) -> str:
    """A label on one line, with its middle left out if it would crowd the chart."""
    text = " ".join(str(label).split())
    if len(text) > limit:
        text = f"{text[: limit // 2]}\N{HORIZONTAL ELLIPSIS}{text[-((limit - 1) // 2) :]}"
    # Legends leave out labels that start with an underscore.
    return f" {text}" if text.startswith("_") else text


def as_percent(axis: Axis) -> None:
    """Label an axis of shares from 0 to 1 in per cent."""
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.6g}%"))


def legend(axes: Axes, title: str | None = None) -> None:
    """A legend beside the axes, where it hides no data."""
    axes.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
