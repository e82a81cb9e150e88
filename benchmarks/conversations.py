"""Saved Claude Code conversations: how often the product speaks up, what it sees, and what a replay costs."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.lab import Failed, Fields, Lab
from benchmarks.table import Row, Skipped, compared
from benchmarks.timing import Stopwatch
from dialectic_mcp.hosts import claude_transcript
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.observation.actions import Shell
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.model import Done
from dialectic_mcp.rules.observation.observe import observe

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
# A child starts with its parent's peak, so a small parent of its own measures it. In MiB.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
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
    watch = Stopwatch()
    await watch.time("parse", lab.run(*parse))
    printed = await watch.time("replay", lab.run(*_replaying(lab, folder)))
    await watch.time("parse", lab.run(*parse))
    seconds = {name: each / 1000 for name, each in watch.medians().items()}
    runs = json.loads(printed)
    return [
        *_budgets(runs),
        compared(
            f"replay {len(runs):,} conversations", seconds["replay"], seconds["parse"], "parsing", 10, "s"
        ),
        await _memory(lab, folder),
    ]


async def checks(lab: Lab) -> list[Row]:
    """Set the product's reading of each test run against what its report plainly shows."""
    seen: dict[str, list[bool]] = {"failing": [], "passing": []}
    for call, folder in _test_runs(_folder(lab)):
        assert call.ending
        output = COLOUR.sub("", call.ending.output)
        done = observe(call, Shell(call.command, folder=folder), "")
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


async def _memory(lab: Lab, folder: Path) -> Row:
    """Compare the peak memory for a few files with that for many copies of the same."""
    few = sorted(folder.rglob("*.jsonl"))[:FEW_FILES]
    copies = lab.folder / "copies"
    for number in range(COPIES):
        (copies / str(number)).mkdir(parents=True)
        for place, file in enumerate(few):
            (copies / str(number) / f"{place}.jsonl").symlink_to(file.resolve())
    once, many = [
        float(await lab.run(sys.executable, "-c", PEAK, *_replaying(lab, each)))
        for each in (copies / "0", copies)
    ]
    return compared(
        f"replay's memory, {COPIES * len(few)} files", many, once, f"{len(few)} files", 1.05, "MiB"
    )


def _replaying(lab: Lab, folder: Path) -> list[str]:
    """Give the command that replays a folder with the default settings."""
    config = lab.folder / "defaults.toml"
    config.touch()
    return [*launcher.command(), "replay", "--json", "--config", str(config), str(folder)]


def _test_runs(folder: Path) -> Iterator[tuple[HostCall, str]]:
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
