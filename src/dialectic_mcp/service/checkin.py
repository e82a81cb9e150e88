"""Checking in."""

from dataclasses import dataclass
from hashlib import sha256

from dialectic_mcp.agents import pauses, probation
from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.agents.model import Agent
from dialectic_mcp.eisv.policy import assess, while_held
from dialectic_mcp.eisv.state import metrics
from dialectic_mcp.eisv.step import Kind, Outcome, Step
from dialectic_mcp.errors import Refusal
from dialectic_mcp.replies import CheckInReply
from dialectic_mcp.service import agent_views, deadlines, outcomes, pausing
from dialectic_mcp.service.callers import Me, resolve
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import agent_queries


@dataclass(frozen=True)
class Report:
    """A check-in as it was sent."""

    summary: str
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    kind: Kind = "other"
    action: str | None = None
    result: str | None = None
    confidence: float | None = None
    complexity: float | None = None
    request_id: str | None = None


def digest(text: str) -> str:
    return sha256(text.strip().encode(errors="surrogatepass")).hexdigest()[:16]


def check_in(work: Work, caller: Caller, report: Report) -> CheckInReply:
    me = resolve(work, caller, lock=True)
    deadlines.settle_agent(work, me.agent)
    step = Step(
        action=digest(report.action or report.summary),
        result=digest(report.result or ""),
        outcome=report.outcome,
        exit_code=report.exit_code,
        kind=report.kind,
        confidence=report.confidence,
        complexity=report.complexity,
        observed=caller.hook,
    )
    sent = {
        "summary": report.summary,
        **{key: value for key, value in vars(step).items() if value is not None},
    }
    key = digest(report.request_id) if report.request_id else None
    if not (key and is_repeat(work, me.agent, key, sent)):
        _record(work, me, step, sent, key)
    waiting = agent_views.waiting(work, me.agent)
    standing = agent_views.standing(work, me.agent, waiting, shared=caller.shared and not caller.agent_token)
    return CheckInReply(**standing, waiting=waiting)


def is_repeat(work: Work, agent: Agent, request_key: str, sent: dict[str, object]) -> bool:
    earlier = agent_queries.event_of_request(work.tx, agent.id, request_key)
    if earlier and any(earlier.data.get(name) != value for name, value in sent.items()):
        raise Refusal(
            "invalid_argument", "request_id was used before, for another call. Send a new request_id."
        )
    return earlier is not None


def _record(work: Work, me: Me, step: Step, sent: dict[str, object], request_key: str | None) -> None:
    agent, pause, results = me.agent, None, []
    if work.hold_on(agent):
        agent.eisv, verdict = while_held(agent.eisv), "pause"
        pauses.hear(agent, me.voice)
    else:
        seen = assess(agent.eisv, step, work.settings.estimator, watched=me.presence.watched)
        agent.eisv, agent.verdict, agent.reason = seen.state, seen.verdict, seen.reason
        values = {**metrics(agent.eisv), "complexity": step.complexity, "confidence": step.confidence}
        results = probation.observe(agent, seen.effect, values, work.now)
        pause = pausing.breach(work, agent, results, me.voice)
        if pause is None and seen.cause:
            pause = pauses.draft(agent, new_id(), seen.cause, work.now, me.voice)
        if agent.notice and not pause:
            troubled = seen.verdict != "proceed"
            agent.verdict = seen.verdict if troubled else "guide"
            agent.reason, agent.notice = f"{seen.reason} {agent.notice}" if troubled else agent.notice, None
        verdict = "pause" if pause else agent.verdict
    data = {**sent, **vars(me.voice), "verdict": verdict, "metrics": metrics(agent.eisv)}
    work.tx.log(agent, "check_in", work.now, data, request_key)
    outcomes.record_results(work, results)
    if pause:
        pausing.impose(work, agent, pause)
