"""Reviews: as a list, and one as a conversation."""

from collections.abc import Sequence

from dialectic_mcp.cli.common import plain
from dialectic_mcp.cli.pages.findings import show_dispute
from dialectic_mcp.cli.pages.layout import LABEL, Column, Page, Part, cut_end, cut_name
from dialectic_mcp.cli.pages.phrases import (
    age,
    clock,
    coloured,
    count,
    show_terms,
    term,
    values,
    whereabouts,
)
from dialectic_mcp.cli.pages.steps import show_steps
from dialectic_mcp.rules.clipping import flattened
from dialectic_mcp.rules.conditions.terms import differences
from dialectic_mcp.service.operator.overview import Story
from dialectic_mcp.service.operator.retelling import Entry, result
from dialectic_mcp.service.replies import SessionSummary

_COLUMNS = (
    Column("ID"),
    Column("AGE", right=True),
    Column("STATE"),
    Column("AUTHOR", cut_name),
    Column("REVIEWER", cut_name),
    Column("ABOUT", cut_end),
)
_KINDS = {
    "verdict": "of a verdict",
    "high_stakes": "of a high-stakes action",
    "contradiction": "of a disputed finding",
    "peer": "for a second opinion",
    None: "with its own critic",
}
_ENDED_BY = {
    "agreement": "both sides accepted the same terms",
    "synthesis": "the contradictions were resolved",
    "refutation": "the thesis was refuted",
    "withdrawn": "the author withdrew",
    "closed": "the dispute went away",
    "rounds": "the rounds ran out",
    "timeout": "a move did not come in time",
    "request": "a side asked for a person",
    "no_reviewer": "nobody who may review this is at hand",
    "policy": "only the operator can resume this matter",
    "operator": "the operator decided",
}
_DUE = {"author": "the author", "reviewer": "the reviewer", "either": "either side"}
_ENDS = {"block": "blocks", "escalate": "asks for the operator", "withdraw": "withdraws"}
_SEAT_GOES_TO = {"evidence": "the evidence reviewer", "model": "the model", "operator": "the operator"}
# The follow-up tells these better than a line of their own.
_UNTOLD = ("terms_bound", "term_met", "term_breached")
INDENT = 2


def show_list(page: Page, sessions: Sequence[SessionSummary]) -> None:
    """Print a table with a row for each review."""
    rows = [
        ((s.session_id, "bold"), age(s.opened_at), _state(s), s.author, s.reviewer or "-", _about(s))
        for s in sessions
    ]
    page.table(_COLUMNS, rows)


def _about(session: SessionSummary) -> str:
    return flattened(plain(session.about or "-"))


def _state(session: SessionSummary) -> Part:
    if session.mode == "internal":
        return f"internal{'' if session.phase == 'resolved' else ', open'}", "dim"
    if session.phase != "resolved":
        return coloured(session.phase)
    if session.follow_up:
        return f"resume, {session.follow_up}", coloured(session.follow_up)[1]
    return coloured(result(session.outcome, session.ended_by, session.unopposed) or session.phase)


def show_story(page: Page, story: Story, *, commands: bool = True) -> None:
    """Print a whole review: what it is about, its transcript, its evidence and its result."""
    _opening(page, story)
    terms_id = None
    for entry in story.entries:
        if entry["move"] not in _UNTOLD:
            _entry(page, story, entry, terms_id)
            terms_id = entry.get("terms_id", terms_id)
    page.blank()
    _evidence(page, story)
    page.blank()
    show_result(page, story, commands=commands)


def show_result(page: Page, story: Story, *, commands: bool = True) -> None:
    """Where the review stands, its terms, and what it needs of the operator."""
    session = story.session
    if session.unopposed:
        won = ": the older one was conceded or replaced, so nothing was left to decide."
        page.field(
            "Outcome", ("The new finding won", "green"), won, (" (Stored as block, withdrawn.)", "dim")
        )
    elif story.ending:
        outcome = result(session.outcome, session.ended_by)
        lead: list[Part] = [coloured(outcome), ": "] if outcome else []
        defeat = f", by {', '.join(session.defeated_by)}" if session.defeated_by else ""
        page.field("Outcome", *lead, f"{_ENDED_BY[story.ending]}{defeat}.")
    else:
        due = f"round {session.round} of {session.rounds}. It is the move of {_DUE[session.whose_move]}."
        page.field("Now", f"{session.phase.capitalize()}, {due}")
    page.field("Still open", ", ".join(each.id for each in session.concerns if each.open))
    if session.follow_up:
        page.field("Follow-up", coloured(session.follow_up))
        show_terms(page, "", session.conditions)
    elif session.phase != "resolved" and session.conditions:
        show_terms(page, "Terms", session.conditions)
        page.field("", (session.terms_id or "", "dim"))
    for need in story.needs if commands else ():
        page.blank()
        page.field("Command", need.effect)
        page.command(need.operator_command)


def _opening(page: Page, story: Story) -> None:
    session = story.session
    kind = f" {_KINDS[session.trigger]}, opened {age(session.opened_at)} ago: "
    page.line((f"Review {session.session_id}", "bold"), kind, _state(session))
    page.field("Author", session.author, (f" ({whereabouts(story.author)})", "dim"))
    if session.reviewer and session.mode == "external":
        named = session.reviewer != session.reviewer_kind
        page.field("Reviewer", session.reviewer, (f" ({session.reviewer_kind})" if named else "", "dim"))
    page.field("Cause", session.recorded_cause)
    page.field("Your note", session.evidence.operator_note)
    if session.issue_description not in [each.summary for each in session.evidence.findings or ()]:
        page.field("Issue", session.issue_description)
    page.field("Action", session.action and (session.action, "bold"))
    page.field("Folder", session.folder)
    page.field("Held", session.evidence.why_held)
    page.field("Would lose", "\n".join(session.evidence.lost or ()))
    show_dispute(page, session.evidence.findings, whole=True)
    for concern in session.concerns:
        if concern.carried:
            page.field(concern.id, concern.text, (" (from the review that was blocked)", "dim"))


def _entry(page: Page, story: Story, entry: Entry, terms_id: str | None) -> None:
    move = entry["move"]
    page.blank()
    deed = _deed(entry, story.session.trigger, changed=entry.get("terms_id", terms_id) != terms_id)
    speaker: list[Part] = [(entry["agent"], "bold"), f" {deed}"] if deed else [(_aside(entry), "dim")]
    time = clock(entry["at"], [story.entries[0]["at"]])
    page.field(time, *speaker, width=len(time))
    if not deed:
        return
    page.field(">", entry.get("reasoning") or entry.get("note"), indent=INDENT, width=2)
    # A concern names a claim by its id. Splitting drops bullets and signs, so the words above are whole.
    for number, claim in enumerate(entry.get("claims", ())):
        said: list[Part] = (
            [(claim["text"], "dim")] if number else [entry["root_cause"], (" (root cause)", "dim")]
        )
        page.field(claim["id"], *said, indent=INDENT)
    _objections(page, entry)
    page.field("Names" if move == "end" else "Answers", ", ".join(entry.get("addresses", ())), indent=INDENT)
    _terms(page, story, entry, terms_id)


def _deed(entry: Entry, trigger: str | None, *, changed: bool) -> str | None:
    """What a speaker did; None for what the server did."""
    match entry["move"]:
        case "request" if entry.get("by_operator"):
            return "opens a review, to set terms"
        case "request" if trigger == "contradiction":
            return "has a finding that goes to review"
        case "request":
            return "asks for a review"
        case "thesis":
            return "states a thesis"
        case "antithesis":
            raised = (
                f"raises {count(len(entry['concerns']), 'concern')}"
                if entry["concerns"]
                else "has no objection"
            )
            return f"as its own critic {raised}" if entry["role"] == "critic" else raised
        case "synthesis" if entry["agrees"]:
            return "would agree on other terms" if changed else "agrees"
        case "synthesis":
            return "disagrees, and proposes other terms" if changed else "disagrees"
        case "end":
            return _ENDS[entry["end"]]
        case "decision":
            return f"decides: {entry['outcome']}"
        case "evidence":
            return f"gives evidence for {entry['condition_id']}"
        case "judgement":
            return f"judges {entry['condition_id']} {'met' if entry['met'] else 'not met'}"
    return None


def _aside(entry: Entry) -> str:
    """Describe an entry that the server made, such as a change of reviewer."""
    note = entry.get("note") or f"{entry['move'].replace('_', ' ').capitalize()}."
    heir = entry.get("passed_to")
    return f"{note} The seat goes to {_SEAT_GOES_TO.get(heir, heir)}." if heir else str(note)


def _objections(page: Page, entry: Entry) -> None:
    for concern in entry.get("concerns", ()):
        link = "the server's guess:" if concern["inferred"] else "against"
        against = f" ({link} {concern['claim']})" if concern.get("claim") else ""
        page.field(concern["id"], concern["text"], (against, "dim"), indent=INDENT)
    for each in entry.get("discrepancies", ()):
        quoted = f"{each['metric']} as {each['observed']:g}; the server had {each['live']:g}"
        page.field("Quotes", quoted, indent=INDENT)


def _terms(page: Page, story: Story, entry: Entry, before: str | None) -> None:
    """Print the terms that an entry proposes: the first set whole, and later ones as differences."""
    if entry["move"] == "decision" and entry["outcome"] == "resume":
        after = story.session.terms_id
    else:
        after = entry.get("terms_id")
    if after is None or after == before:
        return
    lines: list[list[Part]]
    if before is None:
        lines = [term(each.text, each.readings) for each in story.offers[after]]
    else:
        added, removed = differences(story.offers[after], story.offers[before])
        lines = [[(f"- {each}", "red")] for each in removed]
        lines += [[(f"+ {each}", "green")] for each in added]
    for number, parts in enumerate(lines):
        page.field("" if number else "Terms", *parts, indent=INDENT)


def _evidence(page: Page, story: Story) -> None:
    evidence = story.session.evidence
    show_steps(page, evidence.request, evidence.steps)
    page.field("Metrics", values(evidence.metrics_then), ("  when it opened", "dim"))
    page.field("", values(evidence.metrics_now), ("  now", "dim"))
    if story.session.phase != "resolved" and evidence.check_ins:
        for name in "EISV":
            page.field("", (f"{name}: {evidence.drivers[name]}", "dim"))
    record = f"{evidence.record['kept']} kept, {evidence.record['breached']} breached"
    hook = "A hook enforces its pauses." if evidence.enforced else "No hook watches it."
    page.field("Record", f"{count(evidence.check_ins, 'check-in')}; terms: {record}. {hook}")
    for number, past in enumerate(evidence.precedents or ()):
        outcome = result(past.outcome, past.ended_by, past.unopposed) or past.ended_by
        ended = ", ".join(filter(None, (outcome, past.follow_up)))
        label = "" if number else "Similar"
        page.brief(
            (label.ljust(LABEL), "dim"), f"{past.session_id} {ended}: ", past.root_cause or past.about or ""
        )
        if past.synthesis:
            page.brief(" " * LABEL, ("Synthesis: ", "dim"), past.synthesis)
