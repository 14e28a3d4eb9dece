import pytest

from q2_clawback.qiita import client
from tests.support.qiita_world import V4, as_frame, load_stool, random_table
from tests.support.redbiom_server import RedbiomServer


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)


@pytest.fixture
def short_timeouts(monkeypatch):
    monkeypatch.setattr(client, "TIMEOUTS", (0.1, 0.2, 0.4, 0.8, 2, 5, 5))


@pytest.fixture(scope="session")
def stool_server():
    """60 random samples, with redbiom's own table of them as `expected`. Do not change it."""
    with RedbiomServer() as server:
        table = random_table()
        load_stool(server, table)
        server.expected = as_frame(server.stock_table(V4, table.ids()))
        yield server
