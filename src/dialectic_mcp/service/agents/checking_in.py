"""Checking in: an agent's own word on a step, or a hook's."""

from dataclasses import replace
from typing import Any

from dialectic_mcp.rules.agents import loops, verdicts
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.agents.verdicts import Judgement
from dialectic_mcp.rules.detectors import claims, ledger
from dialectic_mcp.rules.detectors.claims import Doubt
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.eisv.step import Step, StepKind, StepOutcome
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.claims.message import read_message
from dialectic_mcp.rules.observation.claims.model import Claim
from dialectic_mcp.rules.observation.model import Facts
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.agents import agent_views, evidence, pausing, retries, telling_terms
from dialectic_mcp.service.agents.callers import Me, resolve
from dialectic_mcp.service.replies import CheckInReply
from dialectic_mcp.service.reviews import outcomes
from dialectic_mcp.service.work import Work


@immutable
class SelfReport:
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


def check_in(work: Work, caller: Caller, report: SelfReport) -> CheckInReply:
    """Record an agent's own report of a step, and tell it where it stands."""
    key = digest(report.request_id) if report.request_id else None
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
    )
    sent = {"summary": report.summary, **_logged(step)}
    doubt = None
    if not (key and retries.first_try(work, me.agent, key, of_agents.CheckedIn, **sent)):
        doubt = _refutation(work, me, report)
        record(work, me, report.summary, replace(step, refuted=True) if doubt else step, key)
    waiting = agent_views.waiting(work, me.agent)
    fields = agent_views.state_fields(
        work, me.agent, waiting, shared=caller.shared and not caller.agent_token
    )
    if doubt and fields["verdict"] == "reject":
        fields["reason"] = quoted(fields["reason"], evidence.excerpt_of(work, me.agent.id, doubt.step))
    return CheckInReply(**fields, waiting=waiting)


def _refutation(work: Work, me: Me, report: SelfReport) -> Doubt | None:
    """Find whether an observed agent's own check-in says that a check passes which its hook saw fail."""
    if (
        not (me.presence.watched and work.settings.hook.claims)
        or report.exit_code
        or report.outcome == "failure"
    ):
        return None
    said = read_message(report.summary)
    if not said.claims and report.kind == "test" and (report.outcome == "success" or report.exit_code == 0):
        said = replace(said, claims=(Claim("tests", partial=False),))
    if not said.claims:
        return None
    whole = ledger.of_family(
        me.agent.ledger, (each.ledger for each in evidence.with_subagents(work, me.agent)[1:])
    )
    return claims.false_claim(said, whole, me.agent.turn.asked_at)


def record(
    work: Work,
    me: Me,
    summary: str,
    step: Step,
    request_key: str | None,
    facts: Facts | None = None,
    *,
    off: bool = False,
    relayed: bool = False,
) -> Judgement:
    """Judge a step, log it, and carry out what follows from it. An observed step has `facts`."""
    agent, thresholds = me.agent, work.settings.estimator
    if work.hold_on(agent):
        judged = verdicts.judge_held(agent, me.voice)
    elif off:
        judged = verdicts.leave_unjudged(agent)
    else:
        judged = verdicts.judge(agent, step, thresholds, work.now, watched=me.presence.watched, facts=facts)
    if relayed:
        judged = loops.in_place_of_pause(agent, judged, work.now)
    telling_terms.note_ended(work, agent, judged.settled)
    event = of_agents.CheckedIn(
        summary=summary,
        **_logged(step),
        **vars(me.voice),
        verdict=judged.verdict,
        metrics=metrics(agent.eisv),
    )
    work.tx.log(agent, event, work.now, request_key)
    outcomes.record_results(work, judged.settled)
    if judged.cause:
        cause = replace(judged.cause, step=request_key) if facts else judged.cause
        pausing.pause_for(work, agent, cause, judged.breach, me.voice)
    return judged


def _logged(step: Step) -> dict[str, Any]:
    """Return the fields of a step that its event keeps."""
    return {name: value for name, value in vars(step).items() if name not in ("edits", "refuted", "checks")}
