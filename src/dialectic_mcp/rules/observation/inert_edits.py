"""Edits that cannot change the result of a check."""

import posixpath

from dialectic_mcp.rules.observation.calls import Replacement
from dialectic_mcp.rules.observation.reports.text import compiled

# What opens a comment, by the file's ending. In any other file, it is "//".
_COMMENT_SIGNS = {
    "#": "py pyi rb gemspec sh bash zsh ps1 pl r jl ex exs nix tf toml yaml yml ini cfg conf properties mk txt",
    "--": "sql lua hs",
}
_COMMENT_SIGN = {f".{kind}": sign for sign, kinds in _COMMENT_SIGNS.items() for kind in kinds.split()}
# A line of a block comment; a bare version; what a manifest says of its project.
_IDLE_LINE = (
    r"|\{?/\*(?:(?!\*/).)*+(?:\*/\}?)?|\*(?: .*|/)?|<!--.*-->"
    r"""|["']?v?\d++\.\d++\.\d++(?:-[\w.]++)?["']?"""
    r"""|"?(?:description|authors?|license|homepage|keywords)(?:": | = )(?:"[^"]*+"|\[.*\]),?"""
)
# The project's version, under a name that says so. That of a dependency has its name in front, or is in a table.
_VERSION = (
    r"(?i)(?<![\w-])(?<!= \{ )_*+(?:(?:app|package|project|assembly|file)_?)?version"
    r"""(?:_?code\W{1,4}\d++|(?:__|_?name)?["']?(?:: &?str\w*+)?(?: *+[:?]?=|[:> ]) *+["']?v?\d*+\.[\w.*+-]++["']?)"""
)
# Each long string of Python is matched, so that the end of one is never taken for the start of a docstring.
_LONG_STRING = r'(?ms)(?P<docstring>^[ \t]*+)?"""(?:(?!""").)*+"""'
# Characters. Longer texts are not compared.
_LONGEST = 300_000


def is_inert(path: str, texts: Replacement) -> bool:
    """Say whether an edit changes only comments, blank lines, or the project's version or description."""
    if texts.before is None or texts.deletes or len(texts.before) + len(texts.after) > _LONGEST:
        return False
    kind = posixpath.splitext(path)[1]
    return _working_lines(texts.before, kind) == _working_lines(texts.after, kind)


def _working_lines(text: str, kind: str) -> list[str]:
    """List a text's lines without all that plays no part when it runs."""
    if kind == ".py":
        text = compiled(_LONG_STRING).sub(lambda found: found[0] if found["docstring"] is None else "", text)
    sign = _COMMENT_SIGN.get(kind, "//") if kind else "#"
    # After code, a sign opens a comment only outside quotes. `#!` and `//go:` are instructions.
    comment = rf"""((?:[^"'`\s]|\s(?!{sign})|"[^"]*+"|'[^']*+'|`[^`]*+`)*+)\s{sign}(?!go:|!/).*"""
    lines = []
    for line in text.splitlines():
        commented = compiled(comment).fullmatch(f" {line}") if sign in line else None
        code = commented[1][1:] if commented else line
        if not compiled(_IDLE_LINE).fullmatch(code.strip()):
            lines.append(compiled(_VERSION).sub("", code).rstrip())
    return lines
