"""What a notification says: who needs what, why, and where to settle it."""

import json
import re
import shlex

from dialectic_mcp.rules.agents.quoting import one_line
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.notices.contents import LEFT_OUT
from dialectic_mcp.service.views.inbox import InboxItem
from dialectic_mcp.settings import Settings

_WANTS = {
    "decide": "needs your decision",
    "review": "waits for your move",
    "resume": "is paused",
    "attest": "has evidence to be judged",
    "idle_terms": "has idle terms",
}
# Together these keep a text under Discord's 2,000 characters, unless it is mostly escapes.
LONGEST_LINE = 200
LONGEST_CAUSE = 450
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_/-]{0,79}")
# The last character before the rest of a mention, a tag, an entity, a Markdown link or a URL.
_OPENING = re.compile(r"[@<](?=\S)|&(?=#?\w+;)|\](?=[(\[:])|:(?=//)|(?<=\bwww)\.", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


@immutable
class Message:
    """A notification as plain text, and its inbox item as JSON."""

    title: str
    text: str
    item: str


def message(item: InboxItem, settings: Settings, *, more: bool = False) -> Message:
    """Word an item. With `more`, add that older things wait too."""
    # Services escape a title less reliably than a body, so it holds nothing that would need it.
    who = item.agent if _PLAIN_NAME.fullmatch(item.agent) else "An agent"
    terms = [each.text for each in item.conditions or () if each.text != LEFT_OUT]
    fields = {
        "Agent": f"{item.agent}, in {item.cwd}" if item.cwd else item.agent,
        "What": f"It {item.headline}.",
        "Why": item.why,
        "Cause": item.recorded_cause,
        "Issue": item.issue_description,
        "Action": item.action,
        "Root cause": item.root_cause,
        "Terms": "; ".join(terms),
        "Review": item.session_id,
    }
    lines = [
        f"{label}: {inert(text, LONGEST_CAUSE if label == 'Cause' else LONGEST_LINE)}"
        for label, text in fields.items()
        if text
    ]
    if more:
        lines.append("Older things wait in the inbox too, and are not announced.")
    lines.append(_where(settings))
    as_json = json.dumps(item.model_dump(mode="json", exclude_none=True))
    return Message(f"Dialectic: {who} {_WANTS[item.need]}", "\n".join(lines), as_json)


def inert(text: str, most: int) -> str:
    """Make one line of a text, which reads the same but mentions nobody and opens no tag or link.

    Apprise escapes for the format that a service declares. This also holds where a service reads
    mentions in plain text, or where a webhook hands the text on.
    """
    return _OPENING.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", one_line(text, most))


def _where(settings: Settings) -> str:
    """Say where to settle it. The command that approves is not given: the evidence should be read first."""
    # A PostgreSQL URL is not for a chat room, and some would read its `user@host` as a mention.
    db = f" --db {shlex.quote(str(settings.db))}" if settings.db.named and settings.db.path else ""
    if settings.notify.link:
        return f"Settle it at {settings.notify.link} or with: dialectic inbox{db}"
    return f"Settle it in dialectic console, or with: dialectic inbox{db}"


def sample(settings: Settings, since: str) -> Message:
    """Word the made-up item that `dialectic notify --test` sends."""
    item = InboxItem(
        agent="test",
        status="active",
        need="decide",
        headline="does not exist",
        since=since,
        why="This is a test from dialectic notify --test. Nothing needs you.",
        effect="Lists what really needs you.",
        operator_command="dialectic inbox",
    )
    return message(item, settings)
