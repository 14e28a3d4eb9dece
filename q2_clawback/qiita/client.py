"""Redis commands over Webdis, with a limit on connections, time-outs and bounded retries."""

from __future__ import annotations

import hashlib
import json
import re
import secrets
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import LifoQueue
from typing import Any, Callable, TypeVar
from urllib.parse import quote, urlsplit

import redbiom
import requests

from .. import __version__
from ..progress import Progress, silent

# The seconds of silence that end each attempt at a request.
TIMEOUTS: Sequence[float] = (5, 10, 15, 15, 15, 15, 15)
FIRST_PAUSE = 0.1
# A server that has never answered is more likely out of reach than busy.
ATTEMPTS_AT_FIRST_CONTACT = 3
# Webdis is silent until it has built a whole set or hash, which may have a million members.
BULK_PATIENCE = 4
LONGEST_URL = 29_000
NUMBER_PAIRS = re.compile(rb"(?:\d+,\d+(?:,\d+,\d+)*)?")
JSONP = re.compile(rb"(\w+)\((.*)\);\s*", re.DOTALL)

Item = TypeVar("Item")
Result = TypeVar("Result")


class ServerError(ConnectionError):
    """The server cannot be reached, or does not give what it should."""


class Forbidden(ServerError):
    """The server does not allow a command."""


class _FailedAttempt(Exception):
    """A fault that another attempt may not meet."""


class Client:
    """Talks to the server in REDBIOM_HOST. Any thread may call it, inside its `with` block."""

    def __init__(self, connections: int = 4) -> None:
        if connections < 1:
            raise ValueError(f"connections must be at least 1, not {connections}.")
        self.url, self.address = _configured_host()
        self.workers = ThreadPoolExecutor(connections)
        self._sessions = [requests.Session() for _ in range(connections)]
        self._idle: LifoQueue[requests.Session] = LifoQueue()
        for session in self._sessions:
            session.headers = {"User-Agent": f"q2-clawback/{__version__}"}
            self._idle.put(session)
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._scripts: dict[str, str] = {}
        self._has_answered = self._has_hung_up = False
        self._text_is_safe: bool | None = None

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self.workers.shutdown(wait=False, cancel_futures=True)
        for session in self._sessions:
            session.close()

    def call(self, command: str, *arguments: object, bulk: bool = False) -> Any:
        """Redis's reply to one command."""
        return self._retry(lambda timeout: self._send(command, arguments, timeout), bulk)

    def number_pairs(self, key: str) -> dict[int, int]:
        """A list of alternating indices and counts. As in redbiom, an index's last count wins.

        Plain text is a third smaller than JSON, but does not show when it is cut short. So it is
        asked for only where Webdis's checksums reach us.
        """
        items = self._retry(
            lambda timeout: self._send("LRANGE", (key, 0, -1), timeout, as_text=True), bulk=False
        )
        return dict(zip(map(int, items[::2]), map(int, items[1::2])))

    def run_script(self, name: str, *arguments: object) -> Any:
        """The result of one of the Lua scripts that redbiom keeps on the server."""

        def attempt(timeout: float) -> Any:
            # Only a digest that worked is kept, as NOSCRIPT may mean that the script was replaced.
            digest = self._scripts.get(name) or self._send("HGET", ("state:scripts", name), timeout)
            if digest is None:
                raise _FailedAttempt(f"it has no script {name!r}")
            try:
                reply = self._send("EVALSHA", (digest, 0, *arguments), timeout)
            except _FailedAttempt:
                self._scripts.pop(name, None)
                raise
            self._scripts[name] = digest
            return json.loads(reply)

        return self._retry(attempt, bulk=False)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        step: str = "",
        progress: Progress = silent,
    ) -> list[Result]:
        """Apply a function that makes requests to each item, over all the connections."""
        results = []
        for result in self.workers.map(function, items):
            results.append(result)
            progress(step, len(results), len(items))
        return results

    def _retry(self, attempt: Callable[[float], Any], bulk: bool) -> Any:
        for attempts, timeout in enumerate(TIMEOUTS, start=1):
            try:
                return attempt(timeout * (BULK_PATIENCE if bulk else 1))
            except _FailedAttempt as failure:
                cause = str(failure)
            limit = len(TIMEOUTS) if self._has_answered else ATTEMPTS_AT_FIRST_CONTACT
            if attempts >= limit or self._closed.wait(FIRST_PAUSE * 2 ** (attempts - 1)):
                break
        advice = (
            "Run the command again later: samples that were saved are not downloaded again."
            if self._has_answered
            else "Check your network: clusters and firewalls often block this port."
        )
        raise ServerError(
            f"Gave up on the redbiom server at {self.address} after {attempts} attempts: {cause}. "
            f"{advice} To use another server, set REDBIOM_HOST."
        )

    def _send(
        self, command: str, arguments: Iterable[object], timeout: float, as_text: bool = False
    ) -> Any:
        with self._connection() as session:
            # Webdis 0.1.9 writes a late reply to whichever connection has replaced the one that
            # asked. Once we have hung up on it, each reply must echo a token of its request.
            token = f"r{secrets.token_hex(4)}" if self._has_hung_up else None
            as_text = as_text and bool(self._text_is_safe) and not token
            suffix = ".txt?sep=," if as_text else ".json"
            path = "/".join([command, *map(_encoded, arguments)]) + suffix
            options: dict[str, Any] = {"params": {"jsonp": token}, "timeout": timeout}
            try:
                if command == "EVALSHA":
                    response = session.post(self.url, data=path, **options)
                else:
                    response = session.get(f"{self.url}/{path}", **options)
            except requests.RequestException as error:
                self._has_hung_up = True
                raise _FailedAttempt(_describe(error, timeout)) from error
            self._has_answered = True
            if response.status_code == 403:
                raise self._forbidden(command)
            if response.status_code != 200:
                raise _FailedAttempt(f"it answered {command} with HTTP {response.status_code}")
            if self._text_is_safe is None:
                self._text_is_safe = _matches_checksum(response)
            return (
                self._read_text(response) if as_text else self._read_json(command, response, token)
            )

    @contextmanager
    def _connection(self) -> Iterator[requests.Session]:
        # Queueing at a lock keeps a busy thread from taking back the session that it just freed.
        with self._turn:
            session = self._idle.get()
        try:
            yield session
        except Exception:
            session.close()
            raise
        finally:
            self._idle.put(session)

    def _forbidden(self, command: str) -> Forbidden:
        return Forbidden(
            f"The redbiom server at {self.address} forbids the command {command}. Check "
            "REDBIOM_HOST, and whether a proxy blocks this port."
        )

    def _read_text(self, response: requests.Response) -> list[bytes]:
        if not (_matches_checksum(response) and NUMBER_PAIRS.fullmatch(response.content)):
            self._text_is_safe = False
            raise _FailedAttempt("its reply was cut short or not a list of counts")
        return response.content.split(b",") if response.content else []

    def _read_json(self, command: str, response: requests.Response, token: str | None) -> Any:
        body = response.content
        if wrapped := JSONP.fullmatch(body):
            if wrapped[1].decode() != token:
                raise _FailedAttempt("it sent the reply to another request")
            body = wrapped[2]
        try:
            reply = json.loads(body)[command]
        except (ValueError, KeyError, TypeError) as error:
            raise _FailedAttempt(
                f"its reply to {command} was cut short or not redbiom's"
            ) from error
        if isinstance(reply, list) and reply and reply[0] is False:
            if reply[1].startswith(("NOPERM", "ERR unknown command")):
                raise self._forbidden(command)
            raise _FailedAttempt(f"it answered {command} with {reply[1]!r}")
        if token and not wrapped:
            raise _FailedAttempt("it sent the reply to another request")
        return reply


def url_sized(arguments: Iterable[Item], spare: int = 0) -> Iterator[list[Item]]:
    """Split arguments into groups that fit one request, with `spare` bytes left for others."""
    group: list[Item] = []
    size = spare
    for argument in arguments:
        length = len(_encoded(argument)) + 1
        if group and size + length > LONGEST_URL:
            yield group
            group, size = [], spare
        group.append(argument)
        size += length
    if group:
        yield group


def _matches_checksum(response: requests.Response) -> bool:
    """Webdis's ETag is the MD5 digest of the reply."""
    digest = hashlib.md5(response.content, usedforsecurity=False).hexdigest()
    return response.headers.get("ETag") == f'"{digest}"'


def _encoded(argument: object) -> str:
    return str(argument) if isinstance(argument, int) else quote(str(argument), safe=":")


def _configured_host() -> tuple[str, str]:
    """The server's URL, and its host and port for messages."""
    setting = redbiom.get_config()["hostname"]
    url = setting.strip().rstrip("/")
    url = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        port = None
    if not port or not parts.hostname or parts.scheme not in ("http", "https"):
        raise ValueError(
            f"REDBIOM_HOST is {setting!r}, which is not an address like http://host:7329. "
            "Correct it, or unset it to use Qiita."
        )
    return url, f"{parts.hostname}:{port}"


def _describe(error: requests.RequestException, timeout: float) -> str:
    if isinstance(error, requests.Timeout):
        return f"it timed out after {timeout:g} s of silence"
    cause: BaseException = error
    while cause.__context__:
        cause = cause.__context__
    return f"the connection failed ({cause})"
