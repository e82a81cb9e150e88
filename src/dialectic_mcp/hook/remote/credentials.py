"""Where a token may be sent, and the private file that keeps one for each server."""

import ipaddress
import json
import re
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from dialectic_mcp.hook.options import ALLOW_HTTP, Remote
from dialectic_mcp.machine.files import write_private
from dialectic_mcp.rules.errors import Refusal

_FITS_A_HEADER = re.compile(r"[!-~]{1,500}")


def address(remote: Remote) -> SplitResult:
    """Read the URL, and refuse one to which the token may not go. A URL with no path means /mcp.

    No refusal repeats the URL, since it may hold a password.
    """
    try:
        url = urlsplit(remote.url)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not (valid and _FITS_A_HEADER.fullmatch(remote.url)):
        raise Refusal("bad_config", "the server's URL is not valid. Give one like https://example.com/mcp.")
    if "@" in url.netloc or url.query or url.fragment:
        raise Refusal(
            "bad_config",
            "the server's URL takes no password and no query. Give the token in DIALECTIC_TOKEN.",
        )
    if url.scheme == "http" and not (remote.allow_http or _is_loopback(url.hostname or "")):
        raise Refusal(
            "bad_config",
            f"the token would travel to {url.hostname} unencrypted. "
            f"Use https, or add {ALLOW_HTTP} if you trust the network.",
        )
    return url._replace(netloc=url.netloc.lower(), path=url.path.rstrip("/") or "/mcp")


def token_for(remote: Remote) -> str:
    """Return the token from the environment, or else the one that is kept for this very URL."""
    token = remote.token or _kept(remote).get(address(remote).geturl())
    if not token:
        raise Refusal("unauthorized", "there is no token for this server.")
    if not (isinstance(token, str) and _FITS_A_HEADER.fullmatch(token)):
        raise Refusal("unauthorized", "the token has characters that no token has.")
    return token


def keep(remote: Remote, token: str) -> None:
    """Keep the token for this server, in place of any earlier one."""
    kept = {**_kept(remote), address(remote).geturl(): token}
    write_private(Path(remote.token_file), json.dumps(kept, indent=2).encode())


def _kept(remote: Remote) -> dict[str, object]:
    try:
        kept = json.loads(Path(remote.token_file).read_bytes())
    except (OSError, ValueError):
        return {}
    return kept if isinstance(kept, dict) else {}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
