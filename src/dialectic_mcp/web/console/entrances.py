"""The two ways in. Each exchanges a secret that a person holds for a session, which a header then carries."""

import hmac
import secrets
from functools import partial
from typing import Protocol
from urllib.parse import urlencode

from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator import access
from dialectic_mcp.web.console.visits import Runner, Visitor


class Entrance(Protocol):
    """How people sign in to a console, and where it is served."""

    # The path that all of the console's URLs start with.
    base: str
    # Whether the secret is typed into a form. If not, it comes in a link.
    has_form: bool

    async def sign_in(self, secret: str) -> str | None:
        """Return the secret of a new session, or None if this secret opens nothing."""

    async def visitor(self, session: str, bearer: str) -> Visitor | None:
        """Say who has this session or, if one came, this bearer token."""

    async def sign_out(self, session: str) -> None:
        """End a session."""


class OneTimeLink:
    """For `dialectic console`: links that each sign one browser in, once. All of it ends with the process."""

    base = ""
    has_form = False

    def __init__(self, port: int) -> None:
        self._port = port
        self._codes: set[str] = set()
        self._sessions: set[str] = set()
        self.link = self.new_link()

    def new_link(self, then: str = "") -> str:
        """Make a link that signs one more browser in, and leads on to the path `then`."""
        code = secrets.token_urlsafe(24)
        self._codes.add(code)
        query = urlencode({"code": code, "next": then} if then else {"code": code})
        return f"http://127.0.0.1:{self._port}/sign-in?{query}"

    async def sign_in(self, secret: str) -> str | None:
        if not _is_among(secret, self._codes):
            return None
        self._codes.remove(secret)
        session = secrets.token_urlsafe(32)
        self._sessions.add(session)
        return session

    async def visitor(self, session: str, bearer: str) -> Visitor | None:
        return Visitor(None, session) if _is_among(session, self._sessions) else None

    async def sign_out(self, session: str) -> None:
        self._sessions.discard(session)


class OperatorTokens:
    """For `serve --http`: tokens and sessions are looked up at every request, so any replica will do."""

    base = "/console"
    has_form = True

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    async def sign_in(self, secret: str) -> str | None:
        # As a reader, so that a wrong token never takes the write lock.
        return await self._runner.call(lambda service: service.read(access.sign_in, secret))

    async def visitor(self, session: str, bearer: str) -> Visitor | None:
        secret = bearer or session
        if not secret:
            return None
        name = await self._runner.call(partial(_operator_of, secret, "operator" if bearer else "session"))
        return Visitor(name, secret) if name else None

    async def sign_out(self, session: str) -> None:
        await self._runner.call(lambda service: service.write(access.sign_out, session))


def _operator_of(secret: str, kind: access.Kind, service: Service) -> str | None:
    return service.read(access.operator_of, secret, kind)


def _is_among(given: str, known: set[str]) -> bool:
    # Another thread may add a link meanwhile.
    return any(hmac.compare_digest(given.encode(errors="replace"), each.encode()) for each in tuple(known))
