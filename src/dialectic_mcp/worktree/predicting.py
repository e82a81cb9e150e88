"""What a shell line will leave in the files that it edits, worked out before it runs and with no file changed.

While `sed -i … && npm test` runs, somebody else may save the same file. So what the file holds afterwards is
known to be the agent's work only if it is what the edit alone gives. A wrong prediction just never comes true.
"""

import re
import subprocess
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import Step, steps
from dialectic_mcp.worktree.memory import fingerprint_of
from dialectic_mcp.worktree.surroundings import look, real

_SED = "/usr/bin/sed"
_SECONDS = 0.5
_MOST_EDITS = 8
_LARGEST = 1 << 20
_LONGEST_SCRIPT = 1000
# Sed can also run programs and write files. Only one substitution or one deletion is tried out.
_LINES = r"(?:(?:\d+|\$)(?:,(?:\d+|\$))?)?"
_TEXT = r"(?:(?!\1)[^\\\n]|\\.)*+"
_HARMLESS = re.compile(rf"{_LINES}s([/|#,@:]){_TEXT}\1{_TEXT}\1[gIi\d]*|{_LINES}d|/(?:[^/\\\n]|\\.)*+/d")


def fingerprints_after(line: str, folder: str, home: str, paths: Collection[str]) -> dict[str, str]:
    """Predict the fingerprints of those of these files that the line edits by `sed -i` or a here-document."""
    contents: dict[str, bytes | None] = {}
    edits = [
        step for step in steps(line, folder, home) if step.program in ("sed", "cat") and not step.elsewhere
    ]
    for step in edits[:_MOST_EDITS]:
        for name in _edited_by(step):
            if (path := real(absolute(name, step.folder))) in paths:
                before = contents[path] if path in contents else _content(path)
                contents[path] = None if before is None else _after(step, before)
    return {path: fingerprint_of(content) for path, content in contents.items() if content is not None}


def _edited_by(step: Step) -> Sequence[str]:
    if step.program == "cat":
        return [target for operator, target in step.redirects if operator in (">", ">>")]
    return step.arguments if any(word.startswith(("-i", "-Ei", "-ri")) for word in step.arguments) else ()


def _content(path: str) -> bytes | None:
    """Read a file, which is empty if it is absent. None if it is large or no plain file."""
    if not look(path):
        return b""
    file = Path(path)
    try:
        return file.read_bytes() if file.is_file() and file.stat().st_size <= _LARGEST else None
    except OSError:
        return None


def _after(step: Step, before: bytes) -> bytes | None:
    if step.program == "sed":
        return _through_sed(step.arguments, before)
    appends = any(operator == ">>" for operator, _ in step.redirects)
    return (before if appends else b"") + step.command.stdin.encode(errors="replace")


def _through_sed(arguments: Sequence[str], before: bytes) -> bytes | None:
    """Have the system's sed print what the scripts make of a text. None unless each of them is harmless."""
    scripts = [script for option, script in pairwise(arguments) if option == "-e"]
    scripts = scripts or [word for word in arguments if word and not word.startswith("-")][:1]
    if not scripts or sum(map(len, scripts)) > _LONGEST_SCRIPT:
        return None
    command = [_SED, "-E"] if any(word.startswith(("-E", "-r")) for word in arguments) else [_SED]
    for script in scripts:
        parts = [script] if _HARMLESS.fullmatch(script) else [each.strip() for each in script.split(";")]
        if not all(map(_HARMLESS.fullmatch, parts)):
            return None
        command += [word for part in parts for word in ("-e", part)]
    try:
        return subprocess.run(command, input=before, capture_output=True, timeout=_SECONDS, check=True).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
