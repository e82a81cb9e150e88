"""Finding the files to replay, telling their formats apart, and reading them a line at a time."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from dialectic_mcp.hosts import claude_transcript
from dialectic_mcp.hosts.claude_transcript import Entry
from dialectic_mcp.replay import conversations, runs
from dialectic_mcp.replay.conversations import Conversation
from dialectic_mcp.replay.runs import Replayed
from dialectic_mcp.rules.detectors.ledger import Ledger
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import Settings

# A transcript starts with a few entries that do not show whose it is.
_FIRST_LINES = 200


@dataclass
class Skipped:
    """How much a replay had to pass over."""

    lines: int = 0
    files: int = 0


def found_in(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield each named file with those of its subagents, and every .jsonl file below a named folder."""
    named = set(paths)
    for path in dict.fromkeys(paths):
        if path.is_dir():
            for folder, folders, names in os.walk(path):
                folders.sort()
                yield from (Path(folder, name) for name in sorted(names) if name.endswith(".jsonl"))
        else:
            yield path
            yield from (each for each in claude_transcript.subagent_files(path) if each not in named)


def replay(
    file: Path, settings: Settings, skipped: Skipped, *, alone: bool
) -> list[Conversation] | list[Replayed]:
    """Play one file. One that cannot be played is counted as skipped, unless it was named `alone`."""
    try:
        with file.open("rb") as lines:
            # It may be a pipe, so what was looked at is played from memory.
            first = list(islice(lines, _FIRST_LINES))
            whole = chain(first, lines)
            form = _format(first)
            if form == "transcript":
                events = claude_transcript.events(_entries(whole, skipped))
                return [conversations.play(file.stem, events, settings, _ledgers(file, settings))[0]]
            if form == "runs" or alone:
                return [runs.replay(run, settings.estimator) for run in runs.read_runs(whole)]
    except OSError as error:
        if alone:
            cause = (
                f"{file}: {error.strerror}. Name a transcript, a folder of them, or a file of recorded runs."
            )
            raise Refusal("invalid_argument", cause) from None
    except Refusal as refusal:
        if alone:
            raise Refusal(refusal.code, f"{file}, {refusal.message}") from None
    skipped.files += 1
    return []


def _ledgers(transcript: Path, settings: Settings) -> list[Ledger]:
    """Play a conversation's subagents for what their checks showed, since its own claims rest on that too."""
    found = []
    for file in claude_transcript.subagent_files(transcript) if settings.hook.claims else ():
        with suppress(OSError), file.open("rb") as lines:
            events = claude_transcript.events(_entries(lines, Skipped()))
            found.append(conversations.play(file.stem, events, settings)[1])
    return found


def _format(first: Iterable[bytes]) -> Literal["transcript", "runs"] | None:
    for entry in _entries(first, Skipped()):
        if "steps" in entry:
            return "runs"
        if claude_transcript.is_entry(entry):
            return "transcript"
    return None


def _entries(lines: Iterable[bytes], skipped: Skipped) -> Iterator[Entry]:
    """Yield each line that is a JSON object, and count the others that are not blank."""
    for line in lines:
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            entry = None
        if isinstance(entry, dict):
            yield entry
        elif line.strip():
            skipped.lines += 1
