import pytest

from tests.reviewers import models
from tests.world import World


@pytest.fixture
def endpoint():
    with models.serving() as server:
        yield server


@pytest.fixture
def world_with(tmp_path):
    """A world on SQLite alone, for what does not depend on the database. Takes the [reviewer] table."""
    made = []

    def make(reviewer, **more):
        made.append(World(tmp_path / "test.db", reviewer=reviewer | more))
        return made[-1]

    yield make
    for world in made:
        world.service.close()
