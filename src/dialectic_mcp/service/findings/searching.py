"""Searching findings, and past reviews as precedents."""

from collections.abc import Iterable
from itertools import islice

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.knowledge import precedents, ranking, words
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.knowledge.values import squeezed
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.findings import finding_views
from dialectic_mcp.service.replies import FindingView, Precedent, SearchReply
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import finding_queries, full_text
from dialectic_mcp.store.tables import live_text, precedent_text, retired_text

PRECEDENTS = 3
# How many past reviews are read in order to choose those.
COMPARED = 12
SIMILAR = 8
# Looking for similar things is a side job, so it takes fewer words and texts than a search.
SIDE_TERMS = SIDE_DEPTH = 20
# A shorter start of an id could be a word, such as "added".
SHORTEST_ID = 8
# How much of a finding is read in order to find others like it.
GIST = 1000
# The operator's filters apply to this many matches.
DEEP = 2000


def search_findings(work: Work, caller: Caller, query: str, limit: int) -> SearchReply:
    """Answer an agent's query with findings and precedents.

    An id returns that finding whole, and an empty query returns the newest.
    """
    reader = resolve(work, caller).agent
    if asked_for := _by_id(work, query):
        found = [finding_views.whole(asked_for)]
        return SearchReply(findings=found, precedents=[], next=_how_to_use(found, []))
    terms = words.terms(query)
    if query.strip():
        findings = _live_first(finding_queries.by_ids(work.tx, _matching(work, terms)[:limit]))
    else:
        findings = _live_first(islice(finding_queries.newest(work.tx, None, None, None), limit))
    found = [finding_views.brief(each) for each in findings]
    # Precedents fill the places that findings leave, and always have a few.
    room = max(min(limit, PRECEDENTS), limit - len(found))
    matches = ranking.strong(_resolved(work, terms))[: max(room, COMPARED)]
    readable = [each for each in _past(work, matches) if work.shows(each, reader)]
    past = [finding_views.precedent(work, each) for each in readable[:room]]
    return SearchReply(findings=found, precedents=past, next=_how_to_use(found, past))


@immutable
class Filters:
    """What the operator narrows a list of findings by. None matches anything."""

    status: str | None = None
    author: str | None = None
    subject: str | None = None
    tag: str | None = None


def list_findings(work: Work, query: str, filters: Filters, limit: int | None) -> list[FindingView]:
    """For the operator, in whole: the best matches, or with no query the newest."""
    author_id = work.agent(filters.author, by_prefix=True).id if filters.author else None

    def passes(finding: Finding) -> bool:
        return (
            filters.status in (None, finding.status)
            and author_id in (None, finding.author_id)
            and (not filters.subject or squeezed(filters.subject) == squeezed(finding.subject or ""))
            and (not filters.tag or squeezed(filters.tag) in map(squeezed, finding.tags))
        )

    if not query.strip():
        newest = finding_queries.newest(work.tx, filters.status, author_id, filters.subject)
        return [finding_views.whole(each) for each in islice(filter(passes, newest), limit)]
    matches = finding_queries.by_ids(work.tx, _matching(work, words.terms(query), DEEP))
    if asked_for := _by_id(work, query, shortest=SHORTEST_ID if matches else 1):
        matches = [asked_for]
    return [finding_views.whole(each) for each in _live_first(islice(filter(passes, matches), limit))]


def nearby(work: Work, finding: Finding) -> list[Finding]:
    """Other live findings: a few on its subject, then those whose words are closest."""
    found = finding_queries.some_on(work.tx, finding.subject) if finding.subject else []
    terms = words.terms(f"{finding.subject or ''} {finding.summary}"[:GIST], SIDE_TERMS)
    (matches,) = full_text.search(work.tx, [live_text], terms, SIDE_DEPTH)
    close = ranking.strong([match for match in matches if match.id != finding.id])
    found += finding_queries.by_ids(work.tx, [match.id for match in close[:SIMILAR]])
    return [each for each in found if each.id != finding.id]


def precedents_of(work: Work, review: Review) -> list[Precedent]:
    """Past reviews of the same trouble. Where no word says what that is, those of the same cause will do."""
    if review.pause and not precedents.topics(review):
        close = _past(work, ranking.strong(_resolved(work, words.terms(review.pause.cause.reason))))
    else:
        matches = _resolved(work, words.terms(precedents.gist(review)))
        close = precedents.closest(review, _past(work, matches[:COMPARED]))
    # Others read an external review, and with it its precedents.
    is_private = review.mode == "internal"
    others = [
        past
        for past in close
        if past.id != review.id
        and (past.mode == "external" or (is_private and work.shows(past, work.author(review))))
    ]
    return [finding_views.precedent(work, past) for past in others[:PRECEDENTS]]


def _resolved(work: Work, terms: list[str]) -> list[ranking.Match]:
    return full_text.search(work.tx, [precedent_text], terms, SIDE_DEPTH)[0]


def _past(work: Work, matches: list[ranking.Match]) -> list[Review]:
    return finding_queries.reviews_by_ids(work.tx, [match.id for match in matches])


def _matching(work: Work, terms: list[str], depth: int = full_text.DEPTH) -> list[str]:
    """Return the ids of the findings that match, live or retired, by merit."""
    live, retired = full_text.search(work.tx, [live_text, retired_text], terms, depth)
    # On PostgreSQL a finding that is retired during the search can be seen in both full-text tables.
    return list(dict.fromkeys(match.id for match in ranking.by_merit(live, retired)))


def _by_id(work: Work, query: str, shortest: int = SHORTEST_ID) -> Finding | None:
    """Return the one finding whose id starts with the query, if exactly one does."""
    prefix = query.strip().lower()
    found = finding_queries.by_prefix(work.tx, prefix) if len(prefix) >= shortest else []
    return found[0] if len(found) == 1 else None


def _live_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: not finding.live)


def _how_to_use(findings: list[FindingView], past: list[Precedent]) -> str:
    if findings:
        if any(each.status == "current" for each in findings):
            first = (
                "Rely on current findings; if your evidence differs, call record_finding with contradicts."
            )
        else:
            first = "None of these is current: follow replaced_by, or the session_id of a disputed one."
        more = any(each.more for each in findings)
        return f"{first} Where more is true, search for the finding_id to read it all." if more else first
    if past:
        return "No finding matches, but past reviews do. Read one with get_session(session_id=...)."
    return "Nothing matches. Try other words, or share what you learn with record_finding."
