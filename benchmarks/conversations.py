"""Saved Claude Code conversations: how often the product speaks up, what it sees, and what a replay costs."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.lab import Failed, Fields, Lab
from benchmarks.table import Row, Skipped, compared
from dialectic_mcp import launcher
from dialectic_mcp.hosts import claude_transcript
from dialectic_mcp.observation.calls import ToolCall
from dialectic_mcp.observation.model import Done, Reach
from dialectic_mcp.observation.observe import observe

# For each answer: at most so many, in so many of what.
BUDGETS = {
    "notice": (1, 25, "turns"),
    "advice": (3, 1000, "calls"),
    "send_back": (1, 200, "turns"),
    "hold": (2, 1000, "commands"),
    "pause": (1, 200, "conversations"),
}
PARSE = """
import json, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in file.open("rb"):
        try: json.loads(line)
        except ValueError: pass
"""
FEW_FILES, COPIES = 20, 10
# The labels of test runs come from these plain patterns, which share nothing with the product's table.
RUNS_TESTS = re.compile(
    r"(?:^|[;&|(]\s*)(?:\w+=\S+ )*(?:(?:npx|bunx|timeout \d+|time|pnpm exec|python3? -m) )?"
    r"(?:pytest|vitest|jest|(?:go|cargo|bun) test|(?:mise|npm|pnpm|yarn|bun|make)(?: [-\w@/]+){0,3} test)",
    re.MULTILINE,
)
SHOWS_FAILURES = re.compile(
    r"^\s*--- FAIL|^FAIL\t|\bTests:? +[1-9]\d* failed|^ *[1-9]\d* fail$", re.MULTILINE
)
SHOWS_PASSES = re.compile(r"^ok +\t|^PASS$|\bTests:? +[1-9]\d* passed|^ *0 fail$", re.MULTILINE)
SHOWS_TROUBLE = re.compile(r"FAIL|\bERROR\b|[1-9]\d* (?:fail|errors?\b)")
COLOUR = re.compile(r"\x1b\[[\d;]*m")


async def replay(lab: Lab) -> list[Row]:
    """Replay every conversation once, for the budgets and the time; then a few of them, for the memory."""
    folder = _folder(lab)
    # Parsing runs before and after, so that a drift of the machine hits both.
    parse = [sys.executable, "-c", PARSE, str(folder)]
    before, _, _ = _measured(lab, parse)
    seconds, _, printed = _replayed(lab, folder)
    after, _, _ = _measured(lab, parse)
    runs = json.loads(printed)
    return [
        *_budgets(runs),
        compared(f"replay {len(runs):,} conversations", seconds, (before + after) / 2, "parsing", 10, "s"),
        _memory(lab, folder),
    ]


async def checks(lab: Lab) -> list[Row]:
    """Set the product's reading of each test run against what its report plainly shows."""
    seen: dict[str, list[bool]] = {"failing": [], "passing": []}
    for call, folder in _test_runs(_folder(lab)):
        assert call.ending
        output = COLOUR.sub("", call.ending.output)
        done = observe(call, Reach(folder=folder), "")
        read = done.facts.checks if isinstance(done, Done) else ()
        as_failing = any(each.subject == "tests" and each.result == "failed" for each in read)
        if SHOWS_FAILURES.search(output):
            seen["failing"].append(as_failing)
        elif SHOWS_PASSES.search(output) and not (call.ending.code or SHOWS_TROUBLE.search(output)):
            seen["passing"].append(as_failing)
    rows = []
    for label, target, least, most in (("failing", "at least 95%", 95, 100), ("passing", "at most 1%", 0, 1)):
        count, total = sum(seen[label]), len(seen[label])
        met = least * total <= 100 * count <= most * total if total else None
        rows.append(
            Row(f"{label} test runs read as failing", f"{count:,} of {total:,}", target=target, met=met)
        )
    return rows


def _folder(lab: Lab) -> Path:
    if lab.transcripts is None:
        raise Skipped("give Claude Code conversations with --transcripts FOLDER")
    if not any(lab.transcripts.rglob("*.jsonl")):
        raise Failed(f"{lab.transcripts} is not a folder with conversations in *.jsonl files")
    return lab.transcripts


def _budgets(runs: list[Fields]) -> Iterator[Row]:
    totals = Counter(conversations=len(runs))
    for run in runs:
        totals.update({name: run[name] for name in ("turns", "calls", "commands")})
        totals.update(each["kind"] for each in run["interventions"])
    for kind, (most, among, unit) in BUDGETS.items():
        figure, target = f"{totals[kind]:,} in {totals[unit]:,} {unit}", f"at most {most} in {among:,}"
        yield Row(f"`{kind}`", figure, target=target, met=totals[kind] * among <= most * totals[unit])
    yield Row("`depends`: git would be asked", f"{totals['depends']:,} in {totals['commands']:,} commands")


def _memory(lab: Lab, folder: Path) -> Row:
    """Compare the peak memory for a few files with that for many copies of the same."""
    few = sorted(folder.rglob("*.jsonl"))[:FEW_FILES]
    copies = lab.folder / "copies"
    for number in range(COPIES):
        (copies / str(number)).mkdir(parents=True)
        for place, file in enumerate(few):
            (copies / str(number) / f"{place}.jsonl").symlink_to(file.resolve())
    once, many = (_replayed(lab, each)[1] for each in (copies / "0", copies))
    return compared(
        f"replay's memory, {COPIES * len(few)} files", many, once, f"{len(few)} files", 1.05, "MiB"
    )


def _replayed(lab: Lab, folder: Path) -> tuple[float, float, str]:
    # With the default settings, and so with no list of the user's.
    config = lab.folder / "defaults.toml"
    config.touch()
    return _measured(lab, [*launcher.command(), "replay", "--json", "--config", str(config), str(folder)])


def _measured(lab: Lab, command: list[str]) -> tuple[float, float, str]:
    """Run a command, and return its seconds, its peak memory in MiB, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=lab.env) as process:
        assert process.stdout
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise Failed(f"a replay ended with status {status}")
    kibibytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return time.perf_counter() - start, kibibytes / 1024, printed


def _test_runs(folder: Path) -> Iterator[tuple[ToolCall, str]]:
    for file in sorted(folder.rglob("*.jsonl")):
        for past in claude_transcript.events(_entries(file)):
            for call in past.event.calls:
                if call.ending and RUNS_TESTS.search(call.command):
                    yield call, past.event.folder


def _entries(file: Path) -> Iterator[claude_transcript.Entry]:
    with file.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):
                if isinstance(entry := json.loads(line), dict):
                    yield entry
