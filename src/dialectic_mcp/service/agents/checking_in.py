"""Checking in."""

from dataclasses import dataclass

from dialectic_mcp.agents import verdicts
from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.digests import digest
from dialectic_mcp.eisv.state import metrics
from dialectic_mcp.eisv.step import Step, StepKind, StepOutcome
from dialectic_mcp.events import of_agents
from dialectic_mcp.replies import CheckInReply
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.agents import agent_views, pausing, retries
from dialectic_mcp.service.agents.callers import Me, resolve
from dialectic_mcp.service.reviews import outcomes
from dialectic_mcp.service.work import Work


@dataclass(frozen=True)
class Report:
    """A check-in as it was sent."""

    summary: str
    outcome: StepOutcome = "unknown"
    exit_code: int | None = None
    kind: StepKind = "other"
    action: str | None = None
    result: str | None = None
    confidence: float | None = None
    complexity: float | None = None
    request_id: str | None = None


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
    key = digest(report.request_id) if report.request_id else None
    sent = {"summary": report.summary, **vars(step)}
    if not (key and retries.first_try(work, me.agent, key, of_agents.CheckedIn, **sent)):
        _record(work, me, report.summary, step, key)
    waiting = agent_views.waiting(work, me.agent)
    fields = agent_views.state_fields(
        work, me.agent, waiting, shared=caller.shared and not caller.agent_token
    )
    return CheckInReply(**fields, waiting=waiting)


def _record(work: Work, me: Me, summary: str, step: Step, request_key: str | None) -> None:
    """Judge the step, log it, and carry out what follows from it."""
    agent = me.agent
    if work.hold_on(agent):
        judged = verdicts.judge_held(agent, me.voice)
    else:
        judged = verdicts.judge(agent, step, work.settings.estimator, work.now, watched=me.presence.watched)
    event = of_agents.CheckedIn(
        summary=summary, **vars(step), **vars(me.voice), verdict=judged.verdict, metrics=metrics(agent.eisv)
    )
    work.tx.log(agent, event, work.now, request_key)
    outcomes.record_results(work, judged.settled)
    if judged.cause:
        pausing.pause_for(work, agent, judged.cause, judged.breach, me.voice)
