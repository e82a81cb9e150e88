"""A host and a detector that exist only here go from an event to a pause, and through a review."""

import itertools
import json
from dataclasses import dataclass

import pytest
from pydantic import TypeAdapter

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hook.remote.sealing import sealed
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.rules.decision import Policy, Standing
from dialectic_mcp.rules.detectors import policy
from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy
from dialectic_mcp.rules.events.of_agents import TermJudged
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall
from dialectic_mcp.rules.observation.model import Observation
from dialectic_mcp.service.agents import observing
from dialectic_mcp.service.record import verifying


class Telegraph(Host):
    """It sends `WILL command` or `DID code command`, and takes `STOP why` or `NOTE advice`."""

    name = "telegraph"
    hook_events = ("WILL", "DID")

    def parse(self, raw):
        name, _, line = raw.decode().partition(" ")
        if name == "WILL":
            return HostEvent(name, "before", "wire", calls=(HostCall("", "sh", "shell", line),))
        code, _, line = line.partition(" ")
        call = HostCall("", "sh", "shell", line, ending=CallEnding(int(code), f"{line} is lost"))
        return HostEvent(name, "after", "wire", calls=(call,))

    def render(self, event, answer):
        if answer.denial:
            return f"STOP {answer.denial}".encode()
        return f"NOTE {answer.advice}".encode() if answer.advice else b""


@dataclass(frozen=True)
class Tally:
    lost: int = 0


class LostAtSea(Detector):
    name = "lost_at_sea"
    remedy = Remedy("ship sea lost", counts=("failures",))
    blank = Tally()

    def see(self, memory, seen):
        if seen.step.exit_code != 42:
            return memory, None
        memory = Tally(memory.lost + 1)
        if memory.lost < 2:
            return memory, Alert("guide", "One ship is lost.")
        return memory, Alert("pause", f"{memory.lost} ships are lost at sea.", count=memory.lost)


@pytest.fixture
def send(world, monkeypatch):
    monkeypatch.setitem(HOSTS, "telegraph", Telegraph())
    monkeypatch.setattr(policy, "DETECTORS", [*policy.DETECTORS, LostAtSea()])
    options, attempts = read_options(["--db", world.db, "--host", "telegraph"], {}), itertools.count()
    wire = TypeAdapter(Observation)

    def deliver(settings, caller, seen):
        # Sealed, and through JSON and back, as it would cross a network.
        seen = sealed(seen, Standing(Policy.of(settings), ()))
        arrived = wire.validate_python(json.loads(wire.dump_json(seen)))
        assert arrived == seen
        return observing.observe(world.service, caller, arrived, world.now + 5)

    return lambda line: answering.answer(options, str(next(attempts)), line.encode(), deliver).decode()


def test_a_new_host_and_a_new_detector_need_no_other_code(world, send):
    assert send("WILL sail north") == ""
    assert send("DID 42 sail north").startswith("NOTE Dialectic: One ship is lost.")
    assert "2 ships are lost at sea." in send("DID 42 sail south")
    assert send("WILL sail west").startswith("STOP Dialectic has paused your work. 2 ships")

    me = world.agent("telegraph-wire", proof="host")
    refused = me.check_conditions(
        conditions=["tests pass within 5 check-ins", "repeats <= 0 for 9 check-ins"]
    )
    assert (refused["ok"], refused["lifts_pause"]) == (True, False)
    assert refused["suggested_conditions"] == [
        "`sail south` passes within 10 check-ins",
        "failures <= 0 for 10 check-ins",
    ]

    review = me.submit_thesis(
        reasoning="I ran `sail south` into the same storm. I will read the forecast first.",
        root_cause="A storm lies across both routes",
        proposed_conditions=refused["suggested_conditions"],
    )
    assert review["reviewer_kind"] == "evidence"
    assert "2 ships are lost at sea." in review["concerns"][0]["text"]
    assert me.agree(terms_id=review["terms_id"])["outcome"] == "resume"
    assert send("WILL sail west") == ""
    assert verifying.verify(world.service.settings.db).ok


def test_a_change_without_an_event_fails_in_the_tests(world):
    world.agent("ann")

    def change(work, logged):
        ann = work.agent("ann")
        work.tx.lock(ann)
        ann.terms_kept += 1
        if logged:
            work.tx.log(ann, TermJudged(), work.now)

    world.service.write(change, logged=True)
    with pytest.raises(AssertionError, match="changed, but not logged"):
        world.service.write(change, logged=False)
