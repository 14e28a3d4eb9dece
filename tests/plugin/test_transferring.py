import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples.greengenes import v4_region
from q2_clawback.taxonomy import ranks
from q2_clawback.weights import transfer as carrying
from q2_clawback.weights.renaming import transfer_by_names
from tests.support.oracles import (
    case_frame,
    class_weights,
    greengenes_sample,
    reference_artifacts,
    reference_of,
    reverse_complement,
    series_of,
    weights_artifact,
    weights_of,
)

SOURCE = case_frame()
WEIGHTS = pd.Series([0.5, 0.25, 0.15, 0.1], SOURCE.taxon)
RENAMED = SOURCE.assign(taxon=[f"d__B; p__P; g__G{n}; s__S{n}" for n in range(4)]).rename(str.upper)


@pytest.fixture
def transfer(clawback):
    def run(weights=WEIGHTS, source=SOURCE, target=RENAMED):
        sequences, taxonomy = (
            (None, None) if source is None else reference_artifacts(source).values()
        )
        (carried,) = clawback.transfer_weights(
            weights_artifact(weights), sequences, taxonomy, **reference_artifacts(target)
        )
        return weights_of(carried)

    return run


def transfer_weights(weights, source, target):
    return series_of(carrying.transfer_weights(class_weights(weights), source, target))


def near(values):
    return pytest.approx(values, abs=2e-6)


def test_weight_follows_the_sequences_on_either_strand(transfer):
    carried = transfer(target=RENAMED[::-1])
    assert list(carried.index) == list(RENAMED.taxon[::-1])
    assert carried[RENAMED.taxon].to_numpy() == near(WEIGHTS.to_numpy())
    turned = RENAMED.assign(sequence=RENAMED.sequence.map(reverse_complement))
    assert transfer(target=turned).to_numpy() == near(WEIGHTS.to_numpy())


def test_a_label_that_moved_to_other_sequences_does_not_keep_its_weight(transfer):
    swapped = SOURCE.assign(taxon=SOURCE.taxon.to_numpy()[::-1])
    assert transfer(target=swapped).to_numpy() == near(WEIGHTS.to_numpy())


def test_taxa_with_one_sequence_share_and_new_taxa_get_the_offset(transfer):
    extra = pd.DataFrame(
        {"taxon": ["d__B; p__P; g__G0; s__twin", "d__B; p__P; g__New; s__new"]}, ["twin", "new"]
    ).assign(sequence=[RENAMED.sequence.iloc[0], "ACCGGGTTTT" * 8])
    carried = transfer(target=pd.concat([RENAMED, extra]))
    assert carried.to_numpy() == near([0.25, 0.25, 0.15, 0.1, 0.25, 0])
    assert carried.iloc[-1] == pytest.approx(1e-6 / 6, rel=1e-3)


def test_taxa_without_sequences_leave_their_weight_to_their_nearest_relatives(transfer):
    orphan = pd.Series({"k__Bacteria; p__Firmicutes; g__Primus; s__lost": 0.3})
    carried = transfer(pd.concat([WEIGHTS * 0.7, orphan]))
    assert carried.to_numpy() == near([0.35 + 0.2, 0.175 + 0.1, 0.105, 0.07])


def test_weights_of_another_source_are_refused(transfer):
    with pytest.raises(ValueError, match=r"100.0% of the weight.* finds no taxon.*As the source"):
        transfer(WEIGHTS.set_axis(RENAMED.taxon))


def modern(frame):
    """The same species, as a later release would write them."""
    labels = frame.taxon.str.replace(r"g__(\w+); s__", r"c__Novia; g__\1; s__\1 ", regex=True)
    return frame.assign(taxon=labels)


@pytest.mark.parametrize("source", [None, modern(SOURCE)], ids=["no source", "renamed source"])
def test_labels_that_differ_below_the_phylum_are_matched_by_name(transfer, source, capsys):
    alien = pd.Series({"k__Alien; p__Alienota; g__Alienus; s__ignotus": 0.2})
    carried = transfer(pd.concat([0.8 * WEIGHTS, alien]), source, modern(SOURCE)[::-1])
    assert carried[::-1].to_numpy() == near(WEIGHTS.to_numpy())
    said = capsys.readouterr().err
    assert said.count("80.0% kept, 0% moved, 20.0% lost. The largest losses: 'k__Alien") == 1


def test_by_names_a_species_that_is_gone_goes_to_its_genus_and_strangers_are_refused(
    transfer, capsys
):
    carried = transfer(source=None, target=modern(SOURCE).drop("r2"))
    assert carried.to_numpy() == near([0.75, 0.15, 0.1])
    assert (
        capsys.readouterr().err
        == "Weight, carried over by name: 75.0% kept, 25.0% moved, 0% lost.\n"
    )
    with pytest.raises(ValueError, match=r"100.0% of the weight, in 4 of 4 rows, finds no taxon"):
        transfer(source=None)


def test_shotgun_weights_keep_their_species_among_those_that_share_a_sequence():
    twins = modern(SOURCE).assign(sequence=SOURCE.sequence.to_numpy()[[0, 0, 2, 3]])
    for shotgun, shares in [(True, [0.5, 0.25]), (False, [0.375, 0.375])]:
        references = reference_of(twins.assign(taxon=SOURCE.taxon)), reference_of(twins)
        carried = carrying.transfer_weights(class_weights(WEIGHTS, shotgun), *references)
        assert (carried.shotgun, carried.values[:2]) == (shotgun, near(shares))


def test_a_reference_of_another_region_is_refused(transfer):
    v4 = v4_region(greengenes_sample()[:200])
    with pytest.raises(ValueError, match=r"unlike anything in the new reference.*trim-reference"):
        transfer(target=v4)


@pytest.mark.parametrize(("habitat", "most"), [("human-stool", 0.15), ("soil-non-saline", 0.4)])
def test_names_alone_carry_greengenes_weights_to_gtdb(data, habitat, most):
    from benchmarks.pooled import load_weights
    from benchmarks.references import reference_named
    from benchmarks.weights import published

    target = reference_named("gtdb89-v4")
    carried = series_of(transfer_by_names(published("gg99", habitat), target))
    difference = carried - load_weights(target, habitat, "gtdb89")
    assert difference.groupby(lambda label: ranks(label)[:5]).sum().abs().sum() / 2 < most


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_transfer_to_the_same_reference_changes_nothing(seed):
    reference = reference_of(v4_region(greengenes_sample()[:400]))
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(len(reference.taxa), 0.05))
    weights = pd.Series(shares, reference.taxa.labels)
    carried = transfer_weights(weights.sample(frac=1, random_state=seed), reference, reference)
    pd.testing.assert_series_equal(carried, weights, rtol=1e-12, atol=0)


def test_greengenes_weights_come_near_those_built_on_gtdb(data):
    from benchmarks.pooled import load_reference, load_weights

    source, target = load_reference("gg97-v4"), load_reference("gtdb89-v4")
    carried = transfer_weights(load_weights(source, "human-stool"), source, target)
    difference = carried - load_weights(target, "human-stool", "gtdb89")
    assert difference.groupby(lambda label: ranks(label)[:6]).sum().abs().sum() / 2 < 0.25
