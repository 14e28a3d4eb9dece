import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from q2_clawback.profiles import hmp


@pytest.fixture
def answers(made_up_hmp, monkeypatch):
    """What a loopback server will say to each request, in turn. The cache starts empty."""
    table, queue = made_up_hmp.read_bytes(), []
    made_up_hmp.unlink()
    made_up_hmp.parent.rmdir()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = queue.pop(0)
            body = {"whole": table, "cut": table[:50]}.get(answer, b"<html>")
            self.send_response(503 if answer == "busy" else 200)
            self.send_header("Content-Length", len(table if answer == "cut" else body))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(hmp, "URL", f"http://127.0.0.1:{server.server_port}/HMP.species.txt")
        monkeypatch.setattr(hmp, "SECONDS_BEFORE_TRIES", (0, 0, 0))
        yield queue
        server.shutdown()


def test_downloads_once_through_failures(answers):
    answers += ["busy", "cut", "whole", "busy"]
    assert hmp.profiles_of("Gut").samples.tolist() == ["gut1", "gut2"]
    assert hmp.profiles_of("Airway").samples.tolist() == ["nose"]
    assert answers == ["busy"]
    assert list(hmp.cached_path().parent.iterdir()) == [hmp.cached_path()]


def test_a_damaged_copy_is_replaced(answers):
    hmp.cached_path().parent.mkdir()
    hmp.cached_path().write_text("damaged")
    answers += ["whole"]
    assert hmp.profiles_of("Skin").samples.tolist() == ["skin"]


@pytest.mark.parametrize(("answer", "cause"), [("busy", "HTTP 503"), ("portal", "another file")])
def test_failure_names_the_file_and_where_to_put_it(answers, answer, cause):
    answers += [answer] * 3
    with pytest.raises(ValueError, match=cause) as error:
        hmp.profiles_of("Gut")
    assert all(str(fact) in str(error.value) for fact in (hmp.URL, hmp.SHA256, hmp.cached_path()))
    assert not hmp.cached_path().exists()


def test_a_cache_that_cannot_be_written_is_explained(answers):
    hmp.cached_path().parent.write_text("a file in the folder's place")
    answers += ["whole"]
    with pytest.raises(ValueError, match="Set CLAWBACK_CACHE_DIR"):
        hmp.profiles_of("Gut")
