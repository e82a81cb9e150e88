"""Writing a command line for Windows, and reading it back.

The shell there may be PowerShell, cmd or Git Bash. A line means the same in all three wherever that is
possible. Otherwise it is PowerShell's, and starts with its call operator, `&`.
"""

import re
from collections.abc import Sequence

from dialectic_mcp.rules.regexes import regex

CALL = "& "

# PowerShell splits `-a.b` and `-a:b`, and reads some words that start with a digit as numbers.
_PLAIN = regex(r"--?[A-Za-z][\w-]*|(?!-)[\w./:-]+")
_PLAIN_PROGRAM = regex(r"\w[\w./:~-]*")
# What one of the shells would still interpret between double quotes.
_SPECIAL = regex(r"""["$`%!“”„\n]|\\\\|\\$""")
# PowerShell takes typographic quotes for plain ones.
_SINGLE_QUOTE = regex("['‘’‚‛]")
_DOUBLED_QUOTE = regex("(['‘’‚‛])\\1")
_WORD = regex(r"""(?:'(?:[^']|'')*+'|"[^"]*+"|[^\s'"]++)++""")
_PIECE = regex(r"""'((?:[^']|'')*+)'|"([^"]*+)\"""")


def join(argv: Sequence[str]) -> str:
    """Write the line that runs these words."""
    program, words = argv[0].replace("\\", "/"), [_quoted(word) for word in argv[1:]]
    if _PLAIN_PROGRAM.fullmatch(program) and not any(word.startswith("'") for word in words):
        return " ".join([program, *words])
    return CALL + " ".join([_quoted(argv[0]), *words])


def split(line: str) -> list[str]:
    """Return the words of a line that runs one program. A backslash is an ordinary character."""
    return [_PIECE.sub(_unquoted, word) for word in _WORD.findall(line.removeprefix(CALL))]


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    if _SPECIAL.search(word):
        return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'


def _unquoted(piece: re.Match[str]) -> str:
    return piece[2] if piece[1] is None else _DOUBLED_QUOTE.sub(r"\1", piece[1])
