"""Where the database is: a SQLite file or a PostgreSQL URL."""

import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from dialectic_mcp.rules.errors import Refusal

# A SQLite database is its file and, at times, these beside it.
COMPANIONS = ("-wal", "-shm", "-journal")

_URL = re.compile(r"([a-z0-9]+)(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
# A user's name may have an "@" in it too.
_PASSWORD = re.compile(r"^(\w+://[^:/]*):.*@", re.DOTALL)
_OPTION = re.compile(r"(?<=[?&])([\w%]+)=[^&]*&?")


@dataclass(frozen=True, repr=False)
class Location:
    """The address of a database.

    `target` is an absolute path or a URL, password included. `str()` is safe to show.
    """

    target: str
    # False for the default file, which any command may create.
    named: bool = True

    @cached_property
    def path(self) -> Path | None:
        """The SQLite file, or None for PostgreSQL."""
        return None if self.target.startswith("postgresql://") else Path(self.target)

    def __str__(self) -> str:
        if self.path:
            return self.target
        return _PASSWORD.sub(r"\1@", _OPTION.sub(_unless_password, self.target)).rstrip("?&")

    __repr__ = __str__


def _unless_password(option: re.Match[str]) -> str:
    return "" if unquote(option[1]).lower().endswith("password") else option[0]


def full_path(path: str | Path) -> Path:
    """Make a path absolute, and expand a leading `~`.

    `Path.expanduser` would raise on a user that does not exist.
    """
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def usual_database() -> Path:
    """Return the file in the user's data directory."""
    from platformdirs import user_data_path

    return user_data_path("dialectic", appauthor=False).absolute() / "dialectic.db"


def create_privately(database: Path) -> None:
    """Make an empty file for a new database. SQLite gives its mode to the files that it makes beside it."""
    database.parent.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        database.resolve().touch(0o600, exist_ok=False)


def keep_private(database: Path | None) -> None:
    """Close the data folder, and a SQLite database's files, to other users. No other folder is changed."""
    _close_to_others(usual_database().parent)
    if database:
        for suffix in ("", *COMPANIONS):
            _close_to_others(Path(f"{database.resolve()}{suffix}"))


def _close_to_others(path: Path) -> None:
    """Take away all rights but the owner's. What is missing, on a read-only disk or another user's is left."""
    with suppress(OSError):
        found = path.stat()
        if os.name == "posix" and found.st_uid == os.geteuid() and found.st_mode & 0o077:
            path.chmod(stat.S_IMODE(found.st_mode) & ~0o077)


def default_database() -> Path:
    """Return the usual file or, if only that exists, the copy that Claude Desktop's server has made."""
    usual = usual_database()
    copies = private_copies(usual)
    return copies[0] if copies and not usual.exists() else usual


def package_caches() -> list[Path]:
    """List the folders to which Windows redirects what Claude Desktop's packaged build creates in AppData."""
    local = os.environ.get("LOCALAPPDATA")
    return [each / "LocalCache" for each in sorted(Path(local).glob("Packages/Claude_*"))] if local else []


def private_copies(file: Path) -> list[Path]:
    """List the redirected copies of a file in AppData that exist."""
    copies = []
    for variable, name in (("LOCALAPPDATA", "Local"), ("APPDATA", "Roaming")):
        if (folder := os.environ.get(variable)) and file.is_relative_to(folder):
            copies += [cache / name / file.relative_to(folder) for cache in package_caches()]
    return [each for each in copies if os.path.isfile(each)]  # noqa: PTH113


def locate(text: str | None) -> Location:
    """Read `--db` or its variable; with neither, the one file in the user's data directory."""
    if not text:
        return Location(str(default_database()), named=False)
    if url := _URL.fullmatch(text):
        scheme, rest = url[1].lower(), url[2]
        if scheme in ("postgres", "postgresql"):
            # A password is often pasted with its "@" unescaped, and its tail would be taken for the host.
            address = rest.partition("/")[0]
            return Location(f"postgresql://{rest.replace('@', '%40', max(0, address.count('@') - 1))}")
        if scheme != "sqlite":
            raise Refusal("bad_config", f"{scheme} is not supported. Give a SQLite path or a PostgreSQL URL.")
        text = unquote(rest.removeprefix("/").partition("?")[0])
    if text in ("", ":memory:"):
        raise Refusal("bad_config", "processes cannot share a database in memory. Give the path of a file.")
    return Location(str(full_path(text)))
