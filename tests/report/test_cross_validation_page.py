from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from q2_clawback.evaluation.summary import summarize
from q2_clawback.report.cross_validation import write_cross_validation_page
from q2_clawback.weights.class_weights import ClassWeights
from tests.support.made_up import (
    cross_validated,
    random_dna,
    reference_of,
    twin_samples,
    twins,
    validated_end_to_end,
)

MARKUP = "<img src=x onerror=alert(1)> $a_"


@pytest.fixture
def page_for(open_page, tmp_path):
    def page_for(found):
        write_cross_validation_page(tmp_path, summarize(found))
        return open_page(tmp_path)

    return page_for


def charts(page):
    return [figure.get_attribute("id")[len("chart-") :] for figure in page.find_all("figure")]


def test_the_page_leads_with_right_stopped_and_false_shares(page_for):
    samples = {f"s{n}": {random_dna(1): 30, random_dna(2): 70} for n in range(5)}
    shotgun = ClassWeights(twins().taxa, np.array([0.3, 1e-6, 0.7]), shotgun=True)
    page = page_for(validated_end_to_end(twins(), samples, given=shotgun))
    assert page.text(".answer").startswith("No, bespoke weights make next to no difference.")
    uniform, bespoke, given = (list(row.values()) for row in page.rows("shares"))
    assert uniform == ["uniform", "70.0%", "30.0%", "0%"]
    assert bespoke == ["bespoke", "70.0%", "30.0%", "0%"]
    assert (given[0], given[2]) == ("given", "0%")
    assert "draws one by lot" in page.text("#ties")
    assert not page.find_all("#paper")
    text = page.text()
    assert text.index("Bespoke weights are made") < text.index("Error by rank")
    assert text.lower().index("confusion index") == text.index("confusion index is high where")
    with page.window(640):
        assert page.find("#shares").rect["width"] < 600


def test_the_page_grows_with_the_habitats_and_not_with_their_pairs(tmp_path):
    def size_with(count):
        reads = {f"h{n}_": (900 - 9 * n, 10 + 9 * n, 1000) for n in range(count)}
        found = cross_validated(twins(), *twin_samples(**reads), folds=2)
        write_cross_validation_page(tmp_path, summarize(found))
        assert len(pd.read_csv(tmp_path / "weightings.tsv", sep="\t")) <= 5 * count
        return sum(path.stat().st_size for path in tmp_path.iterdir())

    assert size_with(25) * 2.2 > size_with(50) < 1e6


def test_twenty_habitats(page_for):
    names = [MARKUP, *(f"habitat {letter}" for letter in "abcdefghijklmnopqrs")]
    reads = {name: (990 - 10 * n, 10 + 10 * n, 1000) for n, name in enumerate(names)}
    samples, habitats = twin_samples(**reads)
    page = page_for(cross_validated(twins(), samples, habitats))

    # Betas are 1% to 20% of the twins, who are half of the reads.
    answer = page.text(".answer")
    assert answer.startswith(
        "At a price: bespoke weights name more reads rightly, and more falsely"
    )
    assert "50.0% with uniform weights and 5." in answer
    assert "across 20 habitats" in page.text("#test")
    assert "overstates the gain" in page.text("#paper")
    assert charts(page) == [
        *("error-by-rank", "error-by-habitat", "cross-habitat", "error-against-distance"),
        *("error-against-confusion", "error-by-abundance"),
    ]
    [row] = page.search("habitats", "onerror")
    assert (row["Habitat"], row["Samples"], row["Error, bespoke"]) == (MARKUP, "5", "0.5%")
    downloads = {link.get_dom_attribute("href") for link in page.find_all("a[href$='.tsv']")}
    tables = {name: pd.read_csv(page.folder / name, sep="\t") for name in downloads}
    assert len(tables) == 6
    assert len(tables["scores.tsv"]) == 20 * 22 * 5 * 3


def test_one_habitat_where_weights_do_harm(page_for):
    samples, _ = twin_samples(gut=(900, 100, 1000))
    found = cross_validated(twins(), {**samples, "blank": {}})
    worse = (0.6 + found.scores["fold"] / 100).where(found.scores["weighting"] == "bespoke", 0.5)
    page = page_for(replace(found, scores=found.scores.assign(error_rate=worse)))
    assert page.text(".answer").startswith("No, bespoke weights do harm.")
    assert "50.0% with uniform weights and 63.0% with bespoke weights" in page.text(".answer")
    assert "two-sided paired t-test across 5 folds" in page.text("#test")
    assert "1 sample with no reads" in page.text()
    assert "Here it is -3.1." in page.text()  # log(2 * 0.45 * 0.05)
    assert not {"cross-habitat", "error-against-confusion"} & set(charts(page))


def test_nothing_to_test_and_nothing_to_confuse(page_for):
    reference = reference_of({"Fungi; One": [random_dna(1)] * 5, "Fungi; Two": [random_dna(2)] * 5})
    samples = {f"s{number}": {"Fungi; One": 5} for number in range(4)}
    habitats = dict(zip(samples, "aabb"))
    page = page_for(cross_validated(reference, samples, habitats, {s: s for s in samples}, folds=2))
    assert "next to no difference. The level 2 error rate is 0%" in page.text(".answer")
    assert "no paired t-test is possible" in page.text("#test")
    assert "no two taxa of the reference have similar sequences" in page.text()
    assert "keeping each of 4 groups of samples whole" in page.text("#method")
    assert "nan" not in page.text().lower().split()
