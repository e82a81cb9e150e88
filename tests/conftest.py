import os
import signal
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

from dialectic_mcp.store.database import Database
from tests import needs_posix, postgres
from tests.world import World

# By default Hypothesis fails a test whose examples are slow to make or to run, as they are on a busy machine.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")

# A shell's background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        if os.name == "nt" and (why := needs_posix.why(item.nodeid)):
            item.add_marker(pytest.mark.skip(reason=f"needs POSIX: {why}"))


def pytest_terminal_summary(terminalreporter):
    """Say what was skipped in one line for each reason. Pytest's own summary has one for each test."""
    reports = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in reports)
    if reasons:
        terminalreporter.section("skipped (-rs lists each test)")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:5}  {reason}")


@pytest.fixture(autouse=True, scope="session")
def scratch_folders(tmp_path_factory):
    """A fixture that several tests share is made before any of them has its `scratch_home`."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        yield


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the settings and data of whoever runs it."""
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))
    monkeypatch.setenv("HOME", str(home))
    if os.name == "nt":
        monkeypatch.setenv("USERPROFILE", str(home))
        for name, folder in (("APPDATA", "Roaming"), ("LOCALAPPDATA", "Local")):
            for variable in (name, f"WIN_PD_OVERRIDE_{name.replace('LOCAL', 'LOCAL_')}"):
                monkeypatch.setenv(variable, str(home / "AppData" / folder))
    for name in list(os.environ):
        if name.startswith(("DIALECTIC_", "CLAUDE")) and not name.startswith("DIALECTIC_TEST_"):
            monkeypatch.delenv(name)
    return home


@pytest.fixture(autouse=True)
def every_change_is_logged(monkeypatch):
    """A use case that changes a thing and logs no event for it fails, in any test that runs it in process."""
    run = Database.run

    def checked_run(database, job, *, write):
        def checked(tx):
            result = job(tx)
            assert not tx.unlogged(), f"changed, but not logged: {tx.unlogged()}"
            return result

        return run(database, checked, write=write)

    monkeypatch.setattr(Database, "run", checked_run)


@pytest.fixture(autouse=True)
def unhurried_hook(monkeypatch):
    """A busy machine is no outage. A test of one of these limits sets it itself."""
    for limit in (
        "local.EVENT_SECONDS",
        "local.DATABASE_SECONDS",
        "local.PATIENCE",
        "keeping.ACTION_SECONDS",
        "remote.asking.EVENT_SECONDS",
    ):
        monkeypatch.setattr(f"dialectic_mcp.hook.{limit}", 600.0)
    monkeypatch.setattr("dialectic_mcp.undo.copying.REQUEST_SECONDS", 600.0)
    monkeypatch.setattr("dialectic_mcp.worktree.git.PATIENCE", 60)


@pytest.fixture
def postgres_url():
    """An empty PostgreSQL database."""
    with postgres.empty_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """An empty database of each kind, as `--db` takes it."""
    return str(tmp_path / "test.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def make_world(db):
    """Takes the tables of a config file: `make_world(review={"rounds": 1})`."""
    made = []

    def make(**tables):
        made.append(World(db, **tables))
        return made[-1]

    yield make
    for world in made:
        world.service.close()


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def anyio_backend():
    return "asyncio"
