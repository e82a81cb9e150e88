"""The two ways in. Each exchanges a secret that a person holds for a session, which a header then carries."""

import hmac
import secrets
from functools import partial
from typing import Protocol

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
    """For `dialectic console`: one code, which works once. Nothing is stored, so all ends with the process."""

    base = ""
    has_form = False

    def __init__(self, port: int) -> None:
        self._code: str | None = secrets.token_urlsafe(24)
        self._session: str | None = None
        self.link = f"http://127.0.0.1:{port}/sign-in?code={self._code}"

    async def sign_in(self, secret: str) -> str | None:
        if not _matches(secret, self._code):
            return None
        self._code, self._session = None, secrets.token_urlsafe(32)
        return self._session

    async def visitor(self, session: str, bearer: str) -> Visitor | None:
        return Visitor(None, session) if _matches(session, self._session) else None

    async def sign_out(self, session: str) -> None:
        self._session = None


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


def _matches(given: str, expected: str | None) -> bool:
    return expected is not None and hmac.compare_digest(given.encode(errors="replace"), expected.encode())
