import pytest

from tests.hosts.conversation import Conversation


@pytest.fixture
def make_talk(tmp_path):
    """Takes the tables of a config file: `make_talk(hook={"claims": False})`."""
    made = []

    def make(**tables):
        made.append(Conversation.start(tmp_path, **tables))
        return made[-1]

    yield make
    for talk in made:
        talk.world.service.close()


@pytest.fixture
def talk(make_talk):
    return make_talk()
