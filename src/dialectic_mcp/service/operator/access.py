"""Who may use a server's console: operators' tokens, and the browser sessions that they begin.

Both are in the database, so every replica knows them. An agent's token is neither, and neither is an agent's.
"""

import secrets
from hashlib import sha256
from typing import Literal

from dialectic_mcp.rules.agents.model import KEYRING, AccessToken, Agent
from dialectic_mcp.rules.agents.pauses import DAY
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.own_tokens import TOKEN_BYTES, TOKEN_PREFIX
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import agent_queries
from dialectic_mcp.store.kinds import TOKEN

SESSION_SECONDS = 7 * DAY

Kind = Literal["operator", "session"]


def add_token(work: Work, name: str) -> str:
    """Issue a further token for the operator of this name, and return its secret."""
    name = tokens.checked_name(name)
    return _issue(work, _keyring(work) or _new_keyring(work), "operator", name)


def revoke_tokens(work: Work, name: str, token_id: str | None, *, operator: bool) -> tokens.Revoked:
    """Revoke the tokens of whoever has this name. An operator's sessions end with their token.

    If an agent and an operator share the name, `operator` or the token's id says which is meant.
    """
    own = [] if "/" in name else _tokens_of(work, tokens.checked_name(name))
    if not own and operator:
        raise Refusal("not_found", "no operator has that name. `dialectic token list` shows who has a token.")
    if not own:
        return tokens.revoke(work, name, token_id)
    name = tokens.checked_name(name)
    namesake = None if operator else agent_queries.by_name(work.tx, name)
    theirs = agent_queries.tokens_under(work.tx, namesake[0].id) if namesake else []
    if token_id is not None:
        chosen = tokens.one_of([*own, *theirs], token_id, name)
        if chosen not in own:
            return tokens.revoke(work, name, token_id)
        return tokens.Revoked(name, tokens.revoke_each(work, [chosen]), 0)
    if not theirs:
        return tokens.Revoked(name, tokens.revoke_each(work, own), 0)
    if any(each.revoked_at is None for each in own):
        # Neither guess is safe: one leaves a token valid that was meant to go, the other cuts a fleet off.
        raise Refusal(
            "invalid_argument",
            f"both an agent and an operator are named {name}. Add --operator, or choose a token with --id.",
        )
    return tokens.revoke(work, name)


def sign_in(work: Work, secret: str) -> str | None:
    """Begin a session for an operator's token, and return the session's secret. None for any other text."""
    token = _valid(work, secret, "operator")
    keyring = _keyring(work)
    if token is None or keyring is None:
        return None
    return _issue(work, keyring, "session", token.operator, token.id)


def sign_out(work: Work, secret: str) -> None:
    """End a session, in every replica."""
    if session := _valid(work, secret, "session"):
        tokens.revoke_each(work, [session])


def operator_of(work: Work, secret: str, kind: Kind) -> str | None:
    """Return the name of the operator whom this token or session proves, if it still does."""
    token = _valid(work, secret, kind)
    return token.operator if token else None


def _valid(work: Work, secret: str, kind: Kind) -> AccessToken | None:
    token = agent_queries.token_by_hash(work.tx, _digest(secret, kind))
    if token is None or token.kind != kind or token.revoked_at is not None:
        return None
    if token.parent is None:
        return token
    expired = work.now - token.created_at >= SESSION_SECONDS
    return None if expired or work.tx.get(TOKEN, token.parent).revoked_at is not None else token


def _issue(work: Work, keyring: Agent, kind: Kind, name: str | None, parent: str | None = None) -> str:
    secret = TOKEN_PREFIX + secrets.token_urlsafe(TOKEN_BYTES)
    token = AccessToken(
        new_id(), keyring.id, kind, _digest(secret, kind), work.now, operator=name, parent=parent
    )
    work.tx.log(token, of_agents.TokenIssued(), work.now)
    return secret


def _digest(secret: str, kind: Kind) -> str:
    # A session is hashed with its purpose, so that no value which a browser holds in a cookie is one.
    purpose = "header " if kind == "session" else ""
    return sha256(f"{purpose}{secret.strip()}".encode(errors="replace")).hexdigest()


def _tokens_of(work: Work, name: str) -> list[AccessToken]:
    keyring = _keyring(work)
    every = agent_queries.tokens_under(work.tx, keyring.id) if keyring else []
    return [each for each in every if each.kind == "operator" and each.operator == name]


def _keyring(work: Work) -> Agent | None:
    found = agent_queries.by_name(work.tx, KEYRING)
    return found[0] if found else None


def _new_keyring(work: Work) -> Agent:
    key = new_id()
    keyring = Agent(key, KEYRING, key, work.now)
    work.tx.log(keyring, of_agents.KeyringMade(), work.now)
    return keyring
