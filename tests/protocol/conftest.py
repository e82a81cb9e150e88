import pytest

from dialectic_mcp.service.agents import tokens
from tests.http.replicas import replica
from tests.world import World


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    with World(tmp_path_factory.mktemp("protocol") / "test.db").service as opened:
        yield opened


@pytest.fixture(scope="package")
def server(service):
    with replica(service.settings.db.target) as started:
        yield started


@pytest.fixture(scope="package")
def issue(service):
    return lambda name: service.write(tokens.add, name)
