"""What keeps other sites out: the checks of Host and Origin, the limits of a form, and the headers of every answer."""

from collections.abc import Mapping, Sequence
from typing import Protocol
from urllib.parse import parse_qsl

from starlette.requests import Request

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.own_tokens import without_tokens

# Room for the longest reason, terms and concerns, with every byte escaped.
LARGEST_FORM = 2**20
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    # With no referrer at all, a browser would send `Origin: null` with our own forms.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class HostNames(Protocol):
    """The host names that this server answers to. `address` is the one at which the request arrived."""

    def has_host(self, headers: Sequence[str], address: str | None) -> bool: ...

    def has_origin(self, headers: Sequence[str], address: str | None) -> bool: ...


def check_source(request: Request, names: HostNames) -> None:
    """Refuse a request for another host's name, or one that another origin's page has made."""
    headers = request.headers
    address = request.scope["server"][0] if request.scope.get("server") else None
    if not names.has_host(headers.getlist("host"), address):
        raise Refusal("wrong_host", "the Host header is not a name of this server. See --public-name.")
    if not names.has_origin(headers.getlist("origin"), address) or _is_foreign(request):
        raise Refusal("forged", "this request came from another site's page. Nothing changed.")


def _is_foreign(request: Request) -> bool:
    """Say whether another origin made this request. Another port of this host is one."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site in ("same-origin", "none"):
        # The browser's own word holds even where a proxy has rewritten Host.
        return False
    if site is not None:
        is_link = request.method == "GET" and request.headers.get("sec-fetch-mode") == "navigate"
        return not is_link
    return origin is not None and origin.lower().partition("://")[2] != request.headers["host"].lower()


async def read_form(request: Request) -> dict[str, str]:
    """Read a URL-encoded form, and refuse one that is too large or not UTF-8."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_FORM:
            raise Refusal("too_large", f"a form has at most {LARGEST_FORM >> 20} MB. Send less.")
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=50))
    except ValueError:
        raise Refusal("invalid_argument", "that is no form in UTF-8. Send it from the console.") from None


def harmless(fields: Mapping[str, str]) -> dict[str, str]:
    """Strike out of each field any token that was pasted into it, and the NUL that no database takes."""
    return {name: without_tokens(text).replace("\0", "\ufffd") for name, text in fields.items()}
