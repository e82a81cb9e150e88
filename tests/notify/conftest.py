import pytest

from tests.console.databases import db  # noqa: F401
from tests.notify.desks import Announcer, Desk, Webhook


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def webhook(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Webhook() as service:
        yield service
        service.shutdown()


@pytest.fixture
def world(make_world, desk):
    return make_world(notify={"command": desk.command})


@pytest.fixture
def announce(world):
    return Announcer(world)
