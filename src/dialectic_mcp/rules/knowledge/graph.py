"""How findings stand to each other, and what a challenge and its end do to them.

A finding that conflicts with an established one is pending until its review ends. Only a resume, or the
author's own correction, retires an established finding, so no two established findings ever conflict.
"""

from collections.abc import Iterable, Sequence

from dialectic_mcp.rules.knowledge.model import Finding

MOST_DEFENDERS = 20


def conflict(one: Finding, other: Finding) -> bool:
    """Whether either finding contradicts the other, by a link or by its value."""
    return other.id in one.contradicts or one.id in other.contradicts or values_differ(one, other)


def values_differ(one: Finding, other: Finding) -> bool:
    """Whether two findings give the same subject different values."""
    return bool(one.claim and other.claim and one.claim[0] == other.claim[0] and one.claim != other.claim)


def oldest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings by age, and drop repeats."""
    return sorted({each.id: each for each in findings}.values(), key=lambda each: (each.at, each.id))


def established(findings: Iterable[Finding]) -> list[Finding]:
    """Keep the live findings that are not themselves challenges under review."""
    return [each for each in findings if each.established]


def one_for_each_value(findings: Iterable[Finding]) -> list[Finding]:
    """Keep only the first finding for each subject and value, and all that lack either."""
    first: dict[object, Finding] = {}
    for each in findings:
        first.setdefault(each.claim or each.id, each)
    return list(first.values())


def link(finding: Finding, other: Finding) -> bool:
    """Note on both that `finding` contradicts `other`. False if they knew."""
    if finding.id in other.contradicted_by:
        return False
    other.contradicted_by.append(finding.id)
    if other.id not in finding.contradicts:
        finding.contradicts.append(other.id)
    return True


def may_join(finding: Finding, side: Sequence[Finding]) -> bool:
    """Whether it says what a challenge under review says already."""
    alike = any(
        finding.family == each.family
        or each.id in finding.supports
        or (finding.claim is not None and finding.claim == each.claim)
        for each in side
    )
    return alike and not any(conflict(finding, each) for each in side)


def challenge(finding: Finding, review_id: str) -> None:
    """Mark a finding as disputed, and as pending on that review."""
    finding.status, finding.pending, finding.replaced_by = "disputed", True, None
    finding.challenge = finding.review_id = review_id


def supersede(old: Finding, new: Finding) -> None:
    """Retire `old` in favour of `new`, and link the two."""
    old.status, old.pending, old.replaced_by = "superseded", False, new.id
    new.supersedes.append(old.id)


def refute(finding: Finding, prevailing: Sequence[Finding]) -> None:
    """Retire a finding whose challenge failed, and point it at the first one that prevailed."""
    finding.status, finding.pending = "refuted", False
    finding.replaced_by = prevailing[0].id if prevailing else None


def restate(finding: Finding, rivals: Sequence[Finding]) -> bool:
    """Give an established finding the status that its live rivals leave it. False if nothing changed."""
    before = finding.status, finding.review_id
    finding.status = "disputed" if rivals else "current"
    finding.review_id = rivals[0].challenge if rivals else finding.review_id
    return before != (finding.status, finding.review_id)


def defenders(holders: Sequence[Finding], challenger: Finding) -> list[Finding]:
    """Return the findings at stake whose authors may defend them, oldest first.

    Of the challenger's relatives only the first may, and only if no outsider's finding is at stake.
    Otherwise a delegate could repeat the old value, and then concede for everybody.
    """
    others = [each for each in holders if each.author_id != challenger.author_id]
    outside = [each for each in others if each.family != challenger.family]
    return outside[:MOST_DEFENDERS] or others[:1]
