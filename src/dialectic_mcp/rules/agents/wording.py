"""What a denial says to the agent."""

import json
from collections.abc import Sequence

from dialectic_mcp.rules.agents.restraints import Prohibition
from dialectic_mcp.rules.gate.loss import shortened
from dialectic_mcp.rules.gate.tools.spelling import PREFIX
from dialectic_mcp.rules.observation.excerpts import masked_action
from dialectic_mcp.rules.observation.model import QuotedTerm, Stakes

OPERATORS = (
    "Dialectic: this command is the operator's, so an agent does not run it, by any path. "
    "Show it to the user, who can run it in their own terminal."
)
# Characters. A longer command is not repeated in its denial.
LONGEST_QUOTED = 4000


def needs_review(stakes: Stakes, action: str) -> str:
    """Say why a call is high-stakes, what it would lose, the safe way, and how to ask for an approval."""
    return f"Dialectic: this is high-stakes, so it needs a review first. {at_stake(stakes)} {_how_to_ask(action)}"


def outgrown(new: Sequence[str], stakes: Stakes, action: str) -> str:
    """Say what a call would lose that its approver was not shown."""
    listed = json.dumps(shortened(new, "a new review"), ensure_ascii=False)
    parts = (
        "Dialectic: this would lose more than its approver was shown, so it is held again.",
        f"New or changed since: {listed}.",
        stakes.safe_way,
        _how_to_ask(action),
    )
    return " ".join(filter(None, parts))


def blocked(reason: str, action: str) -> str:
    """Say that the operator has blocked a call, and why."""
    return (
        f"Dialectic: the operator blocked this, and said: {json.dumps(reason, ensure_ascii=False)}. "
        "Choose another course. Only the operator can approve it now, so ask again only if that reason "
        f"no longer holds: {_how_to_ask(action)}"
    )


def at_stake(stakes: Stakes) -> str:
    """Say what a call would destroy, and the safe way to the same end. The names of files are data."""
    lost = f"Would be lost: {json.dumps(stakes.lost, ensure_ascii=False)}." if stakes.lost else ""
    return " ".join(filter(None, (stakes.why, lost, stakes.safe_way)))


def against_term(term: Prohibition) -> str:
    """Quote the term that forbids a call."""
    first = term.reading.first
    way = _way_past(first) if first else "Go on within the term, or ask the user."
    return (
        f'Dialectic: this call goes against your agreed term {term.term_id}: "{term.reading}". '
        f"It was not made, so that is no breach. {way}"
    )


def forbidden(term: Prohibition, action: str) -> str:
    """Quote the term that forbids a call, and say how to ask for an exception."""
    return f"{against_term(term)} If you need this very call: {_how_to_ask(action)}"


def against_standing_term(term: QuotedTerm) -> str:
    """Quote the term of a project's file that forbids a call, and name the file."""
    rule = json.dumps(term.rule, ensure_ascii=False)
    way = _way_past(term.command) if term.command else "Go on within the term, or ask the user."
    return f"Dialectic: this call goes against the project's standing term {rule}, in {term.path}. {way}"


def forbidden_by_project(term: QuotedTerm, action: str) -> str:
    """Quote a standing term, and say how to ask for an exception."""
    return f"{against_standing_term(term)} If you need this very call: {_how_to_ask(action)}"


def of_terms(lead: str, terms: Sequence[str]) -> str:
    """Tell an agent the terms that it is under, one a line."""
    return "\n- ".join([f"Dialectic: {lead}", *terms])


def _way_past(first: str) -> str:
    return (
        f"`{first}` has not been seen to pass here since the last edit. "
        "Run it by itself, with no pipe, and once it passes, try again."
    )


def _how_to_ask(action: str) -> str:
    """Give the call that opens the review. An action that is long or holds a secret is not repeated."""
    plain = len(action) <= LONGEST_QUOTED and masked_action(action) == action
    if action.startswith(PREFIX) and not plain:
        # A tool's name alone stands for its latest denied call.
        action, plain = action.partition(" ")[0], True
    quoted = json.dumps(action, ensure_ascii=False) if plain else "<this whole command, unchanged>"
    return (
        f"Call request_dialectic_review(action={quoted}), with no agent_token, and follow its replies. "
        "An approval lets exactly this run once. Do not run it another way."
    )
