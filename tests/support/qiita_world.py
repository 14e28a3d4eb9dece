"""A small Qiita whose every answer can be worked out by eye, and helpers to fetch from it."""

import biom
import numpy as np
import pandas as pd
import pytest

from q2_clawback.qiita.fetch import fetch_samples
from q2_clawback.qiita.selection import Selection
from tests.support.redbiom_server import RedbiomServer

V4 = "Deblur-16S-V4-150nt-ac8c0b"
V4_SHORT = "Deblur-16S-V4-100nt-50b3a2"
OTUS = "Pick_closed-reference_OTUs-16S-V4-150nt-bd7d4d"
ODD_IDS = ["4.a_b", "4.a/b", "4.50%25", "4.x.raw", "4.\xe9t\xe9", "4.a+b c?d#e", "4./../x"]
ODD_VALUES = ["Crohn's", "A' or x == 'B", "-80 $(true) `x` !\\", '<b>it\u2019s\n\u2013 "on"</b>']
METADATA = pd.DataFrame(
    [
        ("1.a", "Stool", "9606", "male", "7.5", "30"),
        ("1.b", "stool ", "9606.0", "female", "6", "-40"),
        ("2.c", "stool", "10090", "female", "high", "-10"),
        ("2.d", "stool", "10090", "Unknown", "8", "5"),
        ("2.empty", "stool", "10090", "male", "7", "5"),
        ("3.e", "soil", "Unknown", "Unknown", "4", "60"),
        ("3.f", "sea water", "Unknown", "Unknown", "8.1", "0"),
        ("3.g", "air", "Unknown", "Unknown", "Unknown", "0"),
        ("5.h", "dust", "Unknown", "Unknown", "Unknown", "0"),
    ],
    columns=["id", "sample_type", "host_taxid", "sex", "ph", "latitude"],
).set_index("id")


def table_of(**columns):
    """Columns of counts of the features AA, CC and GG; `s1_a` is the sample 1.a."""
    ids = [name[1:].replace("_", ".") for name in columns]
    return biom.Table(np.array(list(columns.values())).T, ["AA", "CC", "GG"], ids)


def load_world(server):
    """The cache in tests/released/ is of this V4 context, so leave its counts as they are."""
    first = table_of(
        s1_a=[1, 2, 0],
        s1_b=[0, 5, 0],
        s2_c=[10, 0, 0],
        s2_d=[20, 1, 0],
        s3_e=[0, 0, 7],
        s3_f=[0, 1, 1],
    )
    server.load(V4, first, METADATA, tag="10")
    server.load(V4, table_of(s1_a=[4, 0, 4]), tag="11")
    server.load(V4, table_of(s1_a=[0, 1, 0]), tag="12")
    server.load(V4_SHORT, table_of(s1_a=[1, 1, 1], s3_g=[2, 0, 0]), tag="20")
    server.load(OTUS, table_of(s1_a=[1, 1, 1], s1_b=[1, 0, 0]), tag="30")
    odd = [(f"40_{name}", [0], [100 + number]) for number, name in enumerate(ODD_IDS)]
    server.write_context(V4, [], [("10_2.empty", [], []), *odd])
    server.write_metadata("odd", dict.fromkeys(ODD_IDS, "yes"))
    server.write_metadata("depth", {name: number for number, name in enumerate(ODD_IDS)})
    server.write_metadata("platform", {"11_1.a": "MiSeq", "10_1.a": "HiSeq", "10_2.c": "MiSeq"})
    server.write_metadata("SAMPLE_TYPE", {"4.a_b": "soil"})
    server.write_metadata("hollow", {"2.empty": "yes"})
    for key in ("class", "ph.1", "env-biome", "a/b.raw"):
        server.write_metadata(key, dict(zip(METADATA.index, ODD_VALUES)))


@pytest.fixture(scope="session")
def world_server():
    with RedbiomServer() as server:
        load_world(server)
        yield server


@pytest.fixture
def world(world_server):
    """The small Qiita, as REDBIOM_HOST. Do not change it."""
    with world_server.as_host():
        yield world_server


def random_table(seed=0, samples=60, features=400):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 500, (features, samples)) * (rng.random((features, samples)) < 0.1)
    names = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (features, 30))]
    return biom.Table(counts, names, [f"7.s{number}" for number in range(samples)])


def load_stool(server, table, context=V4):
    server.load(context, table, pd.DataFrame({"sample_type": "stool"}, table.ids()))


def as_frame(table):
    frame = pd.DataFrame(table.matrix_data.toarray(), table.ids("observation"), table.ids())
    return frame.sort_index().sort_index(axis=1)


def fetch(*values, context=V4, connections=4, **options):
    counts = fetch_samples(Selection(values or ["stool"], **options), context, connections)
    return pd.DataFrame(counts.matrix.toarray(), counts.features, counts.samples)
