import subprocess
import sys
import tracemalloc

import pytest
import skbio
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from q2_types.feature_data import DNAFASTAFormat
from qiime2.plugin import ValidationError

from q2_clawback.sequences import fasta
from q2_clawback.sequences.packed import Sequences
from tests.support.made_up import random_dna
from tests.support.oracles import CASES, pack


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fasta") / "reads.fasta"


def ours(path):
    return list(Sequences.read_fasta(path).records())


def stock(path):
    """As classify-sklearn reads its input."""
    reads = skbio.read(str(path), format="fasta", constructor=skbio.DNA, verify=False)
    return [(read.metadata["id"], str(read)) for read in reads]


@st.composite
def untidy_files(draw):
    blanks = st.text(" \t\v\f", max_size=2)
    ends = st.sampled_from(["\n", "\n", "\r\n", "\r"])
    text = ""
    for number in range(draw(st.integers(1, 4))):
        name = draw(st.text("aA>|;.#\u00e9\u83cc", max_size=3))
        description = draw(st.text("ACx >\t\u00d7\u00a0\u2028\x1c\x85", max_size=5))
        text += f"{draw(blanks) if number else ''}>{number}{name}{description}{draw(ends)}"
        for line in draw(st.lists(st.text("ACGTRYKMSWBDHVN", min_size=1), min_size=1, max_size=3)):
            text += draw(blanks) + line + draw(blanks) + draw(ends)
        text += draw(st.sampled_from(["", "", "\n", " \r\n"]))
    return text.rstrip() if draw(st.booleans()) else text


@settings(max_examples=200)
@given(text=untidy_files(), block=st.integers(1, 200))
def test_what_qiime_accepts_is_read_as_classify_sklearn_reads_it(path, text, block):
    path.write_bytes(text.encode())
    try:
        DNAFASTAFormat(str(path), "r").validate()
    except ValidationError:
        assume(False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fasta, "BLOCK_BYTES", block)
        assert ours(path) == stock(path)


def test_an_indented_header_starts_a_record():
    records = ours(CASES / "indented-header.fasta")
    assert [(name, len(letters)) for name, letters in records] == [(n, 200) for n in "abc"]
    assert records == stock(CASES / "indented-header.fasta")


def test_dna_after_a_bare_carriage_return_is_sequence_as_for_classify_sklearn(path):
    path.write_bytes(b">a first\rAC\nGT\n>b\rNNA\r>c\rT")
    assert ours(path) == stock(path) == [("a", "ACGT"), ("b", "NNA"), ("c", "T")]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff>a first\r\nAC\r\nGT\r\n\r\n>b Salix \u00d7 rubens\r\nNNA",
        "\ufeff>a\r\nACGT\r\n\ufeff>b\r\nNNA\r\n",
        ">a soil\rsample 2\rcat\nACGT\n>b\r\rGUT 3 > 2\r\nNNA\n",
        ">a\r\r\nAC\r\r\nGT\r\r\n>b\r\r\nNNA\r\r\n",
        ">a\tfirst\nacgt \n>b\nNNA\n\n",
    ],
    ids=["windows", "joined-windows", "return-in-header", "doubled-returns", "lower-case"],
)
def test_files_that_stop_the_stock_tools_are_read_as_clean_ones(path, text):
    path.write_bytes(text.encode())
    assert ours(path) == [("a", "ACGT"), ("b", "NNA")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nACGT\n>b\n", "1 of 2 FASTA records have a header but no sequence: 'b'"),
        (">a\nAC\n>b\nAC\nsoil 2\n>c\nAC\n", "1 of 3 FASTA records hold letters .* not DNA: 'b'"),
        ("ACGT\n>a\nACGT\n", "first line must be '>'"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(path, text, message):
    path.write_text(text)
    with pytest.raises(ValueError, match=message):
        ours(path)


def test_what_is_written_is_read_back_by_the_stock_tools(path):
    records = [("\u83cc|1", "ACGT"), ("2", "NNA")]
    Sequences.from_records(records).write_fasta(path)
    assert stock(path) == records


def test_reading_takes_little_more_memory_than_the_letters(path):
    pack([random_dna(0, 1500)] * 10_000).write_fasta(path)
    tracemalloc.start()
    sequences = Sequences.read_fasta(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.35 * sequences.letters.nbytes


def test_sequences_load_without_numba():
    script = "import sys, q2_clawback.sequences.packed; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
