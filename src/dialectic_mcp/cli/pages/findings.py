"""Findings: as a list, and as the sides of a dispute."""

from collections.abc import Sequence

from dialectic_mcp.cli.pages.layout import Page, shortened
from dialectic_mcp.cli.pages.phrases import age, coloured
from dialectic_mcp.service.findings.finding_views import FEW, LABEL
from dialectic_mcp.service.replies import FindingView

_LINKS = ("supports", "contradicts", "contradicted_by", "supersedes")
INDENT = 2


def show_list(page: Page, findings: Sequence[FindingView], *, whole: bool) -> None:
    """Print findings. Unless `whole`, long texts and lists of links are cut.

    What an agent wrote is indented, so it cannot pass for another finding's heading.
    """
    for number, each in enumerate(findings):
        if number:
            page.blank()
        source = f"  {each.author}  {age(each.at)} ago"
        page.line((each.finding_id, "bold"), "  ", coloured(each.status), (source, "dim"))
        stated = " = ".join(filter(None, (each.subject, each.value)))
        tags = f"tags: {', '.join(each.tags)}" if each.tags else None
        for text in filter(None, (each.summary, stated, each.details, tags)):
            page.line(shortened(text) if page.fitted and not whole else text, indent=INDENT)
        if links := _links(each, whole=whole):
            page.line(("; ".join(links), "dim"), indent=INDENT)


def _links(finding: FindingView, *, whole: bool) -> list[str]:
    links = [
        f"{name.replace('_', ' ')} {_ids(ids, whole=whole)}"
        for name in _LINKS
        if (ids := getattr(finding, name))
    ]
    if finding.replaced_by:
        links.append(f"replaced by {finding.replaced_by}")
    if finding.session_id:
        links.append(f"review {finding.session_id}")
    return links


def _ids(ids: Sequence[str], *, whole: bool) -> str:
    if whole or len(ids) <= FEW:
        return ", ".join(ids)
    return f"{', '.join(ids[-FEW:])} and {len(ids) - FEW} earlier"


def show_dispute(
    page: Page, findings: Sequence[FindingView] | None, *, whole: bool = False, indent: int = 0
) -> None:
    """The new finding of a dispute, then those that it conflicts with."""
    for number, each in enumerate(findings or ()):
        said = each.summary if whole else shortened(each.summary)
        if each.subject and each.value:
            stated = (text if whole else shortened(text, LABEL) for text in (each.subject, each.value))
            said += f" [{' = '.join(stated)}]"
        source = f" ({each.finding_id} by {each.author}, {each.status})"
        page.field("Against" if number else "Finding", said, (source, "dim"), indent=indent)
        page.field("", each.details if whole else None, indent=indent + 2)
