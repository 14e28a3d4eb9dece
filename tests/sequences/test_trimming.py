from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skbio import DNA

from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.primers import BASES_OF, Primer
from q2_clawback.sequences.reference import Reference
from q2_clawback.sequences.trimming import trim
from tests.support.amplicons import (
    PRIMERS,
    STOCK_ALIGNS,
    end_errors,
    extracted,
    joined,
    mixed_strands,
)
from tests.support.made_up import mutated, random_dna
from tests.support.oracles import greengenes_sample, pack, reverse_complement

F, R = PRIMERS["V4"]
ITS_PRIMERS = "CTTGGTCATTTAGAGGAAGTAA", "GCTGCGTTCTTCATCGATGC"


@cache
def genes():
    return Sequences.from_records(greengenes_sample().sequence[:400].items())


@cache
def amplicons(region):
    return extracted(genes(), PRIMERS[region])


def reads_of(region):
    return list(amplicons(region).values())[:100]


def records(sequences):
    return dict(sequences.records())


def share_right(trimmed, expected):
    return np.mean(end_errors(genes(), trimmed.sequences, expected) <= 3)


def on_mixed_strands(sequences):
    return Sequences.from_records(zip(sequences.ids, mixed_strands(records(sequences).values())))


def with_records(sequences, **more):
    return Sequences.from_records([*sequences.records(), *more.items()])


@pytest.mark.parametrize("region", PRIMERS)
def test_primers_give_the_ends_of_extract_reads(region):
    assert share_right(trim(genes(), None, *PRIMERS[region]), amplicons(region)) >= 0.99


@pytest.mark.skipif(not STOCK_ALIGNS, reason="this scikit-bio lacks extract-reads' aligner")
@given(seed=st.integers(0, 10**6), codes=st.lists(st.sampled_from("RYKMSWBDHVN"), max_size=3))
def test_degenerate_and_mismatched_primers_on_either_strand_act_as_in_extract_reads(seed, codes):
    rng = np.random.default_rng(seed)
    primers = [list(random_dna(rng, 22)) for _ in range(2)]
    for code in codes:
        primers[rng.integers(2)][rng.integers(22)] = code
    f_primer, r_primer = map("".join, primers)

    def site(primer, changes):
        return mutated("".join(rng.choice(list(BASES_OF[code])) for code in primer), changes, rng)

    made = [
        random_dna(rng, rng.integers(1, 80))
        + site(f_primer, rng.integers(3))
        + random_dna(rng, rng.integers(60, 300))
        + reverse_complement(site(r_primer, rng.integers(3)))
        + random_dna(rng, rng.integers(1, 80))
        for _ in range(4)
    ]
    reference = pack(mixed_strands(made))
    trimmed = trim(reference, None, f_primer.lower(), r_primer)
    assert records(trimmed.sequences) == extracted(reference, (f_primer, r_primer))


@given(st.text("ACGTRN", min_size=10, max_size=63), st.text("ACGT", max_size=40), st.data())
def test_a_primer_is_found_with_the_fewest_edits(text, flank, data):
    cut = data.draw(st.integers(0, len(text)))
    site = "".join(BASES_OF[code][0] for code in text)
    sequence = flank + site[:cut] + data.draw(st.text("ACGT", max_size=3)) + site[cut + 1 :]
    row = [0] * (len(sequence) + 1)
    for code in text:
        above, row = row, [row[0] + 1]
        for place, letter in enumerate(sequence):
            mismatch = letter not in BASES_OF[code]
            row.append(min(above[place] + mismatch, above[place + 1] + 1, row[-1] + 1))
    sites = Primer.parse(text, 1).search(pack([sequence]))
    assert sites.edits[0] == min(row) == row[sites.position[0]]


def test_identity_decides_which_mismatched_sequences_are_lost():
    name, amplicon = next(iter(amplicons("V4").items()))
    gene = records(genes())[name]
    start = gene.index(amplicon)
    reference = with_records(genes(), odd=gene[: start - 19] + "CTGTGAGCACCGGCCGTAA" + gene[start:])
    assert records(trim(reference, None, F, R).sequences)["odd"] == amplicon
    assert "odd" in trim(reference, None, F, R, identity=0.95).lost


def first(length):
    return lambda reads: [read[:length] for read in reads]


def from_both_ends(reads):
    return [read[:150] for read in mixed_strands(reads)]


def with_strays(reads):
    return reads + [random_dna(seed, 100 + seed) for seed in range(50)]


@pytest.mark.parametrize("region", ["V4", "V3-V4"])
@pytest.mark.parametrize(
    ("form", "part"),
    [
        (list, slice(None)),
        (mixed_strands, slice(None)),
        (with_strays, slice(None)),
        (from_both_ends, slice(None)),
        (lambda reads: [joined(read, 100) for read in reads], slice(None)),
        (lambda reads: reads[:10], slice(None)),
        (first(150), slice(150)),
        (lambda reads: with_strays(first(150)(reads)), slice(150)),
        (lambda reads: first(150)(reads) + reads_of("V5-V7")[:30], slice(150)),
        (lambda reads: [reverse_complement(read[:150]) for read in reads], slice(150)),
        (lambda reads: [reverse_complement(read)[:150] for read in reads], slice(-150, None)),
        (lambda reads: [one[: 200 - n % 3 * 40] for n, one in enumerate(reads)], slice(200)),
    ],
    ids=[
        "whole",
        "mixed",
        "strays",
        "both-ends",
        "joined",
        "few",
        "truncated",
        "truncated-strays",
        "other-region",
        "turned",
        "reverse",
        "ragged",
    ],
)
def test_reads_alone_show_the_region(region, form, part):
    expected = {name: amplicon[part] for name, amplicon in amplicons(region).items()}
    assert share_right(trim(genes(), pack(form(reads_of(region)))), expected) >= 0.97


@pytest.fixture(params=["primers", "reads"])
def v4(request):
    if request.param == "primers":
        return {"f_primer": F, "r_primer": R}
    return {"reads": pack(mixed_strands(reads_of("V4")))}


def test_a_reference_on_both_strands_ends_on_one(v4):
    expected = records(trim(genes(), **v4).sequences)
    trimmed = records(trim(on_mixed_strands(genes()), **v4).sequences)
    # Reads cannot say which strand is the forward one.
    strands = [str, reverse_complement] if "reads" in v4 else [str]
    same = [np.mean([turn(one) == expected[n] for n, one in trimmed.items()]) for turn in strands]
    assert trimmed.keys() == expected.keys()
    assert max(same) >= 0.99


def test_neither_order_nor_threads_change_the_result(v4, monkeypatch):
    monkeypatch.setattr("q2_clawback.sequences.trimming.SEQUENCES_DRAWN", 50)
    forwards = trim(genes(), **v4)
    monkeypatch.setattr("q2_clawback.sequences.trimming.LETTERS_PER_BATCH", 50_000)
    backwards = trim(genes().take(slice(None, None, -1)), **v4, threads=2)
    assert list(backwards.sequences.records())[::-1] == list(forwards.sequences.records())


def test_a_partial_gene_is_kept_if_it_holds_most_of_the_region(v4):
    name, amplicon = next(iter(amplicons("V4").items()))
    before, after = records(genes())[name].split(amplicon)
    kept = {"head": amplicon[:190], "tail": amplicon[60:], "inside": amplicon[25:-25]}
    reference = with_records(
        genes(),
        head=before + kept["head"],
        tail=reverse_complement(kept["tail"] + after),
        inside=kept["inside"],
        stub=before + amplicon[:60],
        beside=after[:250],
        foreign=random_dna(0, 1400),
    )
    trimmed = trim(reference, **v4)
    assert records(trimmed.sequences).items() >= kept.items()
    assert list(trimmed.lost[-3:]) == ["stub", "beside", "foreign"]
    assert trimmed.partial == 3


def test_the_account_counts_lost_sequences_and_taxa():
    good = genes().take(slice(20))
    reference = with_records(good, x=random_dna(1, 1400), y=random_dna(2, 1400))
    taxonomy = pd.Series(["g__A"] * 10 + ["g__B"] * 11 + ["g__C"], reference.ids)
    assert trim(reference, None, F, R, labelled=Reference.join(reference, taxonomy)).account() == (
        "Trimmed 20 of 22 reference sequences to a median of 253 nt. "
        "Sequences lost: 2; taxa lost: 1 of 3 ('g__C')."
    )
    assert trim(reference, None, F, R).account().endswith("Sequences lost: 2 ('x', 'y').")


def test_losing_most_sequences_or_most_taxa_is_refused(v4):
    foreign = {f"x{seed}": random_dna(seed, 1400) for seed in range(101)}
    with pytest.raises(ValueError, match=r"lose 101 of the reference's 201 sequences.*'x0'"):
        trim(with_records(genes().take(slice(100)), **foreign), **v4)
    reference = with_records(genes(), **foreign)
    taxonomy = pd.Series(["g__A"] * len(genes()) + list(foreign), reference.ids)
    with pytest.raises(ValueError, match="lose 101 of the reference's 102 taxa"):
        trim(reference, **v4, labelled=Reference.join(reference, taxonomy))


@cache
def v4_reference():
    """With a stray whole gene, as published ones have."""
    return with_records(
        Sequences.from_records(amplicons("V4").items()), whole=records(genes())[genes().ids[0]]
    )


@pytest.mark.parametrize(
    "choice",
    [
        lambda: (None, F, R),
        lambda: (None, *PRIMERS["V3-V4"]),
        lambda: [pack(first(100)(reads_of("V4")))],
        lambda: [pack(mixed_strands(first(150)(reads_of("V4"))))],
        lambda: [pack(reads_of("V4"))],
        lambda: [pack(reads_of("V3-V4"))],
        lambda: [genes().take(slice(50))],
    ],
    ids=["primers", "outer-primers", "100-nt", "150-nt", "whole", "longer", "whole-genes"],
)
def test_a_trimmed_reference_is_left_as_it_is(choice):
    trimmed = trim(v4_reference(), *choice())
    assert trimmed.sequences is v4_reference()
    assert (trimmed.cut, len(trimmed.lost)) == (False, 0)


def test_a_reference_trimmed_to_a_wider_region_is_cut_further(v4):
    wider = Sequences.from_records(amplicons("V3-V4").items())
    expected = {name: one for name, one in amplicons("V4").items() if name in wider.ids}
    assert share_right(trim(wider, **v4), expected) >= 0.97


@pytest.mark.parametrize("reference", [genes, v4_reference])
def test_reads_of_another_gene_are_refused(reference):
    reads = [random_dna(seed) for seed in range(45)] + reads_of("V4")[:5]
    with pytest.raises(ValueError, match=r"45 of 50 reads .* are unlike the reference"):
        trim(reference(), pack(reads))


@pytest.mark.parametrize("form", [lambda: first(130)(reads_of("V3-V4")), lambda: reads_of("V5-V7")])
def test_reads_beside_a_trimmed_reference_are_refused(form):
    with pytest.raises(ValueError, match="Use a reference of the gene that you amplified"):
        trim(v4_reference(), pack(form()))


@pytest.mark.parametrize(
    ("primers", "message"),
    [
        (ITS_PRIMERS, "2 of the 2 primers did not match"),
        ((F, ITS_PRIMERS[1]), f"1 of the 2 primers did not match them: '{ITS_PRIMERS[1]}'"),
        ((F, str(DNA(R).reverse_complement())), "from 5' to 3'"),
        (("515F", R), "forward primer '515F' has letters that are not DNA: '1', '5', 'F'"),
        ((F, "ACGT"), "reverse primer 'ACGT' has 4 bases"),
        ((F, None), "Only one primer"),
        ((None, None), "neither was given"),
    ],
)
def test_wrong_primers_are_refused(primers, message):
    with pytest.raises(ValueError, match=message):
        trim(genes(), None, *primers)


@pytest.mark.parametrize("source", ["primers", "reads"])
@pytest.mark.parametrize("flanked", [200, 20, 0])
def test_spacers_of_any_length_are_kept_even_without_the_first_primer_site(source, flanked):
    rng = np.random.default_rng(0)
    ssu, tail, head = random_dna(rng, 50) + ITS_PRIMERS[0], random_dna(rng, 45), random_dna(rng, 30)
    rest = reverse_complement(ITS_PRIMERS[1]) + random_dna(rng, 110)
    spacers = [random_dna(rng, rng.integers(90, 330)) + mutated(head, 1, rng) for _ in range(200)]
    expected = [tail * (n < flanked) + spacer for n, spacer in enumerate(spacers)]
    reference = pack(
        ssu * (n < flanked) + one + rest + random_dna(rng, 200) for n, one in enumerate(expected)
    )
    reads = pack(tail + spacer for spacer in spacers[::8])
    trimmed = trim(reference, reads) if source == "reads" else trim(reference, None, *ITS_PRIMERS)
    assert list(records(trimmed.sequences).values()) == expected


@pytest.mark.parametrize(("name", "mock"), [("unite-its", "mock-9"), ("gtdb89-v4", "mock-3")])
def test_published_references_fit_their_mock_communities(data, name, mock, monkeypatch):
    from benchmarks import pooled

    monkeypatch.setattr(pooled, "DATA", data)
    reads = Sequences.read_fasta(data / "mocks" / mock / "seqs.fasta")
    assert not trim(pooled.load_reference(name).sequences, reads).cut
