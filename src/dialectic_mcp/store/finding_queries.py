"""Finding findings by id, subject, value and review, and precedents by id."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Executable,
    Text,
    bindparam,
    literal_column,
    select,
    text,
    tuple_,
    union_all,
)

from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.knowledge.values import subject_key
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store.kinds import FINDING, REVIEW
from dialectic_mcp.store.tables import findings, reviews
from dialectic_mcp.store.transaction import Transaction

_PAGE = 200
_VALUE = bindparam("value", type_=Text)
_SUBJECT = findings.c.subject_key == bindparam("subject")
# Flags are spelled exactly as in the partial indexes, or SQLite would not use those.
_LIVE_ON = FINDING.select.where(literal_column("live"), _SUBJECT)
# Two ranges, so that the findings that agree are never read.
_OTHER_VALUES = union_all(
    _LIVE_ON.where(findings.c.value_key < _VALUE), _LIVE_ON.where(findings.c.value_key > _VALUE)
)
_FIRST_AGREEING = _LIVE_ON.where(findings.c.value_key == _VALUE).order_by(findings.c.at).limit(1)
_SOME_ON = _LIVE_ON.order_by(findings.c.value_key.desc(), findings.c.at.desc()).limit(3)
_SIDE = FINDING.select.where(literal_column("pending"), findings.c.challenge == bindparam("review"))
_TRIED = (
    FINDING.select.where(findings.c.challenge.is_not(None), _SUBJECT, findings.c.value_key == _VALUE)
    .where(findings.c.family == bindparam("family"))
    .order_by(findings.c.at.desc())
    .limit(20)
)
_BY_PREFIX = (
    FINDING.select.where(findings.c.id >= bindparam("low"), findings.c.id < bindparam("high"))
    .order_by(findings.c.id)
    .limit(6)
)
_BY_IDS = FINDING.select.where(findings.c.id.in_(bindparam("keys", expanding=True)))
_REVIEWS_BY_IDS = REVIEW.select.where(reviews.c.id.in_(bindparam("keys", expanding=True)))
_LOCK = select(text("pg_advisory_xact_lock(CAST(CAST(CAST('findings' AS regclass) AS oid) AS bigint))"))


def lock_graph(tx: Transaction) -> None:
    """Keep other writers from changing any finding until the commit.

    Call before reading findings in order to change them. A SQLite writer has the whole file already.

    One lock serves all subjects, because a `contradicts` link can tie any two together.
    """
    if tx.postgres:
        tx.change(_LOCK)


def _all(tx: Transaction, statement: Executable, **parameters: Any) -> list[Finding]:
    return list(tx.adopt_all(FINDING, tx.query(statement, parameters)))


def by_prefix(tx: Transaction, prefix: str) -> list[Finding]:
    """Return the first few findings whose id starts with `prefix`."""
    if not (prefix.isascii() and prefix.isalnum()):
        return []
    # Ids are hexadecimal, so each sorts before its prefix followed by "z".
    return [
        each for each in _all(tx, _BY_PREFIX, low=prefix, high=prefix + "z") if each.id.startswith(prefix)
    ]


def by_ids(tx: Transaction, keys: Sequence[str]) -> list[Finding]:
    """Load these findings, in the order of `keys`."""
    found = {each.id: each for each in _all(tx, _BY_IDS, keys=list(keys))} if keys else {}
    return [found[key] for key in keys]


def reviews_by_ids(tx: Transaction, keys: Sequence[str]) -> list[Review]:
    """Load these reviews, in the order of `keys`."""
    found = tx.adopt_all(REVIEW, tx.query(_REVIEWS_BY_IDS, {"keys": list(keys)})) if keys else ()
    return sorted(found, key=lambda review: keys.index(review.id))


def other_values(tx: Transaction, claim: tuple[str, str]) -> list[Finding]:
    """Return the live findings that give the claim's subject another value."""
    return _all(tx, _OTHER_VALUES, subject=claim[0], value=claim[1])


def first_agreeing(tx: Transaction, claim: tuple[str, str]) -> Finding | None:
    """Return the oldest live finding with the same subject and value, if any."""
    return next(iter(_all(tx, _FIRST_AGREEING, subject=claim[0], value=claim[1])), None)


def some_on(tx: Transaction, subject: str) -> list[Finding]:
    """Return up to three live findings on a subject."""
    return _all(tx, _SOME_ON, subject=subject_key(subject))


def side_of(tx: Transaction, review_id: str) -> list[Finding]:
    """The findings that stand or fall with an open review."""
    return _all(tx, _SIDE, review=review_id)


def tried(tx: Transaction, claim: tuple[str, str], family: str) -> list[Finding]:
    """The family's latest challenges with this very value."""
    return _all(tx, _TRIED, subject=claim[0], value=claim[1], family=family)


def newest(
    tx: Transaction, status: str | None, author_id: str | None, subject: str | None
) -> Iterator[Finding]:
    """Yield the matching findings, newest first, fetching pages only as far as the caller reads."""
    wanted = {"status": status, "author_id": author_id, "subject_key": subject and subject_key(subject)}
    where: list[ColumnElement[bool]] = [findings.c[name] == value for name, value in wanted.items() if value]
    page = first = (
        FINDING.select.where(*where).order_by(findings.c.at.desc(), findings.c.id.desc()).limit(_PAGE)
    )
    while found := [FINDING.adapter.validate_json(row.doc) for row in tx.query(page)]:
        yield from found
        page = first.where(tuple_(findings.c.at, findings.c.id) < (found[-1].at, found[-1].id))
