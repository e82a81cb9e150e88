"""Keeping the full-text indexes in step. Each entry follows from one stored thing alone."""

from sqlalchemy import Connection, Table, bindparam, select

from dialectic_mcp.knowledge import precedents
from dialectic_mcp.knowledge.model import Finding
from dialectic_mcp.knowledge.words import indexed
from dialectic_mcp.review.model import Review
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.tables import SHELVES, live_text, precedent_text, retired_text

_HAS = {shelf: Prepared(select(shelf.c.number).where(shelf.c.id == bindparam("key"))) for shelf in SHELVES}
_ADD = {shelf: Prepared(shelf.insert().inline()) for shelf in SHELVES}
_DROP = {shelf: shelf.delete().where(shelf.c.id == bindparam("key")) for shelf in SHELVES}


def index_finding(connection: Connection, finding: Finding) -> None:
    shelf, other = (live_text, retired_text) if finding.live else (retired_text, live_text)
    if _lacks(connection, shelf, finding.id):
        text = indexed([finding.subject, finding.value, finding.summary, *finding.tags], [finding.details])
        connection.execute(_DROP[other], {"key": finding.id})
        _ADD[shelf].write(connection, {"id": finding.id, "words": text})


def index_review(connection: Connection, review: Review) -> None:
    """A review becomes a precedent as it resolves. Its words never change after that."""
    if not review.is_open and _lacks(connection, precedent_text, review.id):
        text = indexed(precedents.headline(review), precedents.rest(review))
        _ADD[precedent_text].write(connection, {"id": review.id, "words": text})


def _lacks(connection: Connection, shelf: Table, key: str) -> bool:
    return not _HAS[shelf].rows(connection, {"key": key})
