import pytest

from dialectic_mcp.hook import keeping
from dialectic_mcp.undo import copying
from tests.gate.conftest import agent, config, repo  # noqa: F401
from tests.undo.working import Session


@pytest.fixture(autouse=True)
def unhurried_copies(monkeypatch):
    monkeypatch.setattr(copying, "REQUEST_SECONDS", 600.0)
    monkeypatch.setattr(keeping, "ACTION_SECONDS", 600.0)


@pytest.fixture
def session(repo, tmp_path, monkeypatch):  # noqa: F811
    """A conversation in a scratch repository, in which the user's terminal is too."""
    monkeypatch.chdir(repo)
    with Session(tmp_path, repo) as made:
        yield made
