import pytest

from tests.gate.conftest import agent, config, repo  # noqa: F401
from tests.undo.working import Session


@pytest.fixture
def session(repo, tmp_path, monkeypatch):  # noqa: F811
    """A conversation in a scratch repository, in which the user's terminal is too."""
    monkeypatch.chdir(repo)
    with Session(tmp_path, repo) as made:
        yield made
