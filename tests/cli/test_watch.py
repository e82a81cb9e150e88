import json
import signal
import subprocess

from dialectic_mcp.service.agents import callers
from dialectic_mcp.service.views import events
from dialectic_mcp.service.work import Work
from dialectic_mcp.store.tail import Position
from tests.cli.console import escalated
from tests.clients import DIALECTIC
from tests.world import World


def test_a_pipe_gets_plain_lines_as_things_happen_until_ctrl_c(local):
    agent = local.world.agent("builder")
    command = [*DIALECTIC, "watch", "--db", local.world.db]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A background job inherits an ignored SIGINT, which a terminal's would not.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as watching:
        try:
            assert watching.stdout.readline().endswith("builder joined\n")
            agent.succeed(summary="[bold]\x1b[2J\nbuilt")
            assert watching.stdout.readline().endswith("builder proceed [bold]\\x1b[2J built\n")
            watching.send_signal(signal.SIGINT)
            out, err = watching.communicate(timeout=60)
        finally:
            watching.kill()
    assert (watching.returncode, out, err) == (0, "", "")


def test_json_has_one_event_a_line_and_each_once(operator, monkeypatch):
    agent = operator.world.agent("builder")
    steps = [lambda: agent.record_finding(summary="The disk is full"), lambda: escalated(agent), lambda: None]

    def meanwhile(_):
        if not steps:
            raise KeyboardInterrupt
        steps.pop(0)()

    monkeypatch.setattr("dialectic_mcp.cli.watching.time.sleep", meanwhile)
    events = [json.loads(line) for line in operator("watch", "--json").splitlines()]
    assert [each["event"] for each in events] == ["registered", "finding", "request", "thesis", "seat_passed"]
    assert (events[-1]["outcome"], events[-1]["ended_by"]) == ("escalate", "no_reviewer")


def test_an_event_that_commits_after_a_later_one_is_not_missed(postgres_url):
    world = World(postgres_url)
    with world.service as service:
        with service.database.transaction(write=True) as slow:
            callers.register(Work(slow, service.settings, world.now), "slow")
            slow.flush()
            world.agent("quick")
            first, position = service.read(events.after, Position())
        second, position = service.read(events.after, position)
        third, _ = service.read(events.after, position)
    assert [[each.agent for each in batch] for batch in (first, second, third)] == [["quick"], ["slow"], []]
