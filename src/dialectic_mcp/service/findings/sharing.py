"""An agent records a finding."""

import json
from dataclasses import replace

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents, of_findings
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.knowledge import graph, hints
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.knowledge.values import squeezed
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.table import Stage
from dialectic_mcp.service.agents import retries
from dialectic_mcp.service.agents.callers import Me, resolve
from dialectic_mcp.service.findings import disputes, finding_views, searching
from dialectic_mcp.service.replies import FindingReply, FindingView
from dialectic_mcp.service.reviews import guidance, opening, review_views
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import finding_queries
from dialectic_mcp.store.kinds import FINDING, REVIEW

RELATED = 5


@immutable
class Draft:
    """A finding as it was sent."""

    summary: str
    details: str | None = None
    tags: tuple[str, ...] = ()
    subject: str | None = None
    value: str | None = None
    supports: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()
    request_id: str | None = None


def record_finding(work: Work, caller: Caller, draft: Draft) -> FindingReply:
    """Store a finding, and put it under review if it conflicts with another agent's established one.

    A retry with the same `request_id` stores nothing new.
    """
    me = resolve(work, caller, lock=True)
    key = digest(draft.request_id) if draft.request_id else None
    sent = digest(json.dumps(vars(draft))) if key else ""
    if key and (earlier := retries.first_try(work, me.agent, key, of_agents.SharedFinding, finding=sent)):
        return _reply(work, me, work.tx.get(FINDING, earlier.finding_id))
    if draft.contradicts or (draft.subject and draft.value):
        finding_queries.lock_graph(work.tx)
    finding = _drafted(work, me, draft)
    _enter(work, me, finding)
    if key:
        work.tx.log(me.agent, of_agents.SharedFinding(finding=sent, finding_id=finding.id), work.now, key)
    return _reply(work, me, finding)


def _drafted(work: Work, me: Me, draft: Draft) -> Finding:
    """Validate a draft and make a finding of it, with the ids of its links in full."""
    if not squeezed(draft.summary):
        raise Refusal("invalid_argument", "summary is empty. Say in a sentence what you found.")
    supports, contradicts = (
        list(dict.fromkeys(disputes.named(work, prefix, name).id for prefix in prefixes))
        for name, prefixes in (("supports", draft.supports), ("contradicts", draft.contradicts))
    )
    if both := set(supports) & set(contradicts):
        raise Refusal(
            "invalid_argument", f"finding {min(both)} is in both supports and contradicts. Name it in one."
        )
    return Finding(
        id=new_id(),
        author_id=me.agent.id,
        author=me.agent.name,
        family=me.agent.root_id,
        at=work.now,
        summary=draft.summary,
        details=draft.details,
        tags=tuple(dict.fromkeys(draft.tags)),
        subject=draft.subject if squeezed(draft.subject or "") else None,
        value=draft.value if squeezed(draft.value or "") else None,
        supports=supports,
        contradicts=contradicts,
    )


def _enter(work: Work, me: Me, finding: Finding) -> None:
    """Put a new finding into the graph."""
    changed = [finding]
    for old in disputes.rivals(work, [finding]):
        if old.author_id == finding.author_id:
            changed += disputes.correct(work, old, finding)
    rivals = disputes.rivals(work, [finding])
    named = [work.tx.get(FINDING, key) for key in finding.contradicts]
    disputes.link(work, finding, [*named, *graph.one_for_each_value(rivals)])
    agreeing = finding_queries.first_agreeing(work.tx, finding.claim) if finding.claim else None
    if agreeing and agreeing.id not in finding.supports + finding.contradicts:
        finding.supports.append(agreeing.id)
    work.tx.log(finding, of_findings.Recorded(agent=me.agent.name, **vars(me.voice)), work.now)

    if holders := graph.established(rivals):
        if review_id := _same_challenge(work, finding, holders):
            disputes.join(work, finding, review_id)
        else:
            review = opening.review_for(
                work, me.agent, opening.ReviewRequest(finding_id=finding.id), me.voice
            )
            me.remember(work, replace(me.presence, last_review=review.id))
    if rivals or finding.supersedes:
        disputes.reconsider(work, changed)


def _same_challenge(work: Work, finding: Finding, holders: list[Finding]) -> str | None:
    """An open review that already puts all of this finding's case."""
    fellows = disputes.rivals(work, holders[:1])
    for review_id in dict.fromkeys(each.challenge for each in fellows if each.pending and each.challenge):
        side = finding_queries.side_of(work.tx, review_id)
        at_stake = {each.id for each in disputes.holders(work, side)}
        if graph.may_join(finding, side) and all(each.id in at_stake for each in holders):
            return review_id
    return None


def _reply(work: Work, me: Me, finding: Finding) -> FindingReply:
    review = work.tx.get(REVIEW, finding.review_id) if finding.review_id else None
    opened = review if review and review.finding_id == finding.id else None
    related = _related(work, finding)
    return FindingReply(
        finding_id=finding.id,
        status=finding.status,
        related=related,
        session_id=opened.id if opened else None,
        operator_command=review_views.operator_command(work, opened) if opened else None,
        next=_next(work, me, finding, review, related),
    )


def _related(work: Work, finding: Finding) -> list[FindingView]:
    """What it is linked to, then what may conflict with it, then what is close to it."""
    links = [*finding.contradicts, *finding.supersedes[-RELATED:], *finding.supports][:RELATED]
    close = [each for each in searching.nearby(work, finding) if each.id not in links]
    suspects = [each.id for each in close if hints.may_conflict(finding, each)]
    keys = list(dict.fromkeys([*links, *suspects, *(each.id for each in close)]))[:RELATED]
    views = [finding_views.brief(work.tx.get(FINDING, key)) for key in keys]
    for view in views:
        view.possible_conflict = view.finding_id in suspects or None
    return views


def _next(work: Work, me: Me, finding: Finding, review: Review | None, related: list[FindingView]) -> str:
    """Tell the author what to do now that the finding is recorded."""
    own = review if review and review.author_id == me.agent.id and finding.pending else None
    if own and own.stage is Stage.THESIS:
        return (
            "This conflicts with another agent's finding, so both are disputed until you settle it together. "
            f'Give your evidence with submit_thesis(session_id="{own.id}", reasoning, root_cause).'
        )
    if own:
        return guidance.next_step(work, own, me.agent)
    if finding.status == "disputed":
        return (
            "Recorded, on one side of a dispute that is already under review. "
            f'get_session(session_id="{finding.review_id}") shows how it ends.'
        )
    if not finding.live:
        return f"This was recorded before, and has since been {finding.status}. Search for what is current."
    if suspect := next((each for each in related if each.possible_conflict), None):
        return _if_it_conflicts(finding, suspect)
    if conceded := _conceded(work, finding):
        return (
            f"Recorded, in place of your earlier finding. That concedes review {conceded.id}: "
            f"finding {conceded.finding_id} won, and is current."
        )
    if finding.supersedes:
        return "Recorded, in place of your earlier finding. It needs nothing more."
    if finding.contradicts:
        return (
            "Recorded. What it contradicts no longer stands, so no review opens: "
            "check the finding named in its replaced_by."
        )
    if finding.value and not finding.subject:
        return "Recorded. A value is compared with others only under a subject, so give one next time."
    return "Recorded. It needs nothing more."


def _conceded(work: Work, finding: Finding) -> Review | None:
    """Return the dispute that ended because this finding replaced the one at stake, if any did."""
    for key in finding.supersedes[-RELATED:]:
        review_id = work.tx.get(FINDING, key).review_id
        review = work.tx.get(REVIEW, review_id) if review_id else None
        if review and review.unopposed and review.resolved_at == finding.at:
            return review
    return None


def _if_it_conflicts(finding: Finding, suspect: FindingView) -> str:
    declare = f'record it again with contradicts="{suspect.finding_id}"'
    if suspect.author == finding.author:
        remedy = f"{declare}, which replaces that earlier finding of yours"
    elif suspect.status == "disputed":
        remedy = f"{declare}, which takes a side in the dispute about that one"
    else:
        remedy = f'call request_dialectic_review(finding_id="{finding.id}")'
    return f"Recorded, but it may conflict with finding {suspect.finding_id}. If it does, {remedy}."
