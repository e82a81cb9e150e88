"""Read TOML, and write a change back with its comments and layout."""

import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Table

# The comments that end a table usually describe the next one, and deleting the table would take them
# along. So a table is emptied, marked with this key, and then its header is cut out of the text.
_MARK = "dialectic-removes-this-table"
_MARKED = re.compile(
    rf"(?:(?<=\n)\n)?^[ \t]*\[.*\n((?:[ \t]*(?:#.*)?\n)*?)[ \t]*{_MARK} = true\n", re.MULTILINE
)


def parse(text: str) -> dict[str, Any]:
    """Read TOML. Raises ValueError with the cause and its line."""
    try:
        return tomllib.loads(text, parse_float=_exact)
    except tomllib.TOMLDecodeError as error:
        last_line = f"at line {len(text.splitlines())}"
        raise ValueError(f"it is not valid TOML: {error}".replace("at end of document", last_line)) from None


def _exact(number: str) -> float | tuple[str]:
    """Parse a float, but keep NaN as text.

    NaN is unequal to itself, and would make every file look changed.
    """
    return (number,) if number.endswith("nan") else float(number)


def render(data: dict[str, Any]) -> str:
    """Write `data` as the text of a new file."""
    return tomlkit.dumps(data)


def rewrite(text: str, data: dict[str, Any]) -> str:
    """`text`, changed as little as it takes to hold `data`."""
    text += "\n" if text and not text.endswith("\n") else ""
    # A new table goes at the end: anywhere else it would part a comment from the table below it.
    with suppress(ValueError):
        appended = text + ("\n" if text else "") + render(_additions(parse(text), data))
        if parse(appended) == data:
            return appended
    try:
        document = tomlkit.parse(text)
        _update(document, parse(text), data)
        changed = _MARKED.sub(r"\1", tomlkit.dumps(document))
        if _without_empty(parse(changed)) == _without_empty(data):
            return changed
    except (TOMLKitError, ValueError):
        pass
    raise ValueError("its tables are laid out in a way that cannot be edited safely")


def _additions(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _additions(old[key], value) if isinstance(old.get(key), dict) else value
        for key, value in new.items()
        if old.get(key) != value
    }


def _update(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        _remove(table, key)
    for key, value in new.items():
        if old.get(key) == value:
            continue
        if isinstance(value, dict) and key in old:
            _update(table[key], old[key], value)
        elif isinstance(value, dict) and isinstance(table, InlineTable):
            inline = tomlkit.inline_table()
            inline.update(value)
            table[key] = inline
        else:
            table[key] = value


def _remove(parent: MutableMapping[str, Any], key: str) -> None:
    """Delete a key. A table with a header is only emptied and marked, for `rewrite` to cut out."""
    table = parent[key]
    if not isinstance(table, Table) or table.is_super_table():
        del parent[key]
        return
    for inner in list(table):
        _remove(table, inner)
    table[_MARK] = True


def _without_empty(data: dict[str, Any]) -> dict[str, Any]:
    """Drop the empty top-level tables, for a comparison.

    A table that only its subtables' headers implied is gone with the last of them.
    """
    return {key: value for key, value in data.items() if value != {}}
