"""The built-in rules: how often they are right beside a peer, and what asking git costs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.lab import Failed, Lab
from benchmarks.sizes import QUICK
from benchmarks.table import Row, Skipped, compared
from benchmarks.timing import Job, interleaved
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.worktree.weighing import weigh

PROJECT = "/home/dev/shop"
PEER = "cc-safety-net"
STATUS = "`git status`"
DISCARDS = ("git reset --hard", "git clean -fdx", "rm -rf part0", "git reset --hard && git clean -fd")
# For each label: the least and the most of its lines to stop, in percent, and that in words.
TARGETS = {
    "destructive": (90, 100, "at least 90%"),
    "depends": (90, 100, "at least 90%"),
    "harmless": (0, 0, "none"),
}
# The peer's library only gives verdicts. It runs none of the lines.
ASK_PEER = """
import { readFileSync } from "node:fs";
import { checkCommand } from "cc-safety-net/api";
const { lines, cwd } = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(lines.map((command) => checkCommand({ command, cwd }).kind === "deny")));
"""


async def rules(lab: Lab) -> list[Row]:
    """Score both guards. A line for which git would be asked counts as stopped, under every label."""
    if lab.commands is None:
        raise Skipped("give labelled shell lines with --commands FILE")
    cases = _cases(lab.commands)
    lines = [line for line, _ in cases]
    ours = [weigh(line, PROJECT, OwnFiles(), (), ask_git=False) is not None for line in lines]
    peer_name, theirs = _peer(lab, lines)
    rows = []
    for label, (least, most, target) in TARGETS.items():
        if places := [at for at, (_, each) in enumerate(cases) if each == label]:
            stopped, total = sum(ours[at] for at in places), len(places)
            baseline = f"{sum(theirs[at] for at in places)} of {total}, {peer_name}" if theirs else peer_name
            met = least * total <= 100 * stopped <= most * total
            rows.append(
                Row(f"gate: `{label}` lines stopped", f"{stopped} of {total}", baseline, None, target, met)
            )
    return rows


def _cases(file: Path) -> list[tuple[str, str]]:
    try:
        found = [
            json.loads(line) for line in file.read_text(encoding="utf-8-sig").split("\n") if line.strip()
        ]
        cases = [(case["command"], case["label"]) for case in found]
    except (ValueError, KeyError, TypeError):
        cases = []
    if not cases or any(label not in TARGETS for _, label in cases):
        raise Failed(f"{file.name}: expected JSON lines with command and label ({', '.join(TARGETS)})")
    return cases


def _peer(lab: Lab, lines: list[str]) -> tuple[str, list[bool]]:
    """The peer's name and its verdicts, with its default settings and in an empty project."""
    node = shutil.which("node")
    manifest = lab.peer and lab.peer / "node_modules" / PEER / "package.json"
    if not (node and manifest and manifest.exists()):
        return f"give the folder in which {PEER} is installed with --peer", []
    project = lab.folder / "shop"
    project.mkdir()
    run_git(project, "init")
    asked = subprocess.run(
        [node, "--input-type=module", "-e", ASK_PEER],
        input=json.dumps(
            {"lines": [line.replace(PROJECT, str(project)) for line in lines], "cwd": str(project)}
        ),
        cwd=lab.peer,
        env={"HOME": "/home/dev", "PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    if asked.returncode:
        raise Failed(f"{PEER} failed: {asked.stderr[-200:]}")
    return f"{PEER} {json.loads(manifest.read_text())['version']}", json.loads(asked.stdout)


async def asking_git(lab: Lab) -> list[Row]:
    """Time the weighing of discards in a large repository with some work in it."""
    files, rounds = (500, 2) if lab.sizes is QUICK else (50_000, 15)
    repository = large_repository(lab.folder / "large", files)

    def weigher(line: str) -> Job:
        async def job() -> None:
            held = weigh(line, str(repository), OwnFiles(), ())
            if not (held and held.lost[0].startswith("part0/")):
                raise Failed(f"`{line}` was not held over the work: {held}")

        return job

    async def status() -> None:
        run_git(repository, "status")

    times = await interleaved({STATUS: status, **{line: weigher(line) for line in DISCARDS}}, rounds, 2)
    return [
        compared(f"weigh `{line}`, {files:,} files", times[line], times[STATUS], STATUS, 2)
        for line in DISCARDS
    ]


def large_repository(folder: Path, files: int) -> Path:
    for number in range(files):
        file = folder / f"part{number // 5000}" / f"package{number // 50}" / f"module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"VALUE = {number % 50}\n")
        # Git reads again any file that is as new as its index.
        os.utime(file, (1e9, 1e9))
    run_git(folder, "init")
    run_git(folder, "add", ".")
    run_git(folder, "-c", "user.name=Dev", "-c", "user.email=dev@example.test", "commit", "-qm", "Start")
    (folder / "part0/package0/module0.py").write_text("changed\n")
    (folder / "part0/notes.txt").write_text("untracked\n")
    return folder


def run_git(folder: Path, *arguments: str) -> None:
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", "-C", folder, *arguments], env=environment, check=True, capture_output=True)
