"""One real server for all these tests. Each test has a token's agent of its own."""

import itertools
from dataclasses import dataclass

import pytest

from dialectic_mcp.hook.remote import asking
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import load_settings
from tests.http.replicas import replica
from tests.remote.machines import Conversation, tapped

CONFIG = '[gate]\nhigh_stakes = ["shipit *"]\n[review]\npeer_wait = 0\n'
_numbers = itertools.count(1)


@dataclass
class Server:
    url: str
    service: Service

    def token(self):
        """A new agent's name and token."""
        name = f"builder{next(_numbers)}"
        return name, self.operator(tokens.add, name)

    def operator(self, use_case, *args, **kwargs):
        return self.service.write(use_case, *args, **kwargs)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    db, config = str(folder / "server.db"), folder / "config.toml"
    config.write_text(CONFIG)
    with replica(db, "--config", config) as started, Service(load_settings(db, config=config)) as service:
        yield Server(started.url, service)


@pytest.fixture
def tap(server):
    with tapped(server.url) as tap:
        yield tap


@pytest.fixture
def chat(server, tap, tmp_path, monkeypatch):
    """A conversation that reaches the server through `tap`. `root` is the name of its token's agent."""
    # A busy machine is no outage.
    monkeypatch.setattr(asking, "PATIENCE", 30.0)
    (folder := tmp_path / "project").mkdir()
    name, token = server.token()
    chat = Conversation(tap.url, token, folder)
    chat.root = name
    return chat
