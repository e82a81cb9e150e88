"""The inbox item that a notification carries, without what must not leave the machine."""

from typing import Any

from dialectic_mcp.rules.agents.model import Pause
from dialectic_mcp.rules.agents.names import head_of
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.masking import mask
from dialectic_mcp.service.notices import needs
from dialectic_mcp.service.replies import ConditionView
from dialectic_mcp.service.views import inbox
from dialectic_mcp.service.views.inbox import InboxItem
from dialectic_mcp.service.work import Work
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.notice_queries import Notice

LEFT_OUT = "..."
# The fields that hold only the server's own words and ids. One that is added to the item stays out until named here.
_ALWAYS_SENT = frozenset(
    "status last_activity need headline since why session_id trigger phase outcome ended_by finding_id effect "
    "operator_command".split()
)
# A conversation's name holds a UUID, which masking would cut.
_NAMES = frozenset(("agent", "host"))


def item_for(work: Work, notice: Notice) -> InboxItem | None:
    """Build the item that a notice announces, as it is now. Return None if it no longer needs a person."""
    item = _in_inbox(work, notice) if needs.still_stands(work, notice.key, notice.subject) else None
    if item is None:
        return None
    fields = item.model_dump(exclude_none=True)
    if not work.settings.notify.excerpts:
        fields = {name: fields[name] for name in fields.keys() & _ALWAYS_SENT} | _unquoted(work, item)
    # What an agent or the operator wrote is stored as it was written.
    urls = [each.get_secret_value() for each in work.settings.notify.urls]
    written = {name: _masked(fields[name], urls) for name in fields.keys() - _ALWAYS_SENT - _NAMES}
    return InboxItem(**fields | written)


def _in_inbox(work: Work, notice: Notice) -> InboxItem | None:
    need, _, rest = notice.key.partition(":")
    if need in ("resume", "idle_terms"):
        name = work.tx.get(AGENT, notice.subject).name
        items = inbox.of_pauses(work) if need == "resume" else inbox.of_idle_agents(work)
        return next((each for each in items if each.agent == name), None)
    for item in inbox.of_review(work, work.tx.get(REVIEW, notice.subject)):
        if need != "attest" or rest in [each.id for each in item.conditions or ()]:
            return item
    return None


def _unquoted(work: Work, item: InboxItem) -> dict[str, Any]:
    """Return the item's agent, cause and terms in forms that have no text of an agent's."""
    review = work.tx.get(REVIEW, item.session_id) if item.session_id else None
    terms = [*review.terms, *(each.condition for each in review.agreed)] if review else []
    pause = review.pause if review else work.agent(item.agent).pause
    return {
        "agent": _bare_name(item.agent),
        "host": item.host,
        "operator_command": _bare_command(work, item),
        # A review with a cause and no pause is about a rejected claim, and that cause quotes nothing.
        "recorded_cause": _bare_cause(pause) if pause and item.recorded_cause else item.recorded_cause,
        "conditions": [_bare_term(each, terms).model_dump() for each in item.conditions or ()] or None,
    }


def _bare_cause(pause: Pause) -> str:
    """Return the server's own sentence about a pause. That of a breach can quote a term or a reviewer."""
    return "It breached an agreed term." if pause.cause.kind == "breach" else pause.cause.reason


def _bare_name(name: str) -> str:
    """Return an agent's name without its own part, which a delegate chose."""
    head = head_of(name)
    return name if name == head else f"{head}/{LEFT_OUT}"


def _bare_command(work: Work, item: InboxItem) -> str:
    """Return the operator's command with a delegate's id in place of its name."""
    if item.agent == head_of(item.agent):
        return item.operator_command
    return item.operator_command.replace(f" {item.agent} ", f" {work.agent(item.agent).id} ")


def _bare_term(view: ConditionView, terms: list[Condition]) -> ConditionView:
    """Show a term by its readings alone. An attested one has none, so it keeps only its id and state."""
    term = next((each for each in terms if each.text == view.text), None)
    readings = [each.without_subject() for each in term.readings] if term else []
    text = "; ".join(readings) or LEFT_OUT
    return ConditionView(id=view.id, text=text, kind=view.kind, readings=readings, state=view.state)


def _masked(value: Any, known: list[str]) -> Any:
    """Mask the secrets in every text within a value."""
    if isinstance(value, dict):
        return {name: _masked(each, known) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, known) for each in value]
    return mask(value, known) if isinstance(value, str) else value
