"""The files that code written into a line changes, where it names them in plain text."""

import re
from collections.abc import Iterator

INTERPRETERS = frozenset({"python", "node", "bun", "deno", "tsx", "ruby", "perl", "php"})

_HOME = r"(?:(?:pathlib\.)?Path\.home\(\)\s*+/|os\.homedir\(\)\s*+[+,]|process\.env\.HOME\s*+[+,])\s*+"
_AROUND = r"(?:(?:[\w.]{0,20}(?:Path|expanduser|expand_path|abspath|resolve))\(\s*+){0,3}"
_LITERAL = rf"""{_AROUND}(?P<home>{_HOME})?r?['"`](?P<path>[^'"`\n]{{1,400}})['"`](?!\s*+[+%/])"""
_PATH = rf"(?:{_LITERAL}|(?P<name>\w{{1,40}}+))\){{0,3}}"
_ASSIGNED = re.compile(rf"\b(?P<variable>\w++)\s*+=\s*+{_LITERAL}")
_MODE = r"""(?:mode\s*+=\s*+)?['"](?:[wax]|r[bt]?\+)[bt+]{0,2}['"]"""
# For each form of call: what it does, and whether it takes a whole folder.
_CALLS = [
    (re.compile(form), how, tree)
    for form, how, tree in [
        (rf"\bopen(?:Sync)?\(\s*+{_PATH}\s*+,\s*+{_MODE}", "write", False),
        (
            rf"(?<![\w.]){_PATH}(?:\.expanduser\(\))?\.(?:write_text\(|write_bytes\(|open\({_MODE})",
            "write",
            False,
        ),
        (rf"(?<![\w.]){_PATH}(?:\.expanduser\(\))?\.unlink\(", "delete", False),
        (rf"\b(?:(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream)\(\s*+{_PATH}", "write", False),
        (rf"\b(?:File\.write|Bun\.write|file_put_contents)\(\s*+{_PATH}", "write", False),
        (
            rf"\b(?:shutil\.(?:copy\w*+|move)|os\.(?:rename|replace))\([^,()]{{1,400}},\s*+{_PATH}",
            "write",
            False,
        ),
        (rf"\b(?:os\.remove|unlink(?:Sync)?|File\.delete)\(\s*+{_PATH}", "delete", False),
        (rf"\b(?:rmtree|rm(?:dir)?Sync|fs\.rm|rm_rf?|remove_tree|removeSync)[( ]\s*+{_PATH}", "delete", True),
    ]
]


def changes_in(code: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each path as written, "write" or "delete", and whether a whole folder goes."""
    assigned = {found["variable"]: _written(found) for found in _ASSIGNED.finditer(code)}
    for call, how, tree in _CALLS:
        for found in call.finditer(code):
            if path := assigned.get(found["name"]) if found["name"] else _written(found):
                yield path, how, tree


def _written(found: re.Match[str]) -> str:
    return "~/" + found["path"].lstrip("/") if found["home"] else found["path"]
