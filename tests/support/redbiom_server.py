"""A real redbiom server on loopback: Redis behind Webdis."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import redbiom.admin
import redbiom.fetch
import requests

EXAMPLE_CONTEXT = "Deblur_2021.09-Illumina-16S-V4-100nt-50b3a2"
START_SECONDS = 30


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for held in sockets:
            held.bind(("127.0.0.1", 0))
        return [held.getsockname()[1] for held in sockets]


class RedbiomServer:
    """Runs inside a `with` block. Webdis answers the `forbidden` commands with 403."""

    def __init__(self, forbidden=()):
        self.forbidden = list(forbidden)

    def __enter__(self):
        missing = [
            name for name in ("redis-server", "redis-cli", "webdis") if not shutil.which(name)
        ]
        if missing:
            raise RuntimeError(f"Missing {', '.join(missing)}: apt-get install redis-server webdis")
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self._redis_port, http_port = free_ports(2)
            self.url = f"http://127.0.0.1:{http_port}"
            settings = {
                "redis_host": "127.0.0.1",
                "redis_port": self._redis_port,
                "http_host": "127.0.0.1",
                "http_port": http_port,
                "threads": 1,
                "daemonize": False,
                "logfile": str(folder / "webdis.log"),
                "verbosity": 0,
                "acl": [{"disabled": self.forbidden}],
            }
            (folder / "webdis.json").write_text(json.dumps(settings))
            redis = ["--bind", "127.0.0.1", "--port", str(self._redis_port), "--save", ""]
            _start(stack, ["redis-server", *redis], folder, self._redis_listens)
            _start(stack, ["webdis", "webdis.json"], folder, self._webdis_answers)
            self._stop = stack.pop_all().close
        return self

    def __exit__(self, *error):
        self._stop()

    def _redis_listens(self):
        with socket.create_connection(("127.0.0.1", self._redis_port)):
            return True

    def _webdis_answers(self):
        return requests.get(f"{self.url}/PING", timeout=5).ok

    def as_host(self):
        """Points REDBIOM_HOST here for the length of a `with` block."""
        return patch.dict(os.environ, REDBIOM_HOST=self.url)

    def load(self, context, table, metadata=None, tag="1"):
        """Load one preparation with redbiom. `metadata` is a DataFrame indexed by sample id."""
        with self.as_host():
            redbiom.admin.create_context(context, "Samples for testing")
            redbiom.admin.ScriptManager.load_scripts(read_only=False)
            if metadata is not None:
                redbiom.admin.load_sample_metadata(metadata.rename_axis("#SampleID").reset_index())
            redbiom.admin.load_sample_data(table, context, tag=tag)

    def stock_table(self, context, samples):
        """What redbiom's own client fetches."""
        with self.as_host():
            return redbiom.fetch.data_from_samples(context, samples, skip_taxonomy=True)[0]

    def redis(self, *commands):
        """Send commands, each a sequence of words, straight to Redis."""
        self._pipe(commands)

    def write_metadata(self, key, values):
        """Store a mapping of id to value as redbiom would, if it could load any id and key."""
        self.redis(
            ["HSET", f"metadata:category:{key}", *chain.from_iterable(values.items())],
            ["SADD", "metadata:categories-represented", key],
            ["SADD", "metadata:samples-represented", *values.keys()],
        )

    def write_context(self, context, features, preparations):
        """Store what a fetch reads, for ids that redbiom cannot load and sizes that take it hours.

        `preparations` yields the `<tag>_<sample>`, feature indices and counts of each.
        """

        def commands():
            yield "HSET", "state:contexts", context, "Samples for testing"
            for index, name in enumerate(features):
                yield "HSET", f"{context}:feature-index-inverted", index, name
            for name, indices, counts in preparations:
                if len(indices):
                    pairs = np.column_stack([indices, counts]).ravel().tolist()
                    yield "RPUSH", f"{context}:sample:{name}", *pairs
                yield "SADD", f"{context}:samples-represented", name

        self._pipe(commands())
        with self.as_host():
            redbiom.admin.ScriptManager.load_scripts()

    def _pipe(self, commands):
        with tempfile.TemporaryFile() as stream:
            for command in commands:
                words = [str(word).encode() for word in command]
                stream.write(b"*%d\r\n" % len(words))
                stream.writelines(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)
            stream.seek(0)
            client = ["redis-cli", "-h", "127.0.0.1", "-p", str(self._redis_port), "--pipe"]
            subprocess.run(client, stdin=stream, capture_output=True, check=True)


def _start(stack, command, folder, is_ready):
    log = folder / f"{command[0]}.out"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    stack.callback(process.wait)
    stack.callback(process.kill)
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if is_ready():
                return
        time.sleep(0.01)
    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")


@pytest.fixture(scope="session")
def example_server():
    """The usage examples' samples, with their habitat as `sample_type`. Do not change it."""
    from q2_clawback.plugin import example_data

    with RedbiomServer() as server:
        metadata = example_data.sample_habitats().to_frame("sample_type")
        server.load(EXAMPLE_CONTEXT, example_data.sample_table(), metadata)
        yield server


@pytest.fixture
def example_host(example_server):
    """The example server, as REDBIOM_HOST."""
    with example_server.as_host():
        yield example_server


@pytest.fixture
def empty_host():
    """A server of the test's own, as REDBIOM_HOST."""
    with RedbiomServer() as server, server.as_host():
        yield server
