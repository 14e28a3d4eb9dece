import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.weights.blend import fit_mixture
from tests.support.made_up import mutated
from tests.support.oracles import (
    case_frame,
    case_reference,
    table_artifact,
    weights_artifact,
    weights_of,
)
from tests.support.ties import TAXA, TAXONOMY, ties_reference, ties_samples

FRAME = case_frame()
HABITATS = np.array([[0.7, 0.3, 0, 0], [0, 0.2, 0.8, 0], [0, 0, 0, 1]])
LABELS = ["<b>gut</b>", "soil", "sea"]


@pytest.fixture
def blend(clawback):
    def run(strays=0, given=HABITATS, reads=FRAME.sequence, **parameters):
        counts = pd.Series([*(1000 * np.array([0.75, 0.25, 0]) @ HABITATS), strays])
        table = counts.set_axis([*reads, "AC" * 40]).to_frame("sample")
        weights = [weights_artifact(pd.Series(one, FRAME.taxon)[::-1]) for one in given]
        return clawback.blend_weights(
            table_artifact(table), weights, **case_reference(), **parameters
        )

    return run


@pytest.mark.parametrize("partitions", [None, 5])
def test_a_known_mixture_is_found_and_every_habitat_keeps_a_share(blend, partitions):
    weights, _ = blend(strays=100, num_partitions=partitions)
    shares = 0.95 * np.array([0.75, 0.25, 0]) + 0.05 / 3
    assert weights_of(weights).to_dict() == pytest.approx(
        dict(zip(FRAME.taxon, shares @ HABITATS)), abs=1e-5
    )


def test_the_page_shows_the_mixture(blend, open_page, capsys):
    page = open_page(blend(labels=LABELS).visualization)
    assert "<b>gut</b> has 75.0% and soil 25.0%" in page.text(".answer")
    assert [row["Weights"] for row in page.rows("mixture")] == LABELS
    assert page.find_all(".warning") == []
    assert "the weights expect 100.0%" in " ".join(page.text(".facts").split())
    assert (
        capsys.readouterr().err == "Blend of 3 sets of weights: 100.0% kept, 0% moved, 0% lost.\n"
    )


def test_a_poor_fit_is_flagged_with_the_genera_that_no_set_expects(blend, open_page, capsys):
    primus_only = [[0.7, 0.3, 1e-6, 1e-6], [0.2, 0.8, 1e-6, 1e-6]]
    page = open_page(blend(strays=100, given=primus_only, num_partitions=2).visualization)
    assert page.text(".warning").startswith("The mixture fits poorly: 20.0% of the reads")
    found = [(row["Taxon"], row["Share of the reads"]) for row in page.rows("unexpected")]
    assert found == [("Secundus", "20.0%")]
    assert capsys.readouterr().err.count("fits poorly: no set expects 20.0% of the reads") == 1


def test_an_unexpected_genus_may_have_any_letters(clawback, open_page):
    taxonomy = TAXONOMY.str.replace("Prolixa", "Elsinoë")
    sets = [weights_artifact(pd.Series([1, 1, 1, 0, 0], taxonomy))]
    blend = clawback.blend_weights(**ties_samples(), class_weights=sets, **ties_reference(taxonomy))
    assert open_page(blend.visualization).rows("unexpected")[0]["Taxon"] == "Elsinoë"


def test_novel_reads_give_the_mixture_of_their_relatives(blend):
    rng = np.random.default_rng(0)
    weights, _ = blend(reads=[mutated(one, 5, rng) for one in FRAME.sequence])
    shares = 0.95 * np.array([0.75, 0.25, 0]) + 0.05 / 3
    assert weights_of(weights).to_numpy() == pytest.approx(shares @ HABITATS, abs=0.01)


@pytest.mark.parametrize("gemina", [[1, 0, 0], [0, 0, 1], [1 / 3] * 3])
def test_a_tied_read_counts_for_its_habitat_whichever_species_was_forced(clawback, gemina):
    sets = [weights_artifact(pd.Series(one, TAXA)) for one in ([*gemina, 0, 0], [0, 0, 0, 1, 0])]
    weights, _ = clawback.blend_weights(**ties_samples(), class_weights=sets, **ties_reference())
    assert weights_of(weights)[:3].sum() == pytest.approx(0.95 * 0.9 + 0.025, abs=0.02)


def test_bad_labels_and_foreign_reads_are_refused(blend):
    with pytest.raises(ValueError, match="need 3 different labels"):
        blend(labels=LABELS[:2])
    with pytest.raises(ValueError, match=r"75\.0% of the reads .* unlike anything"):
        blend(strays=3000)


@given(st.integers(0, 999), st.integers(1, 20), st.integers(1, 200))
def test_no_habitat_could_raise_the_likelihood(seed, habitats, variants):
    """The Karush-Kuhn-Tucker condition of the maximum."""
    rng = np.random.default_rng(seed)
    likelihoods = rng.dirichlet(np.full(habitats, 0.1), variants)
    abundances = rng.dirichlet(np.ones(variants))
    shares = fit_mixture(likelihoods * abundances[:, None])
    assert ((abundances / (likelihoods @ shares)) @ likelihoods).max() < 1 + 1e-3
