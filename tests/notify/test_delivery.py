"""Leases, failures, back-off, and what `doctor` and `notify --test` say of them."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from dialectic_mcp.install.notify_checks import notifications
from dialectic_mcp.notify import notifier
from dialectic_mcp.service.notices import contents, needs, outbox
from dialectic_mcp.service.operator import deciding
from tests.clients import dialectic
from tests.console.databases import on_both
from tests.http.replicas import until
from tests.notify.desks import SECRET, Announcer, escalate
from tests.world import World


def doctor(world):
    return [f"{each.status}: {each.detail}" for each in notifications(world.service.settings, os.environ)]


def queued(world):
    due, _ = world.service.read(needs.look, {})
    world.service.read(outbox.queue, "command", due, 0.0)


@on_both
def test_of_processes_that_race_one_gets_each_notice(world):
    for number in range(3):
        escalate(world.agent(f"builder-{number}"))

    def race(_):
        queued(world)
        return world.service.read(outbox.claim, "command")

    with ThreadPoolExecutor(6) as pool:
        keys = [each.notice.key for each in pool.map(race, range(6)) if each]
    assert len(keys) == len(set(keys)) == 3


@on_both
def test_a_lease_holds_while_it_is_renewed_and_then_passes_on(world, desk, announce):
    escalate(world.agent("builder"))
    queued(world)
    claim = world.service.read(outbox.claim, "command")
    for _ in range(3):
        world.later(outbox.LEASE_SECONDS - 1)
        announce()
        world.service.write(outbox.keep, claim)
    assert desk.needs == []
    world.later(outbox.LEASE_SECONDS + 1)
    announce()
    # The first holder was only suspended, and its late failure must not bring the notice back.
    world.service.write(outbox.finish, claim, 1.0, "it ended with status 1")
    world.later(1000)
    announce()
    assert desk.needs == ["decide"]


@on_both
def test_a_failing_command_is_tried_again_ever_later_and_shows_in_doctor(world, desk, announce):
    assert "not been used" in doctor(world)[0]
    desk.broken.touch()
    escalate(world.agent("builder"))
    tries = []
    for _ in range(16):
        announce()
        tries.append(desk.tries)
        world.later(1)
    assert [tries.index(count) for count in (1, 2, 3, 4)] == [0, 2, 6, 14]
    assert doctor(world)[0].startswith("fail: command failed at ")
    assert doctor(world)[0].endswith("it ended with status 3 (still to be sent: 1)")
    desk.broken.unlink()
    world.later(outbox.back_off(10**6))
    announce()
    assert desk.needs == ["decide"]
    assert doctor(world)[0].startswith("ok: command last delivered")


def test_a_queue_does_not_hammer_a_failing_target_and_follows_its_recovery(world, desk, announce):
    desk.broken.touch()
    ids = [escalate(world.agent(f"builder-{number}")) for number in range(5)]
    announce()
    world.later(3)
    announce()
    assert desk.tries == 6
    world.operator(deciding.decide, ids.pop(2), "block", "Not today")
    desk.broken.unlink()
    world.later(5)
    announce()
    assert sorted(each["session_id"] for each in desk.items) == sorted(ids)


def test_a_notice_that_cannot_be_built_holds_up_no_other(world, desk, announce, monkeypatch):
    damaged, sound = escalate(world.agent("first")), escalate(world.agent("second"))
    build = contents.item_for
    monkeypatch.setattr(
        contents, "item_for", lambda work, notice: 1 / 0 if notice.subject == damaged else build(work, notice)
    )
    announce()
    assert [each["session_id"] for each in desk.items] == [sound]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["sleep", "600"], "it did not finish within 0.1 s"),
        (["/nowhere/tell-me"], "/nowhere/tell-me is not a program that can be run"),
        ([f"tell-me https://chat.example/{SECRET}"], "its first argument is not a program that can be run"),
    ],
)
def test_a_command_that_hangs_or_is_missing_shows_in_doctor(tmp_path, command, said):
    world = World(tmp_path / "test.db", notify={"command": command, "timeout": 0.1})
    with world.service:
        escalate(world.agent("builder"))
        Announcer(world)()
        (line,) = doctor(world)
    assert line.startswith("fail") and said in line


def test_a_slow_delivery_is_a_warning(world):
    world.service.write(outbox.note_try, "command", 12.0, None)
    assert doctor(world) == ["warn: command works, but its latest notification took 12 s"]


def test_a_process_that_ends_hands_on_what_it_was_sending(make_world, desk, tmp_path, monkeypatch):
    monkeypatch.setattr(notifier, "GRACE_SECONDS", 0.01)
    began = tmp_path / "began"
    world = make_world(notify={"command": ["sh", "-c", f"touch {began}; sleep 600"]})
    announce = Announcer(world)
    author = world.agent("builder")
    escalate(author)
    announce.look()
    until(began.exists)
    assert author.succeed()["verdict"] == "proceed"
    announce.notifier.stop()
    announce.wait()
    other = make_world(notify={"command": desk.command})
    other.now = world.now
    Announcer(other)()
    assert desk.needs == ["decide"]


def test_a_failing_url_makes_no_other_repeat_and_keeps_its_secret(
    tmp_path, desk, webhook, capfd, monkeypatch
):
    # The process's own logger may hold the stderr of an earlier test.
    monkeypatch.setattr(notifier, "logger", notifier.logger.__wrapped__)
    url = f"json://robot:{SECRET}@{webhook.address}/{SECRET}"
    world = World(tmp_path / "test.db", notify={"command": desk.command, "urls": [url, url]})
    with world.service:
        announce = Announcer(world)
        escalate(world.agent("builder"))
        webhook.status = 503
        announce()
        report = doctor(world)
        assert [each.partition(":")[0] for each in report] == ["ok", "fail"]
        assert "URL 1 (json)" in report[1] and "HTTP 503" in report[1]
        webhook.status = 200
        for _ in range(2):
            world.later(10)
            announce()
        assert (len(webhook.posts), desk.needs) == (2, ["decide"])
        log = capfd.readouterr().err
        assert "notification_failed" in log
        settings = world.service.settings
        assert SECRET not in f"{log}{report}{world.dump()}{settings!r}{settings.notify.model_dump_json()}"


def test_notify_test_tries_each_target_and_names_no_secret(tmp_path, webhook):
    config = tmp_path / "config.toml"
    command = ["sh", "-c", f"echo no route to https://chat.example/{SECRET} >&2; exit 7"]
    urls = [f"ntfy://{webhook.address}/{SECRET}?mode=private", f"nothing://{SECRET}"]
    config.write_text(f"[notify]\ncommand = {json.dumps(command)}\nurls = {json.dumps(urls)}")
    result = dialectic("notify", "--test", "--config", config, "--db", tmp_path / "none.db")
    first, second, third = result.stdout.splitlines()
    assert first.startswith("fail  command: it ended with status 7. It printed: no route to https://")
    assert second.startswith("ok    URL 1 (ntfy)")
    assert third == "fail  URL 2 (nothing): Apprise does not accept this URL"
    assert result.returncode == 1 and "2 of 3 targets failed" in result.stderr
    assert SECRET not in result.stdout + result.stderr
    assert ["This is a test" in each["message"] for each in webhook.posts] == [True]
    assert not (tmp_path / "none.db").exists()


def test_a_test_that_works_clears_the_failure_in_doctor(world, desk, tmp_path):
    world.service.write(outbox.note_try, "command", 0.1, "it ended with status 3")
    config = tmp_path / "config.toml"
    config.write_text(f"[notify]\ncommand = {json.dumps(desk.command)}")
    result = CliRunner().invoke(
        app, ["notify", "--test", "--json", "--config", str(config), "--db", world.db]
    )
    assert json.loads(result.stdout)["ok"] is True
    assert [each["agent"] for each in desk.items] == ["test"]
    assert doctor(world)[0].startswith("ok")
