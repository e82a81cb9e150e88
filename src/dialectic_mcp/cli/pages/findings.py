"""Findings, as a list."""

import time
from collections.abc import Sequence

from dialectic_mcp.cli.pages.layout import Page, shortened
from dialectic_mcp.cli.pages.parts import coloured
from dialectic_mcp.service.findings.finding_views import FEW
from dialectic_mcp.service.replies import FindingView
from dialectic_mcp.service.views.findings import links, statement
from dialectic_mcp.service.views.wording import ago

INDENT = 2


def show_list(page: Page, findings: Sequence[FindingView], *, whole: bool) -> None:
    """Print findings. Unless `whole`, long texts and lists of links are cut.

    What an agent wrote is indented, so it cannot pass for another finding's heading.
    """
    for number, each in enumerate(findings):
        if number:
            page.blank()
        source = f"  {each.author}  {ago(each.at, time.time())}"
        page.line((each.finding_id, "bold"), "  ", coloured(each.status), (source, "dim"))
        tags = f"tags: {', '.join(each.tags)}" if each.tags else None
        for text in filter(None, (each.summary, statement(each), each.details, tags)):
            page.line(shortened(text) if page.fitted and not whole else text, indent=INDENT)
        linked = [f"{name} {_ids(ids, whole=whole)}" for name, ids in links(each).items()]
        if each.session_id:
            linked.append(f"review {each.session_id}")
        if linked:
            page.line(("; ".join(linked), "dim"), indent=INDENT)


def _ids(ids: Sequence[str], *, whole: bool) -> str:
    if whole or len(ids) <= FEW:
        return ", ".join(ids)
    return f"{', '.join(ids[-FEW:])} and {len(ids) - FEW} earlier"
