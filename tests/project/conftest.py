import time

import pytest

from tests.gate.conftest import repo  # noqa: F401
from tests.gate.hooked import Hooked
from tests.project.team import RULES
from tests.world import World


@pytest.fixture
def agent(tmp_path, repo, monkeypatch):  # noqa: F811
    """A conversation in a repository that has rules. The user's commands run there too."""
    (repo / ".dialectic.toml").write_text(RULES)
    (config := tmp_path / "config.toml").write_text("")
    monkeypatch.chdir(repo)
    world = World(tmp_path / "test.db")
    world.now = time.time()
    yield Hooked(world, config, folder=repo)
    world.service.close()
