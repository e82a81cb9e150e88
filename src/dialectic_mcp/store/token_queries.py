"""Finding tokens with their holders."""

from sqlalchemy import bindparam, or_

from dialectic_mcp.rules.agents.model import Token
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.kinds import TOKEN
from dialectic_mcp.store.prepared import Prepared
from dialectic_mcp.store.tables import agents, tokens
from dialectic_mcp.store.transaction import Transaction

_WITH_HOLDER = TOKEN.select.add_columns(agents.c.name).join(agents, agents.c.id == tokens.c.agent_id)
_BY_HASH = Prepared(_WITH_HOLDER.where(tokens.c.hash == bindparam("hash")))
_OF_ROOTS = _WITH_HOLDER.where(agents.c.id == agents.c.root_id)
_UNDER = _WITH_HOLDER.where(or_(agents.c.id == bindparam("key"), agents.c.root_id == bindparam("key")))


def with_holder(database: Database, digest: str) -> tuple[Token, str] | None:
    """Find the token with this hash, revoked or not, and the name of its agent."""
    for *_, doc, name in database.rows(_BY_HASH, {"hash": digest}):
        return TOKEN.adapter.validate_json(doc), name
    return None


def of_roots(tx: Transaction) -> list[tuple[str, Token]]:
    """Every bearer token, with the name of its holder."""
    return [(row[4], tx.adopt(TOKEN, row)) for row in tx.query(_OF_ROOTS).all()]


def under(tx: Transaction, agent_id: str) -> list[Token]:
    """An agent's tokens and, if it is a root, its delegates'."""
    return list(tx.adopt_all(TOKEN, tx.query(_UNDER, {"key": agent_id})))
