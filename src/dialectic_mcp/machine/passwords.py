"""The PostgreSQL passwords that `install` was given, kept out of the hosts' files and off command lines.

One private file maps each URL without its password to the whole URL. Like `.pgpass` it lies in the home
folder, because some hosts pass HOME on to a server but not XDG_CONFIG_HOME.
"""

import json
import re
from pathlib import Path

from dialectic_mcp.machine.files import write_private
from dialectic_mcp.machine.location import Location, locate
from dialectic_mcp.rules.errors import Refusal

# The URL in an entry of ours, as it stands in a host's JSON or TOML.
_INSTALLED_URL = re.compile(
    rb"""(?s)(dialectic.{0,300}?\b(?:serve|hook|wrap)\b[^\]}]{0,300}?--db\W{1,80})(postgresql://[^\s"'\\]+)"""
)


def file() -> Path:
    """Return the path of the file."""
    return Path.home() / ".dialectic-passwords.json"


def is_in(location: Location) -> bool:
    """Say whether a database's address has a password."""
    return str(location) != location.target.rstrip("?&") and location.path is None


def keep(location: Location) -> None:
    """Keep the password that this address has, in place of any earlier one for that address."""
    # The key is the address as a server will read it from its command line.
    _save({**_kept(), str(locate(str(location))): location.target})


def is_kept(location: Location) -> bool:
    """Say whether the file has a password for this address."""
    return str(location) in _kept()


def forget(location: Location) -> None:
    """Drop the password of this address, and the file with its last one."""
    _save({url: whole for url, whole in _kept().items() if url != str(location)})


def taken_out_of(content: bytes) -> bytes:
    """Return the content of a host's file with no password in Dialectic's entries."""

    def bare(found: re.Match[bytes]) -> bytes:
        return found[1] + str(Location(found[2].decode("latin-1"))).encode("latin-1")

    return _INSTALLED_URL.sub(bare, content)


def restored(location: Location) -> str:
    """Return the URL to connect to. A password that it has already wins over one that is kept."""
    if is_in(location):
        return location.target
    return _kept().get(str(location), location.target)


def _save(kept: dict[str, str]) -> None:
    try:
        if kept:
            write_private(file(), json.dumps(kept, indent=2).encode())
        else:
            file().unlink()
    except OSError as error:
        raise Refusal("bad_config", f"{file()} cannot be written: {error.strerror}.") from None


def _kept() -> dict[str, str]:
    try:
        return dict(json.loads(file().read_bytes()))
    except (FileNotFoundError, NotADirectoryError, PermissionError, RuntimeError):
        # A service's account may have no home that it can enter.
        return {}
    except (OSError, ValueError, TypeError):
        remedy = "Delete it, and run `dialectic install` with the password again."
        raise Refusal("bad_config", f"{file()} cannot be read. {remedy}") from None
