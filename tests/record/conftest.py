from contextlib import closing

import pytest

from tests.record.story import exported, tell
from tests.world import World


@pytest.fixture(scope="session")
def lines(tmp_path_factory):
    """The export of the story."""
    world = World(tmp_path_factory.mktemp("story") / "story.db")
    with closing(world.service):
        tell(world)
    return tuple(exported(world.db))
