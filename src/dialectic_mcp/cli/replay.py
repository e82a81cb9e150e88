"""`dialectic replay`: what the product would have done to saved conversations or recorded runs."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Json, note
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.replay.conversations import Conversation
    from dialectic_mcp.replay.files import Skipped
    from dialectic_mcp.replay.runs import Replayed
    from dialectic_mcp.settings import Settings

Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="Claude Code transcripts, folders of them, or recorded runs. Default: your own conversations.",
    ),
]
# Seconds between two lines of progress, where there is no terminal to rewrite one on.
PROGRESS_EVERY = 5.0


def replay(paths: Paths = None, as_json: Json = False, config: Config = None) -> None:
    """Show what the hook would have done to past conversations, and why. It writes nothing.

    It also takes recorded runs, one a line, and sets the pause policy beside a baseline rule:

    {"run": "a", "success": true, "steps": [{"kind": "test", "action": "make", "result": "", "ok": true}]}

    Example: dialectic replay

    Example: dialectic replay runs.jsonl --config stricter.toml
    """
    from dialectic_mcp.project import rules_file
    from dialectic_mcp.replay.files import Skipped
    from dialectic_mcp.settings import load_settings

    # The rules that are being tried must load.
    rules_file.in_folder(str(Path.cwd()))
    skipped = Skipped()
    results = _played(_existing(paths), load_settings(config=config), skipped)
    if as_json:
        _print_json(results)
    else:
        _show(results, only_file=bool(paths and len(paths) == 1 and paths[0].is_file()))
    if skipped.lines or skipped.files:
        note(
            f"Skipped {skipped.lines:,} damaged line(s), and {skipped.files:,} file(s) that are no transcript."
        )


def _existing(paths: list[Path] | None) -> list[Path]:
    """Return the paths to read: those that were named, or else the user's own conversations."""
    from dialectic_mcp.hosts.claude_transcript import usual_folder
    from dialectic_mcp.machine.location import full_path

    remedy = "Name a transcript, a folder of them, or a file of recorded runs."
    if not paths and not usual_folder().is_dir():
        raise Refusal("not_found", f"Claude Code has no conversations in {usual_folder()}. {remedy}")
    found = [full_path(each) for each in paths or [usual_folder()]]
    for path in found:
        if not path.exists():
            raise Refusal("not_found", f"{path}: No such file or directory. {remedy}")
    return found


def _played(
    paths: list[Path], settings: "Settings", skipped: "Skipped"
) -> Iterator["Conversation | Replayed"]:
    """Play one file after another, and say on stderr how far it has got."""
    from dialectic_mcp.replay import files

    total = sum(1 for _ in files.found_in(paths))
    told_at, live = time.monotonic(), sys.stderr.isatty()
    for done, file in enumerate(files.found_in(paths)):
        progress = f"Replaying file {done + 1:,} of {total:,}"
        if live:
            print(progress, end="\r", file=sys.stderr, flush=True)
        elif time.monotonic() - told_at > PROGRESS_EVERY:
            told_at = time.monotonic()
            note(progress)
        results = files.replay(file, settings, skipped, alone=[file] == paths)
        if live:
            print(" " * len(progress), end="\r", file=sys.stderr, flush=True)
        yield from results


def _print_json(results: Iterable["Conversation | Replayed"]) -> None:
    """Print one list, an item at a time."""
    from dataclasses import asdict

    from dialectic_mcp.replay.conversations import Conversation

    lead = "["
    for each in results:
        fields = (
            asdict(each) if isinstance(each, Conversation) else {"run": each.run, "paused_at": each.paused_at}
        )
        print(f"{lead}\n  {json.dumps(fields)}", end="")
        lead = ","
    print("[]" if lead == "[" else "\n]")


def _show(results: Iterable["Conversation | Replayed"], *, only_file: bool) -> None:
    from dialectic_mcp.cli.pages import replays
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.replay.conversations import Conversation

    page, runs = Page(), []
    totals: Counter[str] = Counter()
    for each in results:
        if isinstance(each, Conversation):
            replays.show_conversation(page, each)
            totals.update(run=1, turns=each.turns, calls=each.calls, commands=each.commands)
            totals.update(intervention.kind for intervention in each.interventions)
        else:
            runs.append(each)
    if totals:
        replays.show_totals(page, totals)
    if runs:
        replays.show_runs(runs)
    if not (totals or runs):
        print("The file holds no runs." if only_file else "No conversation was found.")
