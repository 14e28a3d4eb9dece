import itertools
import time
from unittest.mock import patch

import pytest

from q2_clawback.qiita import client
from q2_clawback.qiita.client import Client, ServerError, url_sized
from q2_clawback.qiita.fetch import fetch_samples
from q2_clawback.qiita.selection import Selection
from q2_clawback.qiita.transfer import FEWEST_CHECKED
from tests.support.proxy import Proxy, sample_in
from tests.support.qiita_world import V4, as_frame, fetch, load_stool, random_table
from tests.support.redbiom_server import RedbiomServer, free_ports

NOSCRIPT = "NOSCRIPT No matching script. Please use EVAL."


@pytest.fixture(scope="module")
def without_lrange():
    with RedbiomServer(forbidden=["LRANGE"]) as server:
        load_stool(server, random_table())
        yield server


@pytest.fixture(params=["stool_server", "without_lrange"])
def either_route(request):
    return request.getfixturevalue(request.param)


def test_both_routes_give_redbioms_table_in_sorted_order(either_route, stool_server):
    with Proxy(either_route) as proxy:
        assert fetch().equals(stool_server.expected)
    assert len(proxy.samples) == 60
    command = "EVALSHA" if either_route.forbidden else "LRANGE"
    assert {words[0] for words in proxy.requests if sample_in(words)} == {command}


def test_lrange_may_be_forbidden_in_mid_download(stool_server):
    def fault(number, words):
        return 403 if number > 30 and words[0] == "LRANGE" else None

    with Proxy(stool_server, fault=fault):
        assert fetch().equals(stool_server.expected)


def test_a_repeated_feature_and_an_empty_sample_agree_with_redbiom(empty_host):
    empty_host.write_metadata("sample_type", {"1.a": "stool", "1.b": "stool"})
    preparations = [("1_1.a", [0, 1, 0], [5, 6, 7]), ("1_1.b", [], [])]
    empty_host.write_context(V4, ["AA", "CC"], preparations)
    assert fetch().equals(as_frame(empty_host.stock_table(V4, ["1.a"])))
    assert list(fetch()) == ["1.a.1"]


@pytest.mark.parametrize("connections", [1, 4])
def test_requests_at_once_are_limited(stool_server, connections):
    with Proxy(stool_server, delay=0.01) as proxy:
        fetch(connections=connections)
    assert proxy.most_busy <= connections
    assert (proxy.most_busy > 1) == (connections > 1)


def test_progress_reaches_the_total(stool_server):
    calls = []
    with stool_server.as_host():
        fetch_samples(Selection(["stool"]), V4, progress=lambda *call: calls.append(call))
    assert calls == [("Downloading samples", done, 60) for done in range(1, 61)]


def test_one_request_in_ten_fails(either_route, stool_server, short_timeouts):
    faults = itertools.cycle([500, "stall", 503, "cut", 502, "drop", NOSCRIPT])
    with Proxy(either_route, fault=lambda n, _: next(faults) if n % 10 == 1 else None):
        assert fetch().equals(stool_server.expected)


@pytest.mark.parametrize(("fault", "cause"), [(503, "HTTP 503"), (NOSCRIPT, "NOSCRIPT")])
def test_a_lasting_fault_is_explained_and_a_rerun_resumes(stool_server, fault, cause):
    with Proxy(stool_server, fault=lambda n, _: fault if n > 55 else None) as proxy:
        with pytest.raises(ServerError, match=f"after 7 attempts.*{cause}.*again"):
            fetch(connections=1)
        proxy.fault = None
        proxy.reset()
        assert fetch().equals(stool_server.expected)
    assert FEWEST_CHECKED < len(proxy.samples) < 60


def test_a_hung_server_times_out(stool_server, short_timeouts):
    with Proxy(stool_server, fault=lambda *_: "stall") as proxy:
        address = proxy.url.removeprefix("http://")
        with pytest.raises(ServerError, match=f"{address} .*timed out.*REDBIOM_HOST"):
            fetch()


def test_a_closed_port_is_named(monkeypatch):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    monkeypatch.setenv("REDBIOM_HOST", f"http://name:secret@{address}")
    with pytest.raises(ServerError, match=f"at {address} .*refused.*REDBIOM_HOST"):
        fetch()


@pytest.mark.parametrize("form", ["http://{}/", " http://{}// ", "{}"])
def test_forms_of_the_host(stool_server, monkeypatch, form):
    monkeypatch.setenv("REDBIOM_HOST", form.format(stool_server.url.removeprefix("http://")))
    assert fetch(max_samples=1).shape[1] == 1


@pytest.mark.parametrize("host", ["", "ftp://127.0.0.1", "http://127.0.0.1:port"])
def test_a_host_that_is_no_address_is_refused(monkeypatch, host):
    monkeypatch.setenv("REDBIOM_HOST", host)
    with pytest.raises(ValueError, match="REDBIOM_HOST is"):
        fetch()


def test_counts_come_as_text_only_where_it_can_be_checked(stool_server):
    def shorten_one(_, words):
        return "shorten" if sample_in(words) and len(proxy.samples) == 5 else None

    sizes = []
    for fault, requests in [(None, 60), (lambda *_: "strip headers", 60), (shorten_one, 61)]:
        with Proxy(stool_server, fault=fault) as proxy:
            assert fetch().equals(stool_server.expected)
        assert len(proxy.samples) == requests
        sizes.append(proxy.bytes_down)
    assert sizes[0] < sizes[2]


def test_a_late_reply_is_not_taken_for_another_requests(empty_host):
    """BLPOP waits until its list is filled, so the test chooses when each reply comes."""
    with Client(1) as connected:
        with patch.object(client, "TIMEOUTS", (0.1,)), pytest.raises(ServerError):
            connected.call("BLPOP", "abandoned", 0)
        time.sleep(0.1)
        wanted = connected.workers.submit(connected.call, "BLPOP", "wanted", 0)
        for key in ("abandoned", "wanted"):
            time.sleep(0.1)
            empty_host.redis(["RPUSH", key, "item", "item", "item"])
        assert wanted.result() == ["wanted", "item"]


def test_no_request_is_too_long():
    groups = list(url_sized(range(20_000)))
    assert [index for group in groups for index in group] == list(range(20_000))
    assert max(len("/".join(map(str, group))) for group in groups) < 30_000
