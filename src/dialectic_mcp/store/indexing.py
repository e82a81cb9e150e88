"""Keeping the full-text indexes in step. Each entry follows from one stored thing alone."""

from sqlalchemy import Connection, Table, bindparam, select

from dialectic_mcp.rules.knowledge import precedents
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.knowledge.words import indexed
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.tables import FULL_TEXT_TABLES, live_text, precedent_text, retired_text

_HAS = {
    table: Prepared(select(table.c.number).where(table.c.id == bindparam("key")))
    for table in FULL_TEXT_TABLES
}
_ADD = {table: Prepared(table.insert().inline()) for table in FULL_TEXT_TABLES}
_DROP = {table: Prepared(table.delete().where(table.c.id == bindparam("key"))) for table in FULL_TEXT_TABLES}


def index_finding(connection: Connection, finding: Finding) -> None:
    """Put a finding's words in the full-text table for its status, and take them out of the other."""
    table, other = (live_text, retired_text) if finding.live else (retired_text, live_text)
    if _lacks(connection, table, finding.id):
        text = indexed([finding.subject, finding.value, finding.summary, *finding.tags], [finding.details])
        _DROP[other].run(connection, {"key": finding.id})
        _ADD[table].run(connection, {"id": finding.id, "words": text})


def index_review(connection: Connection, review: Review) -> None:
    """Index a resolved review as a precedent, once: its words never change after it resolves."""
    if not review.is_open and _lacks(connection, precedent_text, review.id):
        text = indexed(precedents.headline(review), precedents.rest(review))
        _ADD[precedent_text].run(connection, {"id": review.id, "words": text})


def _lacks(connection: Connection, table: Table, key: str) -> bool:
    return not _HAS[table].rows(connection, {"key": key})
