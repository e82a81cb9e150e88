import pytest

from tests.world import World


@pytest.fixture
def small(tmp_path):
    """A world on SQLite alone."""
    world = World(tmp_path / "test.db")
    with world.service:
        yield world
