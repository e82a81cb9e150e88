"""What the host's prompt shows to the person who decides there."""

from dialectic_mcp.rules.agents.quoting import one_line
from dialectic_mcp.rules.gate.loss import NOTHING_SEEN, shortened
from dialectic_mcp.rules.observation.model import Excerpt, Intent
from dialectic_mcp.rules.review.model import Review

# Characters of the author's own words. What a yes would approve, the terms, is never cut.
LONGEST = 400


def of_action(review: Review, excerpt: Excerpt) -> str:
    """Ask about a high-stakes action, with what it would lose as of now."""
    lost = shortened(excerpt.lost or (), f"`dialectic show {review.id}`")
    evidence = [
        ("Folder", excerpt.folder),
        ("Why it is held", excerpt.why or "A term forbids it."),
        ("Would be lost", "; ".join(lost) or NOTHING_SEEN),
    ]
    return _text(f"Dialectic: review {review.id} waits for you. Yes runs this once.", evidence, review)


def of_held_call(call: Intent) -> str:
    """Ask about a call that the gate holds, at its first try."""
    excerpt = call.excerpt
    lost = shortened(excerpt.lost or (), "`dialectic gate --all COMMAND`")
    evidence = [
        ("Folder", excerpt.folder),
        ("Why it is held", excerpt.why),
        ("Would be lost", "; ".join(lost) or NOTHING_SEEN),
        ("Copy", call.copy),
        ("To stop being asked", call.allow_command),
    ]
    return "\n".join(["Dialectic: this is high-stakes. Yes runs it once.", *_labelled(evidence)])


def of_pause(review: Review, cause: str) -> str:
    """Ask about a pause."""
    lead = f"Dialectic: review {review.id} waits for you. Yes lifts the agent's pause, and runs this call."
    return _text(lead, [("Paused", cause)], review)


def _labelled(evidence: list[tuple[str, str | None]]) -> list[str]:
    """Write a labelled line for each thing. No text of an agent's can start a line of its own."""
    return [f"{label}: {one_line(text, 5 * LONGEST)}" for label, text in evidence if text]


def _text(lead: str, evidence: list[tuple[str, str | None]], review: Review) -> str:
    lines = [lead, *_labelled(evidence)]
    thesis = " ".join(f"{each.text.rstrip('.')}." for each in review.claims)
    lines.append(f"The agent says: {one_line(thesis or review.issue or 'nothing', LONGEST)}")
    lines += [f"Open concern: {one_line(each.text, LONGEST)}" for each in review.open_concerns[:3]]
    terms = [" and ".join(map(str, each.readings)) or each.text for each in review.terms]
    lines += [f"Term: {one_line(each, len(each))}" for each in terms] or ["Terms: none"]
    return "\n".join(lines)
