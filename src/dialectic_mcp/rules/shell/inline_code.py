"""What code written into a line does, where it says so in plain text: files, SQL and commands."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from dialectic_mcp.rules.regexes import regex

INTERPRETERS = frozenset({"python", "node", "bun", "deno", "tsx", "ruby", "perl", "php"})

_HOME = r"(?:(?:pathlib\.)?Path\.home\(\)\s*+/|os\.homedir\(\)\s*+[+,]|process\.env\.HOME\s*+[+,])\s*+"
_AROUND = r"(?:(?:[\w.]{0,20}(?:Path|expanduser|expand_path|abspath|resolve))\(\s*+){0,3}"
_LITERAL = rf"""{_AROUND}(?P<home>{_HOME})?r?['"`](?P<path>[^'"`\n]{{1,400}})['"`](?!\s*+[+%/])"""
_PATH = rf"(?:{_LITERAL}|(?P<name>\w{{1,40}}+))\){{0,3}}"
_ASSIGNED = regex(rf"\b(?P<variable>\w++)\s*+=\s*+{_LITERAL}")
_MODE = r"""(?:mode\s*+=\s*+)?['"](?:[wax]|r[bt]?\+)[bt+]{0,2}['"]"""
# For each form of call: what it does, and whether it takes a whole folder.
_CALLS = [
    (regex(form), how, tree)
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
_TEXT = regex(
    r"""(\"{3}|'{3}).*?(?:\1|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`[^`]*+`?|(?:\#|//)[^\n]*+""",
    re.DOTALL,
)
_ARGUMENT = r"""\(\s*+[fr]?(?P<quote>"{3}|'{3}|["'`])(?P<text>.{0,1000}?)(?P=quote)"""
_EXECUTING = r"\.\$?(?:execute\w{0,9}|exec_driver_sql|exec|query|run|raw|prepare|sql)"
_STRING = regex(r"""[fr]?("{3}|'{3}|["'`])(.{0,4000}?)\1\s*+\+?\s*+""", re.DOTALL)
# It ends where the literal starts, or has the name of the variable that is handed over.
_EXECUTES = regex(
    rf"(?:{_EXECUTING}(?:\(\s*+(?:[\w.]{{1,20}}\(\s*+)?|(?=`))|\bsql(?=`))(?P<name>\w++(?=\s*+[,)]))?"
)
_ASSIGNS = regex(r"""\b(\w++)\s*+=[\s(]*+(?=[fr]?["'`])""")
_SPAWNS = regex(
    rf"\b(?:system|execSync|subprocess\.\w{{1,12}})(?:{_ARGUMENT}|\(\s*+\[(?P<words>[^\[\]]{{1,1000}})\])",
    re.DOTALL,
)


def changes_in(code: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each path as written, "write" or "delete", and whether a whole folder goes."""
    assigned = {found["variable"]: _written(found) for found in _ASSIGNED.finditer(code)}
    for call, how, tree in _CALLS:
        for found in _calls(call, code):
            if path := assigned.get(found["name"]) if found["name"] else _written(found):
                yield path, how, tree


def _written(found: re.Match[str]) -> str:
    return "~/" + found["path"].lstrip("/") if found["home"] else found["path"]


def statements_in(code: str) -> list[str]:
    """The texts that the code hands to a database."""
    calls = _calls(_EXECUTES, code)
    names = {found["name"] for found in calls}
    starts = [found.end() for found in calls if not found["name"]]
    starts += [found.end() for found in _ASSIGNS.finditer(code) if found[1] in names] if calls else []
    return [_joined(code, start) for start in starts]


def _joined(code: str, at: int) -> str:
    """The text of the literals that follow each other from here. Something added at run time may be a condition."""
    text = ""
    while found := _STRING.match(code, at):
        text, at = text + found[2], found.end()
    is_added_to = code[max(at - 20, 0) : at].rstrip().endswith("+")
    return f"{text} name where ?" if is_added_to else text


def has_call(form: re.Pattern[str], code: str) -> bool:
    """Whether the code makes a call of this form."""
    return bool(_calls(form, code))


def lines_in(code: str) -> list[str]:
    """The commands that the code starts, as shell lines."""
    return [found["text"] or (found["words"] or "").replace(",", " ") for found in _calls(_SPAWNS, code)]


def _calls(form: re.Pattern[str], code: str) -> list[re.Match[str]]:
    """The matches that are code, and not mere text in a string or a comment."""
    found = list(form.finditer(code))
    edges = [edge for text in _TEXT.finditer(code) for edge in text.span()] if found else []
    return [each for each in found if bisect_right(edges, each.start()) % 2 == 0]
