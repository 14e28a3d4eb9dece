import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from q2_clawback.qiita import cache
from q2_clawback.qiita.cache import Cache, cache_folder
from q2_clawback.qiita.client import ServerError
from tests.support.proxy import Proxy, sample_in
from tests.support.qiita_world import V4, V4_SHORT, as_frame, fetch, load_stool, random_table

DAY = 24 * 3600
FETCH = "import sys, tests.support.qiita_world as world; world.fetch().to_pickle(sys.argv[1])"


def start_fetch(output):
    return subprocess.Popen([sys.executable, "-c", FETCH, output], cwd=Path(__file__).parents[2])


def entries():
    return sorted(cache_folder().rglob("*.zip"))


def rebuild(server, table):
    """With no timestamp, as nothing obliges a server to keep them."""
    server.redis(["FLUSHALL"])
    load_stool(server, table)


def reversed_features(table):
    return table.sort_order(table.ids("observation")[::-1], "observation")


def expected_from(table):
    return as_frame(table.remove_empty(inplace=False)).add_suffix(".1").sort_index(axis=1)


def test_only_a_few_samples_are_downloaded_again_as_a_check(stool_server):
    with Proxy(stool_server) as proxy:
        some = fetch(max_samples=20)
        for options, expected, downloads in [
            ({}, stool_server.expected, 40 + 3),
            ({}, stool_server.expected, 6),
            ({"max_samples": 20}, some, 3),
        ]:
            proxy.reset()
            assert fetch(**options).equals(expected)
            assert len(proxy.samples) == downloads


@pytest.mark.parametrize(("days", "downloads"), [(29, 6), (31, 60)])
def test_samples_expire_after_thirty_days(stool_server, days, downloads):
    with Proxy(stool_server) as proxy:
        fetch()
        for entry in entries():
            os.utime(entry, (time.time() - days * DAY,) * 2)
        proxy.reset()
        assert fetch().equals(stool_server.expected)
    assert len(proxy.samples) == downloads


def test_touching_a_file_does_not_renew_it(stool_server, monkeypatch):
    with Proxy(stool_server) as proxy:
        fetch()
        old, later = entries(), time.time() + 31 * DAY
        for entry in old:
            os.utime(entry, (later, later))
        monkeypatch.setattr(cache, "time", SimpleNamespace(time=lambda: later, mktime=time.mktime))
        proxy.reset()
        fetch()
    assert len(proxy.samples) == 60
    assert not set(old) & set(entries())


@pytest.mark.parametrize("route", [None, 403], ids=["lists", "script"])
@pytest.mark.parametrize("removable", [True, False])
def test_counts_that_change_behind_the_same_fingerprint(empty_host, monkeypatch, route, removable):
    """Two features swap counts in all but two samples, so any three samples give it away."""
    names = [f"1.s{number}" for number in range(20)]
    empty_host.write_metadata("sample_type", dict.fromkeys(names, "stool"))
    empty_host.write_context(V4, ["AA", "CC"], [(f"1_{name}", [0, 1], [5, 9]) for name in names])
    with Proxy(empty_host, fault=lambda _, words: route if words[0] == "LRANGE" else None):
        fetch()
        if not removable:
            monkeypatch.setattr(cache, "shutil", SimpleNamespace(rmtree=lambda *_, **__: None))
        empty_host.write_context(V4, [], [(f"1_{name}", [0, 1], [9, 5]) for name in names[2:]])
        assert fetch().sum(axis=1).to_dict() == {"AA": 18 * 9 + 2 * 5, "CC": 18 * 5 + 2 * 9}


def test_each_fetch_checks_other_samples(stool_server):
    with Proxy(stool_server) as proxy:
        fetch()
        proxy.reset()
        fetch()
        fetch()
    assert len(set(proxy.samples)) > 6


def test_hosts_and_contexts_are_kept_apart(empty_host, stool_server):
    tables = {V4: random_table(1), V4_SHORT: random_table(2)}
    for context, table in tables.items():
        load_stool(empty_host, table, context)
    with stool_server.as_host():
        fetch()
    for context, table in tables.items():
        assert fetch(context=context).equals(expected_from(table))
    assert len({entry.parent for entry in entries()}) == 3


def test_after_kill_9_only_what_is_missing_is_fetched(stool_server, tmp_path):
    with Proxy(stool_server) as proxy:
        proxy.fault = lambda _, words: "stall" if sample_in(words) and proxy.samples[24:] else None
        with start_fetch(tmp_path / "never") as process:
            while len(entries()) < 3 and process.poll() is None:
                time.sleep(0.01)
            process.kill()
        answered = proxy.samples[:24]
        proxy.fault = None
        proxy.reset()
        assert fetch().equals(stool_server.expected)
    assert len(proxy.samples) == 36 + 3
    assert len(set(proxy.samples) & set(answered)) == 3


def test_two_processes_share_the_cache(stool_server, tmp_path):
    with Proxy(stool_server, delay=0.03) as proxy:
        outputs = [tmp_path / "first", tmp_path / "second"]
        assert [process.wait() for process in list(map(start_fetch, outputs))] == [0, 0]
        proxy.reset()
        for table in (*map(pd.read_pickle, outputs), fetch()):
            assert table.equals(stool_server.expected)
    assert len(proxy.samples) == 6


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[:-40], lambda old: flipped(old, 500)]
)
def test_only_a_damaged_entry_is_fetched_again(stool_server, damage):
    with Proxy(stool_server) as proxy:
        fetch()
        entry = max(entries(), key=lambda path: path.stat().st_size)
        entry.write_bytes(damage(entry.read_bytes()))
        proxy.reset()
        assert fetch().equals(stool_server.expected)
        assert fetch().equals(stool_server.expected)
    assert 5 + 6 < len(proxy.samples) <= 5 + 6 + 8


def test_damage_to_any_byte_never_changes_a_count(world):
    fetch("sea water")
    (entry,) = entries()
    content = entry.read_bytes()

    def read():
        batches = Cache(world.url, V4, entry.parent.name).read({"10_3.f"})
        return [[list(part) for part in batch] for batch in batches]

    sound = read()
    assert len(sound) == 1
    for at in range(len(content)):
        entry.write_bytes(flipped(content, at))
        assert read() in ([], sound)


def test_an_unwritable_cache_does_not_stop_the_fetch(stool_server, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CLAWBACK_CACHE_DIR", str(tmp_path / "file" / "cache"))
    with stool_server.as_host():
        assert fetch().equals(stool_server.expected)


@pytest.mark.parametrize("change", [reversed_features, lambda _: random_table(1)])
def test_a_rebuild_between_runs(empty_host, change):
    load_stool(empty_host, random_table())
    fetch(max_samples=30)
    table = change(random_table())
    rebuild(empty_host, table)
    assert fetch().equals(expected_from(table))
    assert len({entry.parent for entry in entries()}) == 1


@pytest.mark.parametrize("moment", [3, 6, 11, 15, 40, 70, 77])
def test_a_rebuild_during_a_run(empty_host, moment):
    table = random_table()
    load_stool(empty_host, reversed_features(table))
    empty_host.redis(["SWAPDB", 0, 1])
    load_stool(empty_host, table)

    def swap(number, _):
        if number == moment:
            empty_host.redis(["SWAPDB", 0, 1])

    with Proxy(empty_host, fault=swap):
        assert fetch().equals(expected_from(table))
        empty_host.redis(["SWAPDB", 0, 1])
        assert fetch().equals(expected_from(table))


def test_a_sample_that_is_absent_for_a_moment_is_not_lost(empty_host):
    table = random_table()
    load_stool(empty_host, table)
    key = f"{V4}:sample:1_7.s5"
    moves = [["RENAME", "aside", key], ["RENAME", key, "aside"]]

    def reload(_, words):
        if key in words and moves:
            empty_host.redis(moves.pop())

    with Proxy(empty_host, fault=reload):
        assert fetch().equals(expected_from(table))


def test_a_server_that_lacks_names_is_given_up_on(empty_host):
    empty_host.write_metadata("sample_type", {"1.a": "stool"})
    empty_host.write_context(V4, ["AA"], [("1_1.a", [0, 1], [1, 1])])
    with pytest.raises(ServerError, match="being rebuilt"):
        fetch()
