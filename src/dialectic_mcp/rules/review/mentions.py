"""Whether an author has spoken to the evidence: named the command, the file, the test or the error."""

import posixpath
import re
from collections.abc import Iterable

from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.rules.review import text

# Words that any failure has, or any command line. Saying one of them shows no look at this one.
_ANY_FAILURE = (
    "error errors exception fail fails failed failing failure failures pass passes passed passing test tests run "
    "runs running ran exit code status command commands file files line lines found cannot could unable such "
    "expected got received traceback most recent call last fatal warning src lib home dev usr bin tmp app same "
    "again while when after before one first new make go tail head grep cat echo cd sh bash true false masked "
    "end within time limit did it will"
)
_PART = re.compile(r"[^\W_]+")
# A name from code or a file's name. It tells as a whole, even if no part of it does: "test_f", "app.py".
_NAME = re.compile(r"\b[^\W_]++_\w++|\b\w++\.[a-z]\w*+")
_SHORTEST = 3
# "Locked", "locking" and "locks" all speak of a lock.
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")


def speaks_to(said: Iterable[str], excerpt: Excerpt) -> bool:
    """Say whether these texts name the excerpt's command or file whole, or share a name or a telling word with it."""
    spoken = " ".join(said)
    whole = (excerpt.bare_command, excerpt.command, posixpath.basename(excerpt.path or ""))
    padded = f" {' '.join(text.words(spoken))} "
    if any(name and text.words(name) and f" {' '.join(text.words(name))} " in padded for name in whole):
        return True
    failing = excerpt.tests.failing if excerpt.tests else ()
    evidence = " ".join(filter(None, (*whole, excerpt.headline, excerpt.error, *failing)))
    return bool(_telling(evidence) & _telling(spoken))


def what_to_name(excerpt: Excerpt) -> str:
    """Say what the author could name, without quoting it."""
    things = {
        "the command": excerpt.command,
        "the file": excerpt.path,
        "a failing test": excerpt.tests and excerpt.tests.failing,
        "the error": excerpt.error,
    }
    return " or ".join(", ".join(name for name, known in things.items() if known).rsplit(", ", 1))


def _telling(words: str) -> set[str]:
    return (_stems(words) - _stems(_ANY_FAILURE)) | set(_NAME.findall(words.casefold()))


def _stems(words: str) -> set[str]:
    parts = [
        each for each in _PART.findall(words.casefold()) if len(each) >= _SHORTEST and not each.isdigit()
    ]
    return text.topic(" ".join(_ENDING.sub("", each) for each in parts if text.topic(each)))
