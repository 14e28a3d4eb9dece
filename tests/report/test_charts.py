from xml.etree import ElementTree

import matplotlib
import pytest

from q2_clawback.report.charts import Chart, as_percent, legend, new_axes, short

LABELS = [r"$\notmath$", "_hidden", "<b>&", "土壌"]


def texts(chart, folder):
    chart.save(folder)
    tree = ElementTree.parse(folder / f"{chart.name}.svg")
    return {"".join(text.itertext()).strip() for text in tree.findall(".//{*}text")}


@pytest.fixture
def chart():
    axes = new_axes(xscale="log", title="bell\a")
    for label in LABELS:
        axes.plot([1, 1000], [0, 3], label=short(f"{label} line"))
    axes.set_yticks(range(len(LABELS)), LABELS)
    legend(axes)
    return Chart("lines", axes.figure, alt='Four "lines"')


def test_labels_are_drawn_as_written(chart, tmp_path):
    lines = {f"{label} line" for label in LABELS}
    assert texts(chart, tmp_path) == {*LABELS, *lines, "bell", "1", "10", "100", "1,000"}


def test_settings_are_left_alone(chart, tmp_path):
    before = matplotlib.rcParams["svg.fonttype"], matplotlib.rcParams["svg.hashsalt"]
    chart.save(tmp_path)
    assert (matplotlib.rcParams["svg.fonttype"], matplotlib.rcParams["svg.hashsalt"]) == before


def test_percent_axis(tmp_path):
    axes = new_axes(xticks=[], yticks=[0, 0.005, 1])
    as_percent(axes.yaxis)
    assert texts(Chart("c", axes.figure, alt=""), tmp_path) == {"0%", "0.5%", "100%"}


def test_long_labels_keep_both_ends():
    assert short("human gut,\nsecond visit", 12) == "human \N{HORIZONTAL ELLIPSIS}visit"


def test_chart_is_shown_with_its_alt_text(page_of, chart):
    assert page_of(chart).find("#chart-lines img").get_attribute("alt") == 'Four "lines"'


def test_the_link_downloads_the_chart_and_stays_on_the_page(page_of, chart):
    page = page_of(chart)
    saved = page.download("#chart-lines a")
    assert saved.name == "lines.svg"
    assert saved.read_bytes() == (page.folder / "lines.svg").read_bytes()
    assert len(page.driver.window_handles) == 1
    assert page.driver.current_url.endswith("index.html")
