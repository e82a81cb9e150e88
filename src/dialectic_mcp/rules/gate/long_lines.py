"""A line that is too long to read as shell, cut down to the parts that a rule could apply to."""

from collections.abc import Collection

from dialectic_mcp.rules.gate.harms.databases import CLIENTS
from dialectic_mcp.rules.gate.limits import LONGEST, unquoted
from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.regexes import regex

TOO_LONG = Rule(
    "too-long",
    "The line is too long to read, and it names programs that can destroy things.",
    "Write long texts to a file with the editing tool, and keep the command short.",
)

_SEPARATOR = regex(r"[\n;&|()`]+")
_SQL = regex(r"(?i)\b(?:drop|truncate|delete from)\b[^;\n]{0,200}")


def shortened(line: str, programs: Collection[str], marks: Collection[str]) -> str | None:
    """Keep each piece that names one of the programs or holds one of the marks. None if that is still too long.

    Quoting is dropped, so a mere mention counts here as a command.
    """
    if len(line) > 100 * LONGEST:
        return None
    text = unquoted(line.replace("\\\n", ""))
    kept = []
    client = ""
    for piece in dict.fromkeys(_SEPARATOR.split(text)):
        words = piece.replace("<<", " ").split()
        names = [word.rpartition("/")[2] for word in words]
        first = next((at for at, name in enumerate(names) if name in programs), None)
        if first is not None:
            kept.append(" ".join(word for word in words[first:] if not word.startswith("#")))
            client = client or next((name for name in names if name in CLIENTS), "")
        elif any(mark in piece for mark in marks):
            kept.append(" ".join(words[:1] + words[1:][-20:]))
    if client:
        kept += [f"{client} database '{statement}'" for statement in dict.fromkeys(_SQL.findall(text))]
    short = "\n".join(kept)
    return short if len(short) <= LONGEST else None
