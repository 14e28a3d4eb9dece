"""A loopback proxy in front of a test server, which counts, delays and breaks requests."""

import http.client
import json
import os
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import unquote, urlsplit


def sample_in(words):
    """The preparation whose counts a request asks for, if it does."""
    if words[0] == "EVALSHA":
        return words[-1]
    return words[1].partition(":sample:")[2] if words[0] == "LRANGE" else ""


class Proxy:
    """Is REDBIOM_HOST inside a `with` block.

    `fault` is called with each request's number and words. It returns None to pass the request
    on, an HTTP status (alone, or with a dictionary of headers), a Redis error such as
    "NOSCRIPT ...", "drop", "stall", "cut", or one of two faults that HTTP cannot see: "shorten" and
    "strip headers".
    """

    def __init__(self, server, delay=0.0, fault=None):
        self.upstream = urlsplit(server.url)
        self.delay, self.fault = delay, fault
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.reset()

    def reset(self):
        self.requests = []
        self.bytes_up = self.bytes_down = self.busy = self.most_busy = 0

    @property
    def samples(self):
        return [name for name in map(sample_in, self.requests) if name]

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self._environment = patch.dict(os.environ, REDBIOM_HOST=self.url)
        self._environment.start()
        return self

    def __exit__(self, *error):
        self._environment.stop()
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        address = self.server.proxy.upstream
        self.upstream = http.client.HTTPConnection(address.hostname, address.port, timeout=60)
        with closing(self.upstream), suppress(ConnectionError):
            super().handle()

    def relay(self):
        proxy = self.server.proxy
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        command = body.decode() or urlsplit(self.path).path[1:]
        words = [unquote(word) for word in command.rpartition(".")[0].split("/")]
        with proxy.lock:
            proxy.requests.append(words)
            proxy.bytes_up += len(self.raw_requestline) + len(self.headers.as_bytes()) + len(body)
            fault = proxy.fault and proxy.fault(len(proxy.requests), words)
            proxy.busy += 1
            proxy.most_busy = max(proxy.most_busy, proxy.busy)
        time.sleep(proxy.delay)
        reply = self.reply(fault, words, body)
        with proxy.lock:
            proxy.busy -= 1
            proxy.bytes_down += len(reply)
        self.wfile.write(reply)
        if fault == "stall":
            proxy.closing.wait()
        self.close_connection = fault in ("cut", "drop", "stall")

    do_GET = do_POST = relay

    def reply(self, fault, words, body):
        if fault in ("drop", "stall"):
            return b""
        if isinstance(fault, int):
            return _response(fault, b"")
        if isinstance(fault, tuple):
            return _response(fault[0], b"", fault[1])
        if fault not in (None, "cut", "shorten", "strip headers"):
            return _response(200, json.dumps({words[0]: [False, fault]}).encode())
        self.upstream.request(self.command, self.path, body or None)
        answer = self.upstream.getresponse()
        content = answer.read()
        if answer.status != 200:
            self.upstream.close()
        if fault == "shorten":
            content = content[:-1]
        whole = _response(
            answer.status, content, () if fault == "strip headers" else answer.getheaders()
        )
        return whole[: -len(content) // 2] if fault == "cut" else whole


def _response(status, content, headers=()):
    fields = {**dict(headers), "Content-Length": len(content)}
    lines = [f"HTTP/1.1 {status} {http.HTTPStatus(status).phrase}"]
    lines += [f"{name}: {value}" for name, value in fields.items()]
    return "\r\n".join([*lines, "", ""]).encode() + content
