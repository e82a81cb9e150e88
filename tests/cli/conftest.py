import pytest

from tests.cli.console import Operator
from tests.world import World


@pytest.fixture
def operator(world, capsys, monkeypatch):
    """The command line on each kind of database."""
    monkeypatch.delenv("COLUMNS", raising=False)
    return Operator(world, capsys, monkeypatch)


@pytest.fixture
def local(tmp_path, capsys, monkeypatch):
    """The command line on SQLite alone, for what does not depend on the database."""
    monkeypatch.delenv("COLUMNS", raising=False)
    world = World(tmp_path / "local.db")
    yield Operator(world, capsys, monkeypatch)
    world.service.close()
