"""The places that notifications go to, under names that give no secret away."""

import hashlib
import re
from dataclasses import field

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.settings import NotifyTable

_SCHEME = re.compile(r"([a-z0-9]{1,20})://", re.IGNORECASE)
_HASH_ROUNDS = 50_000


@immutable
class Target:
    """The command, or one URL. `id` is what the database calls it, and `name` is what people are shown."""

    id: str
    name: str
    command: tuple[str, ...] = field(default=(), repr=False)
    url: str = field(default="", repr=False)


def targets(table: NotifyTable) -> list[Target]:
    """List the configured targets, each once.

    All commands have one id, so servers whose commands differ still announce a thing once between them.
    """
    found = {"command": Target("command", "command", command=table.command)} if table.command else {}
    for number, secret in enumerate(table.urls, 1):
        url = secret.get_secret_value().strip()
        # Any other part may be the secret: Slack's token is the host, and ntfy's topic is the path.
        scheme = _SCHEME.match(url)
        name = f"URL {number} ({scheme[1].lower()})" if scheme else f"URL {number}"
        key = _id_of(url)
        found.setdefault(key, Target(key, name, url=url))
    return list(found.values())


def _id_of(url: str) -> str:
    """Hash a URL slowly and keep little of it, so that the database is no help in guessing a password."""
    return hashlib.pbkdf2_hmac("sha256", url.encode(), b"dialectic notify", _HASH_ROUNDS, 5).hex()
