"""What needs a person."""

import time
from collections.abc import Sequence

from dialectic_mcp.cli.pages.layout import Page, shortened
from dialectic_mcp.cli.pages.parts import COLOURS, age, aside, show_facts, show_steps, show_terms
from dialectic_mcp.service.views.inbox import InboxItem

INDENT = 2


def show_inbox(page: Page, items: Sequence[InboxItem]) -> None:
    """Print each item with its command. Its background is kept short; what the command would approve is not."""
    for number, item in enumerate(items):
        if number:
            page.blank()
        page.line(
            (item.agent, "bold"), " ", (item.headline, COLOURS.get(item.tone, "")), aside(age(item.since))
        )
        page.field("Title", item.title, indent=INDENT)
        page.field("Why", item.why, indent=INDENT)
        page.field("Review", item.session_id, indent=INDENT)
        page.field("Where", shortened(item.where(time.time())), indent=INDENT)
        show_facts(page, [*item.facts(), *item.arguments], indent=INDENT, brief=True)
        show_steps(page, item.steps, indent=INDENT, brief=True)
        show_terms(page, "Terms", item.conditions, indent=INDENT)
        page.field("Command", item.effect, indent=INDENT)
        page.command(item.operator_command)
