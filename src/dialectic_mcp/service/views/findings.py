"""A finding: what it states, its links to others, and its side in a dispute."""

from collections.abc import Sequence

from dialectic_mcp.rules.clipping import clipped, flattened
from dialectic_mcp.service.findings.finding_views import LABEL
from dialectic_mcp.service.replies import FindingView
from dialectic_mcp.service.views.wording import Fact

SHORT_SUMMARY = 200


def statement(finding: FindingView) -> str:
    """Write a finding's subject and value, such as "api port = 8080". It is empty if there is neither."""
    return " = ".join(filter(None, (finding.subject, finding.value)))


def links(finding: FindingView) -> dict[str, list[str]]:
    """Return the ids of the findings that this one is linked to, by the name of the link."""
    every = {
        "supports": finding.supports,
        "contradicts": finding.contradicts,
        "contradicted by": finding.contradicted_by,
        "supersedes": finding.supersedes,
        "replaced by": [finding.replaced_by] if finding.replaced_by else None,
    }
    return {name: ids for name, ids in every.items() if ids}


def in_dispute(findings: Sequence[FindingView] | None, *, whole: bool) -> list[Fact]:
    """Word the new finding of a dispute, and then those that it conflicts with. Unless `whole`, each is short."""
    facts = []
    for number, each in enumerate(findings or ()):
        finding = each if whole else _shortened(each)
        text = f"{finding.summary} [{statement(finding)}]" if finding.value else finding.summary
        source = f"{finding.finding_id} by {finding.author}, {finding.status}"
        facts.append(Fact("Against" if number else "Finding", text, source, kind="whole"))
        if finding.details:
            facts.append(Fact("", finding.details))
    return facts


def _shortened(finding: FindingView) -> FindingView:
    limits = {"summary": SHORT_SUMMARY, "subject": LABEL, "value": LABEL}
    texts = {name: clipped(flattened(getattr(finding, name) or ""), most) for name, most in limits.items()}
    return finding.model_copy(update=texts | {"details": None})
