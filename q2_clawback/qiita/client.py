"""Redis commands over Webdis, with a limit on connections, time-outs and bounded retries."""

from __future__ import annotations

import hashlib
import json
import re
import secrets
import socket
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from itertools import islice
from queue import LifoQueue
from typing import Any, Callable, TypeVar
from urllib.parse import quote, urlsplit

import redbiom
import requests

from .. import __version__
from ..progress import Progress, silent
from . import patience

# The seconds of silence that end each attempt at a request.
TIMEOUTS: Sequence[float] = (5, 10, 15, 15, 15, 15, 15)
FIRST_PAUSE = 0.1
# A server that has never answered is more likely out of reach than busy.
ATTEMPTS_AT_FIRST_CONTACT = 3
# Webdis is silent until it has built a whole set or hash, which may have a million members.
BULK_PATIENCE = 4
LONGEST_URL = 29_000
# A batch this small is not what makes a request fail.
SMALLEST_BATCH = 8
# Statuses that a proxy gives to a request that is too long, or too slow to answer.
TOO_LARGE = {408, 413, 414, 431, 504}
# Statuses that a proxy gives to a command that it does not pass on, but also when it is in trouble.
REFUSALS = {400, 404, 405, 501, 502}
# Commands that we can do without.
OPTIONAL = {"LRANGE", "EXISTS"}
TRY_LATER = "Run the command again later: the samples that were saved are kept."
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

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class _RateLimited(Exception):
    """The server wants fewer requests. The argument is its Retry-After header, or None."""


class _TooLarge(Exception):
    """A smaller batch may succeed."""


class Client:
    """Talks to the server in REDBIOM_HOST. Any thread may call it, inside its `with` block."""

    def __init__(self, connections: int = 4, progress: Progress = silent) -> None:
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
        self._progress, self._reporting = progress, threading.Lock()
        self._gate = patience.Gate(self._closed, self.report)
        self._scripts: dict[str, str] = {}
        self._allowed: dict[str, bool] = {}
        self._longest_batch, self._longest_answered = LONGEST_URL, 0
        self._has_answered = self._has_hung_up = False
        self._text_is_safe: bool | None = None

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *error: object) -> None:
        with self._reporting:
            self._closed.set()
        self.workers.shutdown(wait=False, cancel_futures=True)
        for session in self._sessions:
            session.close()

    def report(self, step: str, done: int, total: int) -> None:
        """Pass on progress, from one thread at a time."""
        with self._reporting:
            if not self._closed.is_set():
                self._progress(step, done, total)

    def call(self, command: str, *arguments: object, bulk: bool = False) -> Any:
        """Redis's reply to one command."""
        return self._retry(command, partial(self._send, command, arguments), bulk=bulk)

    def call_in_batches(
        self, command: str, items: Sequence[object], head: Callable[[], Sequence[object]] = tuple
    ) -> Iterator[tuple[list[Any], Any]]:
        """The arguments and reply of each request: `head()`, then as many items as will pass.

        A batch that proves too long or too slow is halved, and later ones are kept as small.
        """
        start, longest = 0, self._longest_batch
        while True:
            batch = next(url_sized(islice(items, start, None), longest), [])
            arguments = [*head(), *batch]
            length = sum(map(_length, batch))
            try:
                send = partial(self._send, command, arguments)
                reply = self._retry(command, send, divisible=len(batch) > SMALLEST_BATCH)
            except _TooLarge:
                longest = length // 2
                # A size that has passed before failed by chance.
                self._longest_batch = max(longest, self._longest_answered)
                continue
            self._longest_answered = max(self._longest_answered, length)
            yield arguments, reply
            start += len(batch)
            if start == len(items):
                return

    def number_pairs(self, key: str) -> dict[int, int]:
        """A list of alternating indices and counts. As in redbiom, an index's last count wins.

        Plain text is a third smaller than JSON, but does not show when it is cut short. So it is
        asked for only where Webdis's checksums reach us.
        """
        items = self._retry("LRANGE", partial(self._send, "LRANGE", (key, 0, -1), as_text=True))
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

        return self._retry("EVALSHA", attempt)

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], step: str = ""
    ) -> list[Result]:
        """Apply a function that makes requests to each item, over all the connections."""
        results = []
        for result in self.workers.map(function, items):
            results.append(result)
            if step:
                self.report(step, len(results), len(items))
        return results

    def _retry(
        self,
        command: str,
        attempt: Callable[[float], Any],
        bulk: bool = False,
        divisible: bool = False,
    ) -> Any:
        if self._allowed.get(command) is False:
            raise self._forbidden(command)
        for attempts, timeout in enumerate(TIMEOUTS, start=1):
            try:
                reply = self._patiently(attempt, timeout * (BULK_PATIENCE if bulk else 1))
            except _FailedAttempt as failure:
                cause, status = str(failure), failure.status
            else:
                self._allowed.setdefault(command, True)
                return reply
            if divisible and status in TOO_LARGE:
                raise _TooLarge
            refused = command in OPTIONAL and status in REFUSALS
            has_worked = self._allowed.get(command) if refused else self._has_answered
            limit = len(TIMEOUTS) if has_worked else ATTEMPTS_AT_FIRST_CONTACT
            if attempts >= limit or self._closed.wait(FIRST_PAUSE * 2 ** (attempts - 1)):
                break
        if refused:
            self._allowed[command] = False
            raise self._forbidden(command)
        advice = (
            TRY_LATER
            if self._has_answered
            else "Check your network: clusters and firewalls often block this port."
        )
        raise ServerError(
            f"Gave up on the redbiom server at {self.address} after {attempts} attempts: {cause}. "
            f"{advice} To use another server, set REDBIOM_HOST."
        )

    def _patiently(self, attempt: Callable[[float], Any], timeout: float) -> Any:
        """Being told to wait is no failure, and uses up no attempt."""
        waited = 0.0
        while True:
            try:
                return attempt(timeout)
            except _RateLimited as limited:
                seconds = patience.wait_after(limited.args[0], waited)
            if waited + seconds > patience.MOST_WAITING:
                raise ServerError(
                    f"The redbiom server at {self.address} limits requests. After {waited:,.0f} s "
                    f"of waiting, the next try would be {seconds:,.0f} s away. {TRY_LATER} Fewer "
                    "connections may help."
                )
            self._gate.shut_for(seconds)
            waited += seconds

    def _send(
        self, command: str, arguments: Iterable[object], timeout: float, as_text: bool = False
    ) -> Any:
        with self._connection() as session:
            self._gate.wait()
            if self._closed.is_set():
                raise ServerError("The request was cancelled.")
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
                timed_out = HTTPStatus.REQUEST_TIMEOUT if _is_timeout(error) else None
                raise _FailedAttempt(_describe(error, timeout), timed_out) from error
            self._has_answered = True
            self._check_status(command, response)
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

    def _check_status(self, command: str, response: requests.Response) -> None:
        status, retry_after = response.status_code, response.headers.get("Retry-After")
        if status == 429 or (status == 503 and retry_after):
            raise _RateLimited(retry_after)
        if status == 403:
            raise self._forbidden(command)
        if status != 200:
            # A proxy that gave up on Webdis has hung up on it for us.
            self._has_hung_up |= status == 504
            raise _FailedAttempt(f"it answered {command} with HTTP {status}", status)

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


def url_sized(arguments: Iterable[Item], longest: int = LONGEST_URL) -> Iterator[list[Item]]:
    """Split arguments into groups that take at most `longest` bytes of a request."""
    group: list[Item] = []
    size = 0
    for argument in arguments:
        if group and size + _length(argument) > longest:
            yield group
            group, size = [], 0
        group.append(argument)
        size += _length(argument)
    if group:
        yield group


def _length(argument: object) -> int:
    return len(_encoded(argument)) + 1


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


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error


def _is_timeout(error: requests.RequestException) -> bool:
    """requests calls a time-out in mid-reply a ConnectionError."""
    return isinstance(error, requests.Timeout) or isinstance(_first_cause(error), socket.timeout)


def _describe(error: requests.RequestException, timeout: float) -> str:
    if _is_timeout(error):
        return f"it timed out after {timeout:g} s of silence"
    return f"the connection failed ({_first_cause(error)})"
