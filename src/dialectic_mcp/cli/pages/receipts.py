"""What a command that stepped in has done, and where that leaves the agent."""

from dialectic_mcp.cli.pages.agents import show_way_out
from dialectic_mcp.cli.pages.layout import Page
from dialectic_mcp.cli.pages.parts import coloured, show_facts, show_terms
from dialectic_mcp.cli.pages.reviews import show_result
from dialectic_mcp.rules.gate.loss import shortened
from dialectic_mcp.service.operator.retiring import Retirement
from dialectic_mcp.service.replies import AttestReply, SessionReply
from dialectic_mcp.service.views.agents import AgentSummary
from dialectic_mcp.service.views.findings import in_dispute
from dialectic_mcp.service.views.reviews import ReviewView
from dialectic_mcp.service.views.wording import Fact, counted


def decided(review: ReviewView) -> None:
    """Print the result of `decide`, with any proposed terms that it dropped."""
    page, session = Page(), review.session
    page.line(f"Review {session.session_id} ended in ", coloured(session.outcome or ""), ".")
    _matter(page, session)
    if session.outcome == "resume":
        show_terms(page, "Terms", session.conditions)
        page.field("Dropped", "\n".join(review.dropped_terms))
    _agent_status(page, review.author)


def moved(review: ReviewView) -> None:
    """Print where a review stands after the operator's move."""
    page = Page()
    page.line(f"Your move is recorded in review {review.session.session_id}.")
    _matter(page, review.session)
    show_result(page, review)
    if review.session.phase == "resolved":
        _agent_status(page, review.author)


def attested(reply: AttestReply, author: AgentSummary) -> None:
    """Print a term that was just judged, and the state of its review's follow-up."""
    page = Page()
    show_terms(page, "Term", [reply.condition])
    page.field("Follow-up", coloured(reply.follow_up))
    _agent_status(page, author)


def paused(agent: AgentSummary) -> None:
    """Confirm a pause, and say if no hook enforces it."""
    page = Page()
    advisory = "" if agent.enforced else " No hook watches it, so it learns of this at its next check-in."
    page.line((agent.agent, "bold"), " is ", coloured("paused"), f".{advisory}")
    show_way_out(page, agent)


def resumed(agent: AgentSummary, session: SessionReply | None) -> None:
    """Confirm that a pause is lifted, and on which terms."""
    page = Page()
    resolved = f", and review {session.session_id} ended in resume" if session else ""
    page.line("The pause on ", (agent.agent, "bold"), f" is lifted{resolved}.")
    show_terms(page, "Terms", agent.conditions)
    _agent_status(page, agent)


def retired(done: Retirement) -> None:
    """Confirm a retirement, with the seats that it freed and what it left as it was."""
    page, name = Page(), (done.agent, "bold")
    under = counted(sum(each != done.agent for each in done.retired), "agent")
    if not done.retired:
        page.line(name, " is already retired. Nothing changed.")
    elif done.retired == [done.agent]:
        page.line(name, " is retired. It comes back if it works again.")
    else:
        page.line(name, f" is retired, with {under} under it. Each comes back if it works again.")
    for session_id in done.freed:
        page.field("Freed", f"Review {session_id} no longer waits for it.")
    for session_id in done.still_open:
        page.field("Open", f"Its review {session_id} stays open: dialectic show {session_id}")
    for each in done.still_paused:
        page.field("Paused", f"The pause on {each} stays.")


def _matter(page: Page, session: SessionReply) -> None:
    """Print the action or the findings that a resolved review settled."""
    if session.phase != "resolved":
        return
    if session.action:
        page.field("Approved" if session.outcome == "resume" else "Refused", (session.action, "bold"))
    if session.action and session.outcome == "resume":
        lost = shortened(session.evidence.lost or (), f"review {session.session_id}")
        show_facts(page, [Fact("May lose", "\n".join(lost), kind="loss")])
    show_facts(page, in_dispute(session.evidence.findings, whole=False))


def _agent_status(page: Page, agent: AgentSummary) -> None:
    page.field("Agent", agent.agent, ": ", coloured(agent.status))
    page.field("", agent.reason if agent.status == "paused" else None)
    show_way_out(page, agent)
