"""Finding agents, their tokens, their presence and their events."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import bindparam, func, or_, select, union_all

from dialectic_mcp.rules.agents.model import KEYRING, AccessToken, Agent, Presence
from dialectic_mcp.rules.events import Event
from dialectic_mcp.store.chain import Logged, logged
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.kinds import AGENT, TOKEN
from dialectic_mcp.store.prepared import Prepared, upsert
from dialectic_mcp.store.tables import agents, calls, events, presence, tokens
from dialectic_mcp.store.transaction import Transaction

_PRESENCE = [column for column in presence.c if column.name != "agent_id"]
WITH_PRESENCE = AGENT.select.add_columns(*_PRESENCE).outerjoin(presence, presence.c.agent_id == agents.c.id)
_NAMED = WITH_PRESENCE.where(agents.c.name == bindparam("name"))
_BY_NAME = Prepared(_NAMED)
_WITHOUT_PRESENCE = Prepared(AGENT.select.where(agents.c.name == bindparam("name")))
_BY_NAME_LOCKED = Prepared(_NAMED.with_for_update(of=agents, key_share=True))
_PRESENCE_OF = Prepared(select(*_PRESENCE).where(presence.c.agent_id == bindparam("key")))
_SAVE_PRESENCE = upsert(presence)
_SEEN_SINCE = Prepared(
    select(presence.c.agent_id, *_PRESENCE)
    .where(presence.c.last_seen >= bindparam("since"))
    .order_by(presence.c.last_seen.desc())
    .limit(500)
)
_FAMILY = AGENT.select.where(agents.c.root_id == bindparam("root"))
_ROOT_AND_PAUSED = Prepared(
    union_all(
        AGENT.select.where(agents.c.id == bindparam("root")), _FAMILY.where(agents.c.paused_at.is_not(None))
    )
)
_SEEN_IN_FAMILY = Prepared(
    _FAMILY.join(presence, presence.c.agent_id == agents.c.id)
    .where(presence.c.watched_at.is_not(None))
    .order_by(presence.c.last_seen.desc())
    .limit(50)
)
_UNDER_TERMS = Prepared(_FAMILY.where(agents.c.quiet_since.is_not(None)))
_TOKEN = Prepared(TOKEN.select.where(tokens.c.hash == bindparam("hash")))
_CALLER = Prepared(
    AGENT.select.join(calls, calls.c.agent_id == agents.c.id).where(calls.c.id == bindparam("key"))
)
_REQUEST = Prepared(
    select(events.c.seq, events.c.at, events.c.kind, events.c.body).where(
        events.c.stream == bindparam("stream"), events.c.request_key == bindparam("request_key")
    )
)
_WITH_HOLDER = TOKEN.select.add_columns(agents.c.name).join(agents, agents.c.id == tokens.c.agent_id)
_TOKEN_WITH_HOLDER = Prepared(_WITH_HOLDER.where(tokens.c.hash == bindparam("hash")))
_TOKENS_OF_ROOTS = _WITH_HOLDER.where(agents.c.id == agents.c.root_id)
_TOKENS_UNDER = _WITH_HOLDER.where(or_(agents.c.id == bindparam("key"), agents.c.root_id == bindparam("key")))


def with_presence(tx: Transaction, row: Sequence[Any], *, locked: bool = False) -> tuple[Agent, Presence]:
    """Read a row of `WITH_PRESENCE`."""
    agent = tx.adopt(AGENT, row, locked=locked)
    seen = tx.presences[agent.id] = Presence() if row[4] is None else Presence(*row[4:])
    return agent, seen


def by_name(tx: Transaction, name: str, *, lock: bool = False) -> tuple[Agent, Presence] | None:
    """Load the agent of exactly this name with its presence, and with `lock` lock its row."""
    rows = tx.locked_rows(_BY_NAME_LOCKED, {"name": name}) if lock else tx.rows(_BY_NAME, {"name": name})
    return with_presence(tx, rows[0], locked=lock) if rows else None


def find(tx: Transaction, name: str) -> Agent | None:
    """Load the agent of exactly this name. This works on every released schema, upgraded or not."""
    return next(tx.adopt_all(AGENT, tx.rows(_WITHOUT_PRESENCE, {"name": name})), None)


def by_prefix(tx: Transaction, prefix: str, limit: int = 10, *, ids: bool = True) -> list[Agent]:
    """Agents whose name starts so, or with `ids` whose id does. LIKE would ignore case on SQLite alone."""
    if not prefix.isprintable():
        return []
    columns = (agents.c.name, agents.c.id) if ids else (agents.c.name,)
    starts = or_(*(func.substr(column, 1, len(prefix)) == prefix for column in columns))
    return list(
        tx.adopt_all(
            AGENT,
            tx.query(
                AGENT.select.where(starts, agents.c.name != KEYRING).order_by(agents.c.name).limit(limit)
            ),
        )
    )


def presence_of(tx: Transaction, agent_id: str) -> Presence:
    """Load when and where an agent was last seen; an empty `Presence` if it never was."""
    if agent_id not in tx.presences:
        rows = tx.rows(_PRESENCE_OF, {"key": agent_id})
        tx.presences[agent_id] = Presence(*rows[0]) if rows else Presence()
    return tx.presences[agent_id]


def save_presence(tx: Transaction, agent_id: str, seen: Presence) -> None:
    """Store when and where an agent was last seen. This logs no event."""
    tx.send(_SAVE_PRESENCE, {"agent_id": agent_id, **vars(seen)})
    tx.presences[agent_id] = seen


def seen_since(tx: Transaction, since: float) -> Iterator[Agent]:
    """Yield up to 500 agents that were seen from `since` on, the latest first. Each is loaded when it is reached."""
    for key, *seen in tx.rows(_SEEN_SINCE, {"since": since}):
        tx.presences[key] = Presence(*seen)
        # It may have been pruned meanwhile.
        if agent := tx.find(AGENT, key):
            yield agent


def root_and_paused(tx: Transaction, root_id: str) -> list[Agent]:
    """Load a family's root and its paused members. A paused root is listed twice."""
    return list(tx.adopt_all(AGENT, tx.rows(_ROOT_AND_PAUSED, {"root": root_id})))


def family_under_terms(tx: Transaction, root_id: str) -> list[Agent]:
    """Load the members of a family that have terms in force."""
    return list(tx.adopt_all(AGENT, tx.rows(_UNDER_TERMS, {"root": root_id})))


def family_of(tx: Transaction, root_id: str) -> list[Agent]:
    """List a root and all of its delegates."""
    return list(tx.adopt_all(AGENT, tx.query(_FAMILY, {"root": root_id})))


def watched_in_family(tx: Transaction, root_id: str) -> list[Agent]:
    """List the members of a family that a hook has seen most lately."""
    return list(tx.adopt_all(AGENT, tx.rows(_SEEN_IN_FAMILY, {"root": root_id})))


def names_under(tx: Transaction, root_id: str, stem: str) -> set[str]:
    """The names in a family that start with `stem`."""
    starts = agents.c.name.startswith(stem, autoescape=True)
    return set(tx.query(select(agents.c.name).where(agents.c.root_id == root_id, starts)).scalars())


def token_by_hash(tx: Transaction, digest: str) -> AccessToken | None:
    """Find the token with this hash, whether or not it was revoked."""
    return next(tx.adopt_all(TOKEN, tx.rows(_TOKEN, {"hash": digest})), None)


def maker_of_call(tx: Transaction, call_id: str) -> Agent | None:
    """Return the agent that the hook saw making this call to the server, if any."""
    return next(tx.adopt_all(AGENT, tx.rows(_CALLER, {"key": call_id})), None)


def event_of_request(tx: Transaction, agent_id: str, request_key: str) -> Event | None:
    """Return the event that an earlier try of the same request logged, if any."""
    rows = tx.rows(_REQUEST, {"stream": AGENT.stream(agent_id), "request_key": request_key})
    found: Logged[Event] | None = logged(*rows[0]) if rows else None
    return found.event if found else None


def token_with_holder(database: Database, digest: str) -> tuple[AccessToken, str] | None:
    """Find the token with this hash, revoked or not, and the name of its agent."""
    for *_, doc, name in database.rows(_TOKEN_WITH_HOLDER, {"hash": digest}):
        return TOKEN.adapter.validate_json(doc), name
    return None


def tokens_of_roots(tx: Transaction) -> list[tuple[str, AccessToken]]:
    """Every bearer token, with the name of its holder."""
    return [(row[4], tx.adopt(TOKEN, row)) for row in tx.query(_TOKENS_OF_ROOTS).all()]


def tokens_under(tx: Transaction, agent_id: str) -> list[AccessToken]:
    """An agent's tokens and, if it is a root, its delegates'."""
    return list(tx.adopt_all(TOKEN, tx.query(_TOKENS_UNDER, {"key": agent_id})))
