"""What it costs to freeze changes for a review."""

import inspect
import os
from pathlib import Path
from unittest import mock

from benchmarks.gate import STATUS, large_repository, run_git
from benchmarks.lab import Failed, Lab
from benchmarks.sizes import QUICK
from benchmarks.table import Row, compared
from benchmarks.timing import Job, interleaved
from dialectic_mcp.worktree import changes

CHANGED_FILES, LINES = 20, 200
FEW_LINES = 1000


async def freezing(lab: Lab) -> list[Row]:
    """Time a change of ordinary size in a large repository, and a small diff against one ten times as large."""
    files, rounds = (500, 2) if lab.sizes is QUICK else (50_000, 15)
    large = large_repository(lab.folder / "large", files)
    source = inspect.getsource(inspect).splitlines(keepends=True)
    _change(
        large, {f"src/file{n}.py": source[100 * n : 100 * n + LINES] for n in range(CHANGED_FILES)}, every=40
    )
    small, tenfold = (_with_diff(lab.folder / f"diff{lines}", lines) for lines in (FEW_LINES, 10 * FEW_LINES))

    async def status() -> None:
        run_git(large, "status")

    jobs = {STATUS: status, "large": _freezer(large), "small": _freezer(small), "tenfold": _freezer(tenfold)}
    with mock.patch.dict(os.environ, XDG_DATA_HOME=str(lab.folder), HOME=str(lab.folder / "home")):
        times = await interleaved(jobs, rounds, 2)
    return [
        compared(
            f"freeze {CHANGED_FILES} changed files among {files:,}", times["large"], times[STATUS], STATUS, 3
        ),
        compared("freeze ten times the diff", times["tenfold"], times["small"], f"{FEW_LINES:,} lines", 12),
    ]


def _freezer(folder: Path) -> Job:
    async def job() -> None:
        work = changes.freeze(str(folder), "HEAD")
        if not work.files or any(each.withheld for each in work.files):
            raise Failed(f"the changes in {folder.name} were not frozen whole")

    return job


def _with_diff(folder: Path, lines: int) -> Path:
    """Make a repository with one file, in whose diff so many lines are removed or added."""
    folder.mkdir()
    run_git(folder, "init")
    _change(folder, {"table.py": [f"v{number} = 1\n" for number in range(lines)]}, every=2)
    return folder


def _change(folder: Path, files: dict[str, list[str]], every: int) -> None:
    """Commit all there is with these files, and then edit one in `every` of their lines."""
    for name, lines in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("".join(lines), encoding="utf-8")
    run_git(folder, "add", ".")
    run_git(folder, "-c", "user.name=Dev", "-c", "user.email=dev@example.test", "commit", "-qm", "More")
    for name, lines in files.items():
        edited = (line if number % every else f"#{line}" for number, line in enumerate(lines))
        (folder / name).write_text("".join(edited), encoding="utf-8")
