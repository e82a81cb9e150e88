import os
import time

import pytest

from tests.gate.hooked import CONFIG, Hooked
from tests.gate.repositories import make
from tests.world import World


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "config.toml").write_text(CONFIG)
    return path


@pytest.fixture
def agent(tmp_path, config):
    """A conversation on SQLite. Its clock starts now, since the operator's commands use the real one."""
    world = World(tmp_path / "test.db")
    world.now = time.time()
    yield Hooked(world, config)
    world.service.close()


@pytest.fixture
def repo(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    return make(tmp_path / "shop")
