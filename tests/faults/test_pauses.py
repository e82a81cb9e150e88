"""A pause holds, and other work goes on, while the database can be read but not written. No command here is run."""

import itertools
import json
import os
import shutil
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import anyio
import anyio.to_thread
import psycopg
import pytest

from dialectic_mcp.hook import handover, local, stalls
from dialectic_mcp.hook.listener import listening
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hook.remote import asking, wire
from dialectic_mcp.install import doctor_checks
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.settings import Settings
from tests.clients import UNHURRIED
from tests.faults.servers import BOUND_BY_MODES, Refused, Server
from tests.faults.test_files import small_disk  # noqa: F401
from tests.hosts import test_other_hosts as hosts
from tests.hosts.test_hook_events import before, denial, failure
from tests.http.replicas import bearer, in_process, replica, status
from tests.record.story import verified
from tests.remote.machines import Conversation, answer_in_process
from tests.world import World

PUSH = "git push --force origin main"
PAUSED = "Dialectic has paused your work. Stuck"
_attempts = itertools.count()


def hook(db, event, *flags, by=local.answer_here):
    options = read_options(["--db", str(db), *flags], os.environ)
    return json.loads(by(options, f"attempt {next(_attempts)}", json.dumps(event).encode()) or "{}")


def hook_process(db, event, under=()):
    command = [*under, *UNHURRIED, "hook", "--db", str(db)]
    return json.loads(subprocess.check_output(command, input=json.dumps(event).encode(), timeout=120))


def get_stuck(db, **who):
    assert "paused" in str([hook(db, failure("make migrate", **who)) for _ in range(3)][-1])


def goes_ahead(said):
    return list(said) == ["systemMessage"] and "goes ahead" in said["systemMessage"]


@contextmanager
def locked(db):
    """Another program has SQLite's write lock, or the row of every agent on PostgreSQL."""
    path = locate(str(db)).path
    with (
        pytest.MonkeyPatch.context() as patch,
        closing(sqlite3.connect(path) if path else psycopg.connect(db)) as other,
    ):
        patch.setattr(local, "PATIENCE", 0.1)
        other.execute("BEGIN IMMEDIATE" if path else "SELECT 1 FROM agents FOR UPDATE")
        yield


def read_only(url):
    return f"{url}%20-cdefault_transaction_read_only%3Don"


def assert_pause_holds(send):
    """Conversation s1 is paused. The others are new, so each of their events has something to write."""
    for who in ({}, {"agent_id": "newcomer"}):
        reason = denial(send(before("node job.js", **who)))
        assert reason.startswith("Dialectic has paused your work.") and "Stuck" in reason
    assert goes_ahead(send(before("node job.js", session_id="other", agent_id="newcomer")))


@pytest.mark.parametrize("with_server", [False, True], ids=["alone", "server"])
def test_a_lock(db, with_server, monkeypatch):
    get_stuck(db)
    hook(db, before("node job.js", session_id="other"))
    monkeypatch.setattr(handover, "GREETING_SECONDS", 600)
    monkeypatch.setattr(handover, "ANSWER_SECONDS", 600)
    by = handover.ask if with_server else local.answer_here
    with listening(locate(db)):
        with locked(db):
            assert_pause_holds(lambda event: hook(db, event, by=by))
            assert goes_ahead(hook(db, before(tool="Read", agent_id="reader"), by=by))
            assert "operator's" in denial(hook(db, before("dialectic resume me"), by=by))
        assert PAUSED in denial(hook(db, before("node job.js"), by=by))
    assert verified(db).problems == []


@pytest.mark.parametrize("kind", [hosts.Codex, hosts.Gemini, hosts.Copilot, hosts.Cursor])
def test_every_host_is_told(kind, tmp_path):
    chat = kind(tmp_path)
    with closing(chat.world.service):
        for _ in range(3):
            hook(chat.world.db, chat.ran("./sync", "no route", 3), *chat.flags)
        with locked(chat.world.db):
            said = json.dumps(hook(chat.world.db, chat.event("before", **chat.call("touch x")), *chat.flags))
    assert '"deny"' in said and PAUSED in said


def test_a_read_only_postgres(postgres_url):
    get_stuck(postgres_url)
    assert_pause_holds(lambda event: hook(read_only(postgres_url), event))
    check = doctor_checks.database(Settings(db=locate(read_only(postgres_url))))
    assert check.status == "fail" and "is read-only" in check.detail
    told = r"is read-only.*You are still paused\. Stuck"
    with Server(read_only(postgres_url), "claude-code-s1") as server, pytest.raises(Refused, match=told):
        server.step()


@pytest.mark.parametrize("modes", [(0o444, 0o755), (0o644, 0o555)], ids=["file", "folder"])
def test_a_read_only_file(tmp_path, modes):
    get_stuck(db := tmp_path / "data" / "live.db")
    db.chmod(modes[0])
    db.parent.chmod(modes[1])
    assert PAUSED in denial(hook_process(db, before("node job.js"), BOUND_BY_MODES))
    assert list(db.parent.iterdir()) == [db]


def copy_with_log(folder, tmp_path):
    """What a killed server leaves: the pause is only in the log."""
    names = ("live.db", "live.db-wal")
    with Service(Settings(db=locate(str(folder / "live.db")))):
        get_stuck(folder / "live.db")
        for name in names:
            shutil.copy(folder / name, tmp_path)
    for name in names:
        shutil.copy(tmp_path / name, folder)


def test_a_read_only_folder_with_a_log(tmp_path):
    (folder := tmp_path / "data").mkdir()
    copy_with_log(folder, tmp_path)
    folder.chmod(0o555)
    assert PAUSED in denial(hook_process(folder / "live.db", before("node job.js"), BOUND_BY_MODES))


@pytest.mark.parametrize("with_log", [False, True])
def test_a_full_disk(small_disk, tmp_path, with_log):  # noqa: F811
    db = small_disk / "live.db"
    copy_with_log(small_disk, tmp_path) if with_log else get_stuck(db)
    ballast = fill(small_disk)
    assert_pause_holds(lambda event: hook(db, event))
    ballast.unlink()
    assert list(hook(db, before("node job.js"))) == ["hookSpecificOutput"]
    assert verified(db).problems == []


def fill(disk):
    (ballast := disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free))
    return ballast


def test_a_disk_with_room_for_one_more_file(small_disk):  # noqa: F811
    get_stuck(db := small_disk / "live.db")
    # The folder, the database and its log, but not the log's index.
    subprocess.run(["mount", "-o", "remount,nr_inodes=3", small_disk], check=True)
    assert PAUSED in denial(hook(db, before("node job.js")))


def test_the_doctor_finds_a_full_disk_under_a_running_server(small_disk):  # noqa: F811
    settings = Settings(db=locate(str(small_disk / "live.db")))
    with Service(settings):
        fill(small_disk)
        check = doctor_checks.database(settings)
    assert check.status == "fail" and "No space left" in check.detail


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs Linux, to limit another process")
def test_a_remote_server_that_cannot_write_its_own_log_either(tmp_path, monkeypatch):
    monkeypatch.setattr(asking, "PATIENCE", 30.0)
    with Service(Settings(db=locate(db := str(tmp_path / "live.db")))) as service, replica(db) as server:
        chat = Conversation(server.url, service.write(tokens.add, "builder"), tmp_path)
        service.write(deciding.pause, chat.name, "Stop for the audit.")
        subprocess.run(["prlimit", "--pid", str(server.process.pid), "--fsize=0"], check=True)
        assert "The operator paused" in chat.denial()


@pytest.mark.anyio
async def test_a_remote_hook_is_answered_while_calls_hold_every_thread(tmp_path):
    with closing((world := World(tmp_path / "live.db")).service):
        token = world.service.write(tokens.add, "builder")
        async with in_process(world) as http:
            assert await status(http, token) == 200
            report = remote_report(token, tmp_path)
            threads = anyio.to_thread.current_default_thread_limiter()
            for call in range(int(threads.total_tokens)):
                threads.acquire_on_behalf_of_nowait(call + 1)
            with anyio.fail_after(20):
                headers = {**bearer(token), "Content-Type": wire.MEDIA_TYPE}
                assert (await http.post("/mcp", content=report, headers=headers)).status_code == 200
            for call in range(int(threads.total_tokens)):
                threads.release_on_behalf_of(call + 1)


def remote_report(token, folder):
    """What a hook would send before a call."""
    reports = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(asking, "exchange", lambda _, report: reports.append(report))
        Conversation("http://127.0.0.1:8765/mcp", token, folder).denial()
    return wire.write(reports[0])


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs Linux, to limit another process")
def test_a_limit_on_file_size(tmp_path):
    get_stuck(db := tmp_path / "live.db")
    assert PAUSED in denial(hook_process(db, before("node job.js"), ["prlimit", "--fsize=0"]))


@pytest.mark.parametrize("number", [1, 2])
def test_a_released_format_that_cannot_be_upgraded_just_now(tmp_path, number):
    db = shutil.copy(Path(__file__).parents[1] / "fixtures" / f"format-{number}.sqlite", tmp_path / "old.db")
    with closing(sqlite3.connect(db)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
        (name,) = connection.execute(
            "SELECT name FROM agents WHERE paused_at IS NOT NULL AND id = root_id"
        ).fetchone()
    with locked(db):
        assert "has paused your work" in denial(hook(db, before("node job.js"), "--agent", name))
        assert goes_ahead(hook(db, before("node job.js")))


def test_an_older_schema_on_a_read_only_postgres(postgres_url):
    get_stuck(postgres_url)
    with psycopg.connect(postgres_url) as connection:
        connection.execute("DROP TABLE excerpts, notices, notice_targets")
        connection.execute("ALTER TABLE presence DROP known_by, DROP asked_at")
        connection.execute("UPDATE alembic_version SET version_num = '0001'")
    assert_pause_holds(lambda event: hook(read_only(postgres_url), event))


def test_an_approval_is_neither_used_nor_lost_and_a_term_still_forbids(db):
    world = World(db)
    world.service.clock = time.time
    with closing(world.service):
        me = world.agent("worker")
        hook(db, before("node job.js"), "--agent", "worker")
        world.operator(deciding.pause, "worker", "Wait")
        world.operator(deciding.resume, "worker", "Go on", ["do not run `make clean`"])
        review = me.request_dialectic_review(action=PUSH)
        world.operator(deciding.decide, review["session_id"], "resume", "It is planned")
    with locked(db):
        assert "high-stakes" in denial(hook(db, before(PUSH), "--agent", "worker"))
        assert "agreed term" in denial(hook(db, before("make clean"), "--agent", "worker"))
    assert hook(db, before(PUSH), "--agent", "worker") == {}


def test_a_blocked_agent_stays_held(db):
    get_stuck(db)
    with closing((world := World(db)).service):
        review = world.agent("claude-code-s1").thesis()
        world.operator(deciding.decide, review["session_id"], "block", "Leave the orders table alone")
    with locked(db):
        assert "has paused your work" in denial(hook(db, before("node job.js")))


def test_a_paused_subagent_is_not_left_to_check_in_as_its_parent(db):
    get_stuck(db, agent_id="helper")
    with locked(db):
        said = hook(db, before(tool="mcp__dialectic__check_in", agent_id="helper"))
        assert PAUSED in denial(said) and "cannot record" in denial(said)
        assert goes_ahead(hook(db, before(tool="mcp__dialectic__check_in")))


def test_a_check_in_that_fails_tells_of_the_pause(world):
    stuck, free = world.agent("stuck"), world.agent("free")
    stuck.get_stuck()
    world.service.close()
    world.service = Service(world.service.settings, clock=world.tick, patience=0.3)
    with locked(world.db):
        with pytest.raises(Refusal, match=r"busy: .*locked.*You are still paused\. Stuck"):
            stuck.succeed()
        with pytest.raises(Refusal, match=r"busy: .*Try again\.$"):
            free.succeed()


def test_a_remote_server_tells_of_a_pause_that_the_hook_has_not_seen(db, tmp_path, monkeypatch):
    settings = Settings(db=locate(db))
    with Service(settings) as service, Service(settings, patience=0.1) as hurried:
        chat = Conversation("https://team.example", service.write(tokens.add, "builder"), tmp_path)
        free = chat.beside()
        answer_in_process(monkeypatch, service, chat.token)
        assert chat.denial() is free.denial() is None
        service.write(deciding.pause, f"builder/chat/claude-code-{chat.session}", "Stop for the audit.")
        answer_in_process(monkeypatch, hurried, chat.token)
        with locked(db):
            assert "The operator paused" in chat.denial() and "audit" in chat.denial()
            assert "has paused" in chat.beside(session=chat.session, subagent="new").denial()
            assert free.beside(session=free.session, subagent="new").denial() is None
            assert "high-stakes" in free.denial(PUSH)
            assert "cannot write to its database" in free.warning and str(locate(db)) not in free.warning


def test_no_second_job_waits_behind_a_late_one():
    release, started, waits = threading.Event(), [], stalls.Stalls()

    def job(_seconds):
        started.append(True)
        return release.wait()

    for seconds in (0, 3600):
        with pytest.raises(Refusal, match="did not answer in time"):
            waits.attempt("agent", job, seconds, patient=False)
    assert waits.attempt("another", lambda _: "done", 3600, patient=False) == "done"
    release.set()
    assert waits.attempt("agent", job, 3600, patient=True)
    assert len(started) == 2


def test_after_one_wait_in_vain_the_next_is_brief_unless_it_is_for_an_approval(monkeypatch):
    def locked_out(_seconds):
        raise Refusal("busy", "it is locked.")

    monkeypatch.setattr(stalls, "BRIEFLY", 100)
    waits = stalls.Stalls()
    for patient, briefly in ((False, True), (True, False)):
        with pytest.raises(Refusal, match="it is locked"):
            waits.attempt("agent", locked_out, 3600, patient=False)
        assert (waits.attempt("agent", lambda seconds: seconds, 3600, patient=patient) <= 100) == briefly
    assert waits.attempt("agent", lambda seconds: seconds, 3600, patient=False) > 100
