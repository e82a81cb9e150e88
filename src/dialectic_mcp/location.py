"""Where the database is: a SQLite file or a PostgreSQL URL."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from dialectic_mcp.errors import Refusal

_URL = re.compile(r"([a-z0-9]+)(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
_PASSWORD = re.compile(r"^(\w+://[^:/@]*):.*@")
_PASSWORD_OPTION = re.compile(r"(?<=[?&])\w*password=[^&]*&?", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Location:
    """The address of a database.

    `target` is an absolute path or a URL, password included. `str()` is safe to show.
    """

    target: str
    # False for the default file, which any command may create.
    named: bool = True

    @property
    def path(self) -> Path | None:
        """The SQLite file, or None for PostgreSQL."""
        return None if self.target.startswith("postgresql://") else Path(self.target)

    def __str__(self) -> str:
        if self.path:
            return self.target
        return _PASSWORD.sub(r"\1@", _PASSWORD_OPTION.sub("", self.target)).rstrip("?&")

    __repr__ = __str__


def full_path(path: str | Path) -> Path:
    """Make a path absolute, and expand a leading `~`.

    `Path.expanduser` would raise on a user that does not exist.
    """
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def locate(text: str | None) -> Location:
    """Read `--db` or its variable; with neither, the one file in the user's data directory."""
    if not text:
        from platformdirs import user_data_path

        return Location(str(user_data_path("dialectic", appauthor=False) / "dialectic.db"), named=False)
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
