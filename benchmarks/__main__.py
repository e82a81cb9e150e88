"""Measure each figure beside its baseline, and print a Markdown table. README.md has the method."""

import argparse
import asyncio
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Coroutine
from pathlib import Path

from benchmarks import (
    accuracy,
    calls,
    commands,
    console,
    conversations,
    crowds,
    fleet,
    footprint,
    freezing,
    gate,
    hook,
    machine,
    masking,
    over_http,
    pruning,
    readers,
    remote_hook,
    scale,
    tool_calls,
    undo,
    waiter,
    wrap,
)
from benchmarks.lab import Lab
from benchmarks.sizes import FULL, QUICK
from benchmarks.table import Row, Skipped, markdown

BENCHMARKS: dict[str, Callable[[Lab], Coroutine[None, None, list[Row]]]] = {
    "check_in": calls.check_in,
    "moves": calls.moves,
    "conditions": calls.conditions,
    "replies": calls.replies,
    "start": footprint.start,
    "commands": commands.commands,
    "doctor": commands.doctor,
    "memory": footprint.memory,
    "growth": footprint.growth,
    "waiter": waiter.waiter,
    "hook": hook.hook,
    "remote_hook": remote_hook.remote_hook,
    "wrap": wrap.wrap,
    "history": scale.history,
    "findings": scale.findings,
    "lists": scale.lists,
    "console": console.console,
    "pruning": pruning.pruning,
    "writers": crowds.writers,
    "over_http": over_http.over_http,
    "fleet": fleet.fleet,
    "pauses": accuracy.pauses,
    "language": accuracy.language,
    "masking": masking.masking,
    "claims": readers.claims,
    "work_terms": readers.work_terms,
    "deliverables": readers.deliverables,
    "replay": conversations.replay,
    "checks": conversations.checks,
    "gate": gate.rules,
    "tool_calls": tool_calls.tool_calls,
    "gate_git": gate.asking_git,
    "undo": undo.undo,
    "freezing": freezing.freezing,
}
INPUTS = ("postgres", "traces", "conditions", "transcripts", "commands", "peer", "fastmcp")
QUICK_NOTE = "**Quick run: small sizes and few samples. These figures show only that the benchmark works.**"


def main(arguments: list[str] | None = None) -> int:
    """The status is 1 if a benchmark could not finish. A missed target shows only in the table."""
    options = _parser().parse_args(arguments)
    sizes, began = QUICK if options.quick else FULL, time.monotonic()
    rows: list[Row] = []
    broken = False
    heading = machine.describe(Path(tempfile.gettempdir()))
    inputs = {each: getattr(options, each) for each in INPUTS}
    with tempfile.TemporaryDirectory(prefix="dialectic-bench-") as seeds:
        for name in options.only:
            start = time.monotonic()
            print(f"{name}: ", end="", file=sys.stderr, flush=True)
            with tempfile.TemporaryDirectory(prefix="dialectic-bench-") as folder:
                try:
                    rows += asyncio.run(BENCHMARKS[name](Lab(Path(folder), Path(seeds), sizes, **inputs)))
                except Skipped as reason:
                    rows.append(Row(name, f"skipped: {reason}"))
                except Exception as error:
                    traceback.print_exc()
                    rows.append(Row(name, f"failed: {_cause(error)}", met=False))
                    broken = True
            print(f"{time.monotonic() - start:.0f} s", file=sys.stderr)
    if options.quick:
        print(f"\n{QUICK_NOTE}")
    print(f"\n{heading}\n\n{markdown(rows)}\n\n{_tally(rows)} The run took {time.monotonic() - began:.0f} s.")
    return int(broken)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", type=_names, default=list(BENCHMARKS), metavar="NAME,...", help=", ".join(BENCHMARKS))
    add("--quick", action="store_true", help="small sizes, to see that it works")
    add("--postgres", metavar="URL", help="a PostgreSQL server on loopback (default: a throwaway one)")
    add("--traces", type=_existing, metavar="FOLDER", help="recorded runs (*.jsonl) for the pause policy")
    add(
        "--conditions",
        type=_existing,
        action="append",
        default=[],
        metavar="FILE",
        help="labelled conditions in place of the held-out set; repeatable",
    )
    add("--transcripts", type=_existing, metavar="FOLDER", help="Claude Code conversations (*.jsonl)")
    add("--commands", type=_existing, metavar="FILE", help="labelled shell lines for the built-in rules")
    add("--peer", type=_existing, metavar="FOLDER", help=f"where npm has installed {gate.PEER}")
    add("--fastmcp", type=_existing, metavar="PYTHON", help="the Python of a venv that has FastMCP")
    return parser


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in BENCHMARKS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(BENCHMARKS)}")
    return names


def _existing(text: str) -> Path:
    if not (path := Path(text).expanduser()).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return path


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    return str(error)[:200] or type(error).__name__


def _tally(rows: list[Row]) -> str:
    results = [row.met for row in rows if row.met is not None]
    return f"Targets met: {sum(results)} of {len(results)}."


if __name__ == "__main__":
    sys.exit(main())
