"""The Host and Origin checks, which keep a web page from reaching the server through a browser."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from dialectic_mcp.rules.errors import Refusal

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::[0-9]*)?")
_ORIGIN = re.compile(r"https?://(.*)", re.IGNORECASE)


class Names:
    """What the server answers to, on any port: loopback, its public names and the address that was dialled."""

    def __init__(self, public: Iterable[str]) -> None:
        self._names = {*LOOPBACK, *map(_public_name, public)}

    def has_host(self, headers: Sequence[str], address: str | None) -> bool:
        """Say whether there is exactly one Host header, and it names this server."""
        name = _name_in(headers[0]) if len(headers) == 1 else None
        return name is not None and (name in self._names or name == address)

    def has_origin(self, headers: Sequence[str], address: str | None) -> bool:
        """Say whether every Origin header names this server. Only browsers send one, so none is fine."""
        found = [_ORIGIN.fullmatch(each) for each in headers]
        return all(each and self.has_host([each[1]], address) for each in found)


def _name_in(authority: str) -> str | None:
    found = _AUTHORITY.fullmatch(authority.lower())
    return (found[1] or found[2]).removesuffix(".") if found else None


def _public_name(text: str) -> str:
    """Return the name in a setting, which may be the whole URL that clients use."""
    typed = text.strip()
    try:
        authority = urlsplit(typed if "//" in typed else f"//{typed}").netloc.encode("idna").decode()
    except ValueError:
        authority = ""
    if name := _name_in(authority) or _name_in(f"[{authority}]"):
        return name
    raise Refusal(
        "bad_config", f"{text!r} is not a host name. Give each in full, such as dialectic.example.com."
    )
