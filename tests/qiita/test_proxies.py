"""What stands in front of a public server: filters, limits on size and limits on rate."""

import os
import pty
import sys
import time
from email.utils import formatdate

import pytest

from q2_clawback.qiita import patience
from q2_clawback.qiita.client import Client, ServerError
from q2_clawback.qiita.fetch import fetch_samples
from q2_clawback.qiita.selection import Selection
from tests.support.proxy import Proxy, sample_in
from tests.support.qiita_world import V4, fetch


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(patience, "SHORTEST_WAIT", 0.001)


def sent(proxy, command):
    return [words for words in proxy.requests if words[0] == command]


@pytest.mark.parametrize("status", [404, 405, 502])
def test_a_refused_lrange_leads_to_the_script(stool_server, status):
    with Proxy(stool_server, fault=lambda _, w: status if w[0] == "LRANGE" else None) as proxy:
        assert fetch().equals(stool_server.expected)
    assert len(sent(proxy, "EVALSHA")) == 60
    assert len(sent(proxy, "LRANGE")) <= 6


@pytest.mark.parametrize("status", [403, 404, 502])
def test_a_refusal_in_mid_download_loses_nothing(stool_server, status):
    def fault(number, words):
        return status if number > 40 and words[0] == "LRANGE" else None

    with Proxy(stool_server, fault=fault) as proxy:
        assert fetch().equals(stool_server.expected)
    assert 0 < len(sent(proxy, "EVALSHA")) < 40


def test_a_passing_502_does_not_lead_to_the_script(stool_server):
    with Proxy(stool_server, fault=lambda n, _: 502 if 30 < n < 36 else None) as proxy:
        assert fetch(connections=1).equals(stool_server.expected)
    assert sent(proxy, "EVALSHA") == []


def test_a_host_that_answers_404_to_everything_is_named(stool_server):
    with Proxy(stool_server, fault=lambda *_: 404), pytest.raises(ServerError, match="HTTP 404"):
        fetch()


@pytest.mark.parametrize("fault", [413, 414, 504, "stall"])
def test_a_batch_that_is_too_large_is_halved(stool_server, short_timeouts, fault):
    with Proxy(stool_server, fault=lambda _, words: fault if len(words) > 70 else None) as proxy:
        assert fetch().equals(stool_server.expected)
    large = [tuple(words) for words in proxy.requests if len(words) > 70]
    assert 0 < len(large) == len(set(large)) <= 8


def test_one_slow_batch_does_not_shrink_the_rest(stool_server):
    key = f"{V4}:feature-index-inverted"
    with Proxy(stool_server, fault=lambda n, _: 504 if n == 2 else None), Client() as client:
        sizes = [
            [len(names) for _, names in client.call_in_batches("HMGET", [7] * 100, lambda: [key])]
            for _ in range(3)
        ]
    assert sizes == [[100], [50, 50], [100]]


def test_a_414_that_no_halving_cures_is_explained(stool_server):
    fault = lambda _, words: 414 if words[0] == "HMGET" else None  # noqa: E731
    with Proxy(stool_server, fault=fault), pytest.raises(ServerError, match="HMGET with HTTP 414"):
        fetch()


@pytest.mark.parametrize("status", [429, 503])
def test_every_connection_waits_as_asked_and_the_wait_is_shown(stool_server, status):
    limited, times, calls = [], [], []

    def fault(_, words):
        times.append(time.monotonic())
        if sample_in(words) and not limited:
            limited.append(times[-1])
            return status, {"Retry-After": "1"}

    with Proxy(stool_server, delay=0.01, fault=fault):
        counts = fetch_samples(Selection(["stool"]), V4, progress=lambda *call: calls.append(call))
    assert (counts.matrix.toarray() == stool_server.expected.to_numpy()).all()
    assert not [moment for moment in times if 0.5 < moment - limited[0] < 1]
    assert times[-1] > limited[0] + 1
    assert (patience.WAITING, 0, 1) in calls
    assert calls[-1] == ("Downloading samples", 60, 60)


def test_the_wait_reaches_the_terminal(stool_server):
    script = "import q2_clawback; q2_clawback.fetch_Qiita_samples(['stool'], 'V4', max_samples=1)"
    screen = bytearray()

    def read(descriptor):
        screen.extend(chunk := os.read(descriptor, 4096))
        return chunk

    with Proxy(stool_server, fault=lambda n, _: 429 if n == 3 else None):
        assert pty.spawn([sys.executable, "-c", script], read) == 0
    assert patience.WAITING.encode() in screen


def test_a_limit_without_a_time_outlasts_the_attempts(stool_server, monkeypatch):
    monkeypatch.setattr(patience, "LONGEST_UNASKED_WAIT", 0.004)
    with Proxy(stool_server, fault=lambda n, _: 429 if n <= 20 else None):
        assert fetch().equals(stool_server.expected)


def test_waits_follow_the_header_or_else_double(monkeypatch):
    monkeypatch.setattr(patience, "SHORTEST_WAIT", 1)
    assert patience.wait_after("120", waited=0) == 120
    assert patience.wait_after("0", waited=0) == 1
    date = formatdate(time.time() + 90, usegmt=True)
    assert patience.wait_after(date, waited=0) == pytest.approx(90, abs=2)
    for header in (None, "soon"):
        waits = []
        for _ in range(8):
            waits.append(patience.wait_after(header, sum(waits)))
        assert waits == [1, 2, 4, 8, 16, 32, 60, 60]


def test_a_wait_of_an_hour_is_refused_at_once(stool_server):
    with Proxy(stool_server, fault=lambda *_: (429, {"Retry-After": "3600"})) as proxy:
        with pytest.raises(ServerError, match=r"limits requests.*3,600 s away.*again later"):
            fetch()
        assert len(proxy.requests) == 1


def test_an_interruption_ends_a_wait(stool_server):
    with Proxy(stool_server, fault=lambda *_: (429, {"Retry-After": "300"})) as proxy:
        with Client() as client:
            request = client.workers.submit(client.call, "PING")
            while not proxy.requests:
                time.sleep(0.01)
        assert isinstance(request.exception(timeout=5), ServerError)
    assert len(proxy.requests) == 1
