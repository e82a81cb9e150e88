"""What needs a person."""

from collections.abc import Sequence

from dialectic_mcp.cli.pages.layout import Page, cut_end, one_line
from dialectic_mcp.cli.pages.phrases import age, show_findings, show_terms, whereabouts
from dialectic_mcp.service.operator_replies import InboxItem

_TITLES = {
    "decide": ("needs your decision", "yellow"),
    "review": ("waits for your move", "yellow"),
    "resume": ("is paused", "red"),
    "attest": ("has evidence to be judged", "yellow"),
    "idle_terms": ("has idle terms", ""),
}
# Background is kept short. What the command would approve, the action and the terms, is never cut.
BACKGROUND = 200
INDENT = 2


def show_inbox(page: Page, items: Sequence[InboxItem]) -> None:
    for number, item in enumerate(items):
        if number:
            page.blank()
        _item(page, item)


def _item(page: Page, item: InboxItem) -> None:
    page.line((item.agent, "bold"), " ", _TITLES[item.need], (f" ({age(item.since)})", "dim"))
    background = [
        ("Why", item.why),
        ("Review", item.session_id),
        ("Where", whereabouts(item)),
        ("Your note", item.operator_note) if item.operator_note else ("Cause", item.recorded_cause),
        ("Issue", item.issue_description),
        ("It says", item.root_cause),
        *(("Concern", each.text) for each in item.concerns or ()),
        ("Last word", item.their_reasoning),
    ]
    for label, text in background:
        page.field(label, text and cut_end(one_line(text), BACKGROUND), indent=INDENT)
    page.field("Action", item.action and (item.action, "bold"), indent=INDENT)
    show_findings(page, item.findings, INDENT)
    show_terms(page, "Terms", item.conditions or (), indent=INDENT)
    page.field("Command", item.effect, indent=INDENT)
    page.command(item.operator_command)
