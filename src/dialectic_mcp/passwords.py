"""The PostgreSQL passwords that `install` was given, kept out of the hosts' files and off command lines.

One private file maps each URL without its password to the whole URL. Like `.pgpass` it lies in the home
folder, because some hosts pass HOME on to a server but not XDG_CONFIG_HOME.
"""

import json
from pathlib import Path

from dialectic_mcp.files import write_private
from dialectic_mcp.location import Location, locate
from dialectic_mcp.rules.errors import Refusal


def file() -> Path:
    """Return the path of the file."""
    return Path.home() / ".dialectic-passwords.json"


def is_in(location: Location) -> bool:
    """Say whether a database's address has a password."""
    return str(location) != location.target.rstrip("?&") and location.path is None


def keep(location: Location) -> None:
    """Keep the password that this address has, in place of any earlier one for that address."""
    # The key is the address as a server will read it from its command line.
    kept = {**_kept(), str(locate(str(location))): location.target}
    try:
        write_private(file(), json.dumps(kept, indent=2).encode())
    except OSError as error:
        raise Refusal("bad_config", f"{file()} cannot be written: {error.strerror}.") from None


def restored(location: Location) -> str:
    """Return the URL to connect to. A password that it has already wins over one that is kept."""
    if is_in(location):
        return location.target
    return _kept().get(str(location), location.target)


def _kept() -> dict[str, str]:
    try:
        return dict(json.loads(file().read_bytes()))
    except (FileNotFoundError, NotADirectoryError, PermissionError, RuntimeError):
        # A service's account may have no home that it can enter.
        return {}
    except (OSError, ValueError, TypeError):
        remedy = "Delete it, and run `dialectic install` with the password again."
        raise Refusal("bad_config", f"{file()} cannot be read. {remedy}") from None
