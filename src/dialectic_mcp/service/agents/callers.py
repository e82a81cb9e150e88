"""Who is calling: from what the transport proved to a stored agent."""

import secrets
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import count
from typing import Literal

from dialectic_mcp.rules.agents import names
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import AccessToken, Agent, KnownBy, Presence, Proof, Voice
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.own_tokens import TOKEN_BYTES, TOKEN_PREFIX
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import agent_queries
from dialectic_mcp.store.kinds import AGENT

# Presence is written at most this often, which keeps most calls to the writes that they must make.
PRESENCE_SECONDS = 5.0


@dataclass
class Me:
    """The caller as a stored agent, with how this call was proven and what was last seen of it."""

    agent: Agent
    voice: Voice
    presence: Presence
    # All that tells who it is in this call.
    known_by: KnownBy | None = None

    def remember(self, work: Work, presence: Presence) -> None:
        """Save the caller's presence, if it has changed."""
        if presence != self.presence:
            self.presence = presence
            agent_queries.save_presence(work.tx, self.agent.id, presence)


def identify(work: Work, caller: Caller, *, lock: bool = False) -> Me:
    """Find the caller, or register it if it is new."""
    named = _noted_by_hook(work, caller)
    proof: Proof = caller.proof
    remote = bool(named and names.conversation_in(named.name))
    if caller.agent_token:
        root = work.tx.get(AGENT, named.root_id) if named else root_named(work, caller.name)[0]
        delegate = _delegate(work, root, caller.agent_token)
        if named is None or _may_speak_as(work, named, delegate):
            named, proof = delegate, "delegate"
    if named:
        agent, presence = named, agent_queries.presence_of(work.tx, named.id)
    elif caller.subagent or (caller.hook and caller.conversation):
        agent, presence = _observed(work, caller, lock=lock)
    else:
        agent, presence = root_named(work, caller.name, lock=lock)
    # Of an agent that the hook named, the hook has already said how it is known.
    known_by = presence.known_by if named and proof != "delegate" else _known_by(caller)
    if remote or (caller.hook and caller.conversation):
        # The token proves whose it is. It is one window of a host all the same.
        known_by = "conversation"
    return Me(agent, Voice(proof, caller.client), presence, known_by)


def resolve(work: Work, caller: Caller, *, lock: bool = False) -> Me:
    """Find or register the caller, and note that it was seen. `lock` if it is about to change."""
    me = identify(work, caller, lock=lock)
    if lock:
        work.tx.lock(me.agent)
        bring_back(work, me.agent)
    work.calling.add(me.agent.root_id)
    if caller.relayed and work.now - (me.presence.relayed_at or 0.0) >= PRESENCE_SECONDS:
        me.remember(work, replace(me.presence, relayed_at=work.now))
    presence, known_by = me.presence, me.known_by
    last = (presence.watched_at or 0.0) if caller.hook else presence.last_seen
    moved = caller.hook and caller.cwd != presence.cwd
    if work.now - last >= PRESENCE_SECONDS or known_by != presence.known_by or moved:
        watched_at = work.now if caller.hook else presence.watched_at
        # The hook knows the conversation's directory; a server knows only where it was started.
        cwd = presence.cwd if presence.watched and not caller.hook else caller.cwd
        host = caller.client or presence.host
        seen = replace(presence, last_seen=work.now, watched_at=watched_at, host=host, cwd=cwd)
        me.remember(work, replace(seen, known_by=known_by))
    return me


def bring_back(work: Work, agent: Agent) -> None:
    """End the retirement of an agent that is at work again, so that none works unseen."""
    if agent.retired:
        work.tx.lock(agent)
        agent.retired = False
        work.tx.log(agent, of_agents.Returned(), work.now)


def call_key(caller: Caller, call_id: str) -> str:
    """Return the key of the note on who makes a call. Each token's agent has its own, so none can take another's."""
    return f"bearer/{caller.name}/{call_id}" if caller.proof == "bearer" else call_id


def _observed(work: Work, caller: Caller, *, lock: bool) -> tuple[Agent, Presence]:
    """Find the conversation or subagent that a hook speaks for, or register it and whatever is above it."""
    _, *above, name = caller.lineage
    if known := agent_queries.by_name(work.tx, name, lock=lock):
        return known
    root = root_named(work, caller.name)[0]
    for each in above:
        if not agent_queries.by_name(work.tx, each):
            register(work, each, root)
    return register(work, name, root), Presence()


def _may_speak_as(work: Work, named: Agent, delegate: Agent) -> bool:
    """Say whether a delegate's token counts in a call that the hook saw `named` make.

    The hook already tells a subagent apart, and a held agent cannot step out of its pause. But where it is
    the delegate's pause that holds it, only the delegate can take that to review.
    """
    hold = work.hold_on(named)
    return named.name == names.head_of(named.name) and (hold is None or hold.agent.id == delegate.id)


def _known_by(caller: Caller) -> KnownBy | None:
    """Say what the host's word on a caller rests on; None if there is better proof."""
    if caller.proof != "host":
        return None
    # A token that a chat or a conversation has issued to itself proves no more than its host's word does.
    return "client" if caller.shared else "conversation"


def root_named(work: Work, name: str, *, lock: bool = False) -> tuple[Agent, Presence]:
    """Return the root of this name and its presence, registering it if it is new."""
    return agent_queries.by_name(work.tx, name, lock=lock) or (register(work, name), Presence())


def register(work: Work, name: str, root: Agent | None = None) -> Agent:
    """Create and log an agent: a delegate of `root`, or with none a root itself."""
    key = new_id()
    agent = Agent(key, name, root.id if root else key, work.now)
    work.tx.log(agent, of_agents.Registered(), work.now)
    return agent


def register_delegate(work: Work, root: Agent, name: str) -> Agent:
    """Create a delegate named `root/name`, with a number added if that name is taken."""
    work.tx.lock(root)
    stem = f"{root.name}/{name}"
    taken = agent_queries.names_under(work.tx, root.id, stem)
    numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return register(work, next(each for each in numbered if each not in taken), root)


def issue_token(work: Work, agent: Agent, kind: Literal["bearer", "delegate"]) -> str:
    """Create a token and return its secret. Only the hash is stored, so it can never be shown again."""
    secret = TOKEN_PREFIX + secrets.token_urlsafe(TOKEN_BYTES)
    work.tx.log(
        AccessToken(new_id(), agent.id, kind, token_hash(secret), work.now), of_agents.TokenIssued(), work.now
    )
    return secret


def holder_of(work: Work, secret: str, kind: Literal["bearer", "delegate"]) -> Agent | None:
    """Return the agent whose token this is, or None if it is unknown, revoked or of another kind."""
    token = agent_queries.token_by_hash(work.tx, token_hash(secret))
    return work.tx.get(AGENT, token.agent_id) if token and is_valid(token, kind) else None


def is_valid(token: AccessToken, kind: Literal["bearer", "delegate"]) -> bool:
    """Say whether a token is of this kind, and not revoked."""
    return token.kind == kind and token.revoked_at is None


def token_hash(secret: str) -> str:
    """Return the hash under which a token is stored."""
    return sha256(secret.strip().encode(errors="replace")).hexdigest()


def _delegate(work: Work, root: Agent, secret: str) -> Agent:
    delegate = holder_of(work, secret, "delegate")
    if delegate is None or delegate.root_id != root.id:
        raise Refusal(
            "unauthorized",
            "agent_token is unknown, revoked or another root's. Leave it out, or get one from identity(name=...).",
        )
    return delegate


def _noted_by_hook(work: Work, caller: Caller) -> Agent | None:
    """Return the agent that the hook saw making this call, if any.

    The hook knows the present conversation and subagent; the server's environment may be stale.
    """
    agent = agent_queries.maker_of_call(work.tx, call_key(caller, caller.call_id)) if caller.call_id else None
    if agent is None and caller.conversation and not caller.hook:
        # A conversation that no hook has seen is no agent of its own.
        known = agent_queries.by_name(work.tx, names.under_token(caller.name, caller.conversation))
        return known[0] if known else None
    if agent and caller.proof == "configured" and agent.name.partition("/")[0] != caller.name:
        return None
    return agent
