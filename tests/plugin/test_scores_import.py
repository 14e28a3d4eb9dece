"""Score tables that were edited after their export."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiime2 import Artifact
from qiime2.plugin import ValidationError

from q2_clawback.evaluation.scores import COLUMNS, Scores, check_scores
from tests.support.made_up import cross_validated, twin_samples, twins


@pytest.fixture(scope="module")
def found():
    samples = twin_samples(gut=(80, 20, 100), soil=(20, 80, 100), sea=(50, 50, 9))
    return cross_validated(twins(), *samples, folds=2)


@pytest.fixture
def edited(clawback, found, tmp_path):
    """Exports the scores, and passes the lines of some of their tables through a function."""

    def edited(change, *tables):
        folder = tmp_path / "export"
        shutil.rmtree(folder, ignore_errors=True)
        Artifact.import_data("ClawbackScores", found).export_data(folder)
        for path in (folder / f"{table}.tsv" for table in tables):
            path.write_text("\n".join(change(path.read_text().splitlines())) + "\n", "utf-8")
        return folder

    return edited


def without(start):
    return lambda lines: [line for line in lines if not line.startswith(start)]


def with_total(filler):
    return lambda lines: [*lines, "Total" + f"\t{filler}" * lines[0].count("\t")]


@pytest.mark.parametrize(
    ("change", "tables", "message"),
    [
        (without("soil"), ["scores"], r"scores.tsv lacks habitats.*\(1 in all\): 'habitat=soil"),
        (
            without("soil\tgut"),
            ["scores"],
            r"lacks rows.*\(6 in all\): 'habitat=soil, weighting=gut",
        ),
        (lambda ls: [*ls[:-1], ls[-1].replace(" ", "\xa0")], ["taxa"], "no-break spaces"),
        (without("soil"), ["taxa"], "taxa.tsv lacks rows.*habitat=soil, fold=1"),
        (without("soil"), ["habitats"], "habitat is not one that habitats.tsv gives.*=soil"),
        (without("soil"), list(COLUMNS), "weighting is not one that.*weighting=soil"),
        (without("levels"), ["settings"], "settings.tsv lacks rows.*levels"),
        (lambda lines: lines + lines[1:3], ["scores"], r"scores.tsv repeats rows \(2 in all"),
        (lambda lines: lines[:1], ["distances"], "distances.tsv has a header but no rows"),
        (with_total(""), ["scores"], "fold is not a whole number.*habitat=Total"),
        (with_total("1"), ["scores"], "habitat is not one that.*habitat=Total"),
        (with_total("1"), ["habitats"], "lacks habitats.*habitat=Total"),
        (lambda ls: [*ls[:-1], ls[-1] + "\t1"], ["taxa"], "taxa.tsv is not a tab-separated"),
        (lambda ls: [*ls[:-1], ls[-1][:-3] + "12.5"], ["scores"], "tdr is not a share"),
    ],
)
def test_edited_scores_are_refused_at_import(edited, change, tables, message):
    with pytest.raises(ValidationError, match=f"{message}.*qiime tools export"):
        Artifact.import_data("ClawbackScores", edited(change, *tables))


def test_what_a_spreadsheet_adds_changes_nothing(edited, found):
    def saved(lines):
        blank = "\t" * lines[0].count("\t")
        return [f"{line}\t\t\r" for line in ("\ufeff" + lines[0].title(), *lines[1:], blank)]

    again = Artifact.import_data("ClawbackScores", edited(saved, *COLUMNS)).view(Scores)
    assert all(getattr(again, name).equals(getattr(found, name)) for name in COLUMNS)


def test_one_fold_is_fold_scores_but_not_scores(clawback, found):
    tables = {name: getattr(found, name) for name in ("scores", "distances", "taxa")}
    fold = replace(found, **{name: table[table["fold"] == 2] for name, table in tables.items()})
    assert set(Artifact.import_data("ClawbackFoldScores", fold).view(Scores).scores["fold"]) == {2}
    with pytest.raises(ValidationError, match=r"lacks rows.*fold=1"):
        Artifact.import_data("ClawbackScores", fold)


@given(st.sampled_from(["scores", "distances", "habitats", "settings"]), st.data())
def test_the_loss_of_any_rows_is_noticed(found, name, data):
    table = getattr(found, name)
    lost = data.draw(st.lists(st.sampled_from(list(table.index)), min_size=1))
    with pytest.raises(ValueError, match=r"\.tsv (has|lacks)"):
        check_scores(replace(found, **{name: table.drop(lost)}))
