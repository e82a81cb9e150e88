"""What needs a person."""

from collections.abc import Sequence

from dialectic_mcp.cli.pages.findings import show_dispute
from dialectic_mcp.cli.pages.layout import SHORT, Page, shortened
from dialectic_mcp.cli.pages.phrases import age, show_terms, whereabouts
from dialectic_mcp.cli.pages.steps import show_steps
from dialectic_mcp.service.operator.operator_views import InboxItem

_TITLES = {
    "decide": ("needs your decision", "yellow"),
    "review": ("waits for your move", "yellow"),
    "resume": ("is paused", "red"),
    "attest": ("has evidence to be judged", "yellow"),
    "idle_terms": ("has idle terms", ""),
}
CONCERNS = 3
INDENT = 2
# A cause ends on the command and the error.
CAUSE = 800


def show_inbox(page: Page, items: Sequence[InboxItem]) -> None:
    """Print each item with its background and its command."""
    for number, item in enumerate(items):
        if number:
            page.blank()
        _item(page, item)


def _item(page: Page, item: InboxItem) -> None:
    """Print one item.

    Background is kept short. What the command would approve, the action and the terms, is never cut.
    """
    concerns = [each.text for each in item.concerns or ()]
    unseen = len(concerns) - CONCERNS
    repeated = item.findings and item.findings[0].summary == item.issue_description
    page.line((item.agent, "bold"), " ", _TITLES[item.need], (f" ({age(item.since)})", "dim"))
    background = [
        ("Why", item.why),
        ("Review", item.session_id),
        ("Where", whereabouts(item)),
        ("Your note", item.operator_note) if item.operator_note else ("Cause", item.recorded_cause),
        ("Issue", None if repeated else item.issue_description),
        ("It says", item.root_cause),
        *(("Concern", text) for text in concerns[:CONCERNS]),
        ("", f"and {unseen} more: dialectic show {item.session_id}" if unseen > 0 else None),
        ("Last word", item.their_reasoning),
    ]
    for label, text in background:
        page.field(label, text and shortened(text, CAUSE if label == "Cause" else SHORT), indent=INDENT)
    show_steps(page, item.request, item.steps, indent=INDENT, brief=True)
    page.field("Action", item.action and (item.action, "bold"), indent=INDENT)
    page.field("Folder", item.folder, indent=INDENT)
    page.field("Held", item.why_held, indent=INDENT)
    page.field("Would lose", "\n".join(item.lost or ()), indent=INDENT)
    show_dispute(page, item.findings, indent=INDENT)
    show_terms(page, "Terms", item.conditions or (), indent=INDENT)
    page.field("Command", item.effect, indent=INDENT)
    page.command(item.operator_command)
