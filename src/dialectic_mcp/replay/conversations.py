"""A saved conversation, played through the very rules that answer the hook."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from dialectic_mcp.hook.reading import observations
from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.hosts.claude_transcript import PastEvent
from dialectic_mcp.project import controls
from dialectic_mcp.project.bearing import Projects
from dialectic_mcp.rules.agents import pauses, turns, verdicts
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.decision import Policy, Standing, decide
from dialectic_mcp.rules.detectors import ledger
from dialectic_mcp.rules.detectors.ledger import Ledger
from dialectic_mcp.rules.eisv.step import Cause
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Done, Excerpt, Intent, Observation, Request, TurnEnd
from dialectic_mcp.settings import Settings

InterventionKind = Literal["notice", "advice", "send_back", "hold", "depends", "pause"]


@immutable
class PastIntervention:
    """Something that the product would have said or done, at a tool call that is counted from 1."""

    step: int
    kind: InterventionKind
    reason: str


@dataclass
class Conversation:
    """What a replay found in one file."""

    run: str
    paused_at: int | None = None
    calls: int = 0
    commands: int = 0
    turns: int = 0
    interventions: list[PastIntervention] = field(default_factory=list)


def play(
    name: str, events: Iterable[PastEvent], settings: Settings, subagents: Sequence[Ledger] = ()
) -> tuple[Conversation, Ledger]:
    """Play a conversation to its end, and return what it found and the agent's ledger.

    After a pause it goes on as if the agent were resumed on no terms. `subagents` are the ledgers of those
    that have files of their own.
    """
    found, game = Conversation(name), _Game(settings, subagents)
    around = Surroundings(projects=Projects(controls_file=controls.file_beside(), home=str(Path.home())))
    for number, past in enumerate(events):
        event = past.event
        if event.moment == "before":
            found.calls += 1
            found.commands += event.calls[0].purpose == "shell"
        found.turns += event.moment == "request"
        for seen in observations(event, game.standing.policy, around, str(number)):
            found.interventions += [
                PastIntervention(past.step, *each) for each in game.answer(event.subagent, seen, past.at)
            ]
    found.paused_at = next((each.step for each in found.interventions if each.kind == "pause"), None)
    return found, ledger.merged([Ledger(), *(each.ledger for each in game.agents.values())])


class _Game:
    """The agents of one conversation, in memory. It stands in for the service, and holds no rule."""

    def __init__(self, settings: Settings, subagents: Sequence[Ledger]) -> None:
        self.settings, self.subagents, self.now = settings, subagents, 0.0
        # The conversation is over, so nothing was ever paused, forbidden or approved.
        self.standing = Standing(Policy.of(settings))
        self.agents: dict[str, Agent] = {}
        # The excerpts that a ledger may still refer to.
        self.excerpts: dict[str, Excerpt] = {}

    def answer(self, name: str, seen: Observation, at: float) -> Iterator[tuple[InterventionKind, str]]:
        """Yield what the product would have done about one observation."""
        # Entries can share a time, or lack one, and a ledger orders by it.
        self.now = max(at, self.now + 0.001)
        if name not in self.agents:
            self.agents[name] = Agent(name, name, "", self.now)
        agent = self.agents[name]
        match seen:
            case Intent():
                yield from self._before_call(seen)
            case Done():
                yield from self._after_call(agent, seen)
            case Request():
                verdicts.hear_request(agent, self.now)
            case TurnEnd() if self.settings.hook.claims:
                yield from self._at_turn_end(agent, seen)

    def _before_call(self, call: Intent) -> Iterator[tuple[InterventionKind, str]]:
        ground = decide(self.standing, replace(call, off=False)).ground
        if ground == "operator":
            yield "hold", quoted("This command is the operator's.", call.excerpt)
        elif term := call.standing_term:
            yield "hold", quoted(term.why, call.excerpt)
        elif ground == "gate":
            assert call.stakes
            yield "depends" if call.stakes.depends else "hold", quoted(call.stakes.why, call.excerpt)

    def _after_call(self, agent: Agent, done: Done) -> Iterator[tuple[InterventionKind, str]]:
        if done.facts.checks or done.facts.edits_code or done.facts.undelivered or done.facts.no_tests:
            self.excerpts[done.key] = done.excerpt
        step = verdicts.take_in(agent, done, self.now)
        judged = verdicts.judge(
            agent, step, self.settings.estimator, self.now, watched=True, facts=done.facts
        )
        if judged.cause:
            yield "pause", quoted(judged.cause.reason, done.excerpt)
            self._resume(agent, judged.cause)
        elif judged.verdict != "proceed":
            yield "advice", quoted(agent.reason, done.excerpt)

    def _at_turn_end(self, agent: Agent, end: TurnEnd) -> Iterator[tuple[InterventionKind, str]]:
        others = [each.ledger for each in self.agents.values() if each is not agent]
        others += [each for each in self.subagents if max(each.edited_at, each.ran_at) <= self.now]
        record = turns.read(agent, others, end.said)
        if turns.is_rejected(agent, record, held=False):
            judged = verdicts.judge(agent, turns.FALSE_CLAIM, self.settings.estimator, self.now, watched=True)
            if judged.cause:
                yield "pause", judged.cause.reason
                self._resume(agent, judged.cause)
        answer = turns.end(agent, record, self.excerpts.get, self.now, hold=None)
        if answer.send_back:
            yield "send_back", answer.send_back.removeprefix("Dialectic: ")
        elif answer.notice:
            yield "notice", answer.notice.removeprefix("Dialectic: ")

    def _resume(self, agent: Agent, cause: Cause) -> None:
        pauses.impose(agent, pauses.draft(agent, "", cause, self.now))
        pauses.lift(agent)
