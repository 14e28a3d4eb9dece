import subprocess

import biom
from q2_types.feature_table import BIOMV210Format
from qiime2 import Artifact

from q2_clawback.plugin import example_data
from q2_clawback.plugin.examples import QUERY
from q2_clawback.plugin.views import as_counts
from q2_clawback.qiita import contexts
from q2_clawback.qiita.fetch import peek_features
from tests.support.command import qiime_environment
from tests.support.qiita_world import ODD_IDS, V4


def test_fetch_through_the_artifact_api(clawback, example_host):
    (samples,) = clawback.fetch_Qiita_samples(**QUERY, preparations="merge")
    table, whole = samples.view(biom.Table), example_data.sample_table()
    assert list(table.ids()) == [f"1.gut{number}" for number in range(10)]
    assert table.sum("sample").tolist() == whole.sum("sample")[:10].tolist()


def test_peek_gives_feature_names_or_leaves_the_refusal_to_the_fetch(example_host):
    names = peek_features("V4-100nt")
    assert len(names) == 8
    assert set(names) <= set(example_data.variant_taxa().index)
    assert peek_features("V9") == []


def test_studies_may_be_numbers_or_text(clawback, world):
    (samples,) = clawback.fetch_Qiita_samples(["stool", "soil"], V4, exclude_studies=[1, "2"])
    assert list(samples.view(biom.Table).ids()) == ["3.e.10", "4.a_b.40"]


def test_every_option_through_the_command(qiime, world, tmp_path):
    qiime(
        *(
            "clawback",
            "fetch-Qiita-samples",
            "--p-metadata-key",
            "ODD",
            "--p-metadata-value",
            "yes",
        ),
        *("--p-context", "150nt-ac", "--p-where", "depth < 6", "--p-exclude-studies", "1", "2,3"),
        *("--p-min-reads", 101, "--p-max-samples", 9, "--p-random-seed", 1, "--p-connections", 2),
        *("--p-preparations", "most-reads", "--o-samples", tmp_path / "samples.qza"),
    )
    # biom-format 2.1.16 writes non-ASCII ids, but cannot read them.
    samples = Artifact.load(tmp_path / "samples.qza")
    assert list(as_counts(samples.view(BIOMV210Format)).samples) == sorted(ODD_IDS[1:6])


def test_the_page_leads_from_a_habitat_to_a_command(clawback, world, open_page):
    page = open_page(clawback.summarize_Qiita_metadata_category_and_contexts().visualization)
    assert "sample_type has 5 values" in page.text(".answer")
    assert page.search("values", "STOOL") == [
        {
            "Value": "stool",
            "Samples": "5",
            "Studies": "2",
            "Contexts": "3",
            "Spellings": '"stool" (3), "Stool" (1), "stool " (1)',
        }
    ]
    (row,) = page.search("holdings", "stool deblur 150nt")
    assert (row["Samples"], row["Studies"]) == ("4", "2")
    assert row["Command"] == (
        "qiime clawback fetch-Qiita-samples --p-metadata-key sample_type --p-metadata-value stool "
        f"--p-context {V4} --o-samples stool-samples.qza"
    )


def test_the_page_says_which_contexts_were_not_counted(clawback, world, open_page, monkeypatch):
    monkeypatch.setattr(contexts, "ALWAYS_READ", 1)
    monkeypatch.setattr(contexts, "MOST_PREPARATIONS", 0)
    page = open_page(clawback.summarize_Qiita_metadata_category_and_contexts(context="150nt")[0])
    assert "only 1 of 2 contexts" in page.text(".warning")
    assert [row["Samples"] for row in page.rows("contexts")] == ["14", "\N{EN DASH}"]


def test_the_page_says_when_no_sample_has_data(clawback, world, open_page):
    (page,) = clawback.summarize_Qiita_metadata_category_and_contexts("hollow")
    assert "None of its samples has data" in open_page(page).text(".answer")


def test_copied_commands_run_in_a_shell_whatever_the_value(clawback, world, open_page, tmp_path):
    (visualization,) = clawback.summarize_Qiita_metadata_category_and_contexts("a/b.raw")
    page = open_page(visualization)
    assert page.find_all("td b") == []
    for number, (word, sample) in enumerate([("$(true)", "2.c.10"), ("<b>", "2.d.10")]):
        (row,) = page.search("holdings", word)
        folder = tmp_path / str(number)
        folder.mkdir()
        environment = qiime_environment(tmp_path)
        subprocess.run(["sh", "-c", row["Command"]], cwd=folder, env=environment, check=True)
        (output,) = folder.iterdir()
        assert list(Artifact.load(output).view(biom.Table).ids()) == [sample]
