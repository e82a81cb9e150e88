"""What the copies for `undo` cost: at a request, at an ordinary call, and in memory."""

import json
import os
import tracemalloc
from collections.abc import Awaitable
from pathlib import Path

from benchmarks.gate import STATUS, large_repository, run_git
from benchmarks.lab import Failed, Lab
from benchmarks.sizes import QUICK
from benchmarks.table import Row, compared
from benchmarks.timing import Job, interleaved
from dialectic_mcp.rules.gate.loss import Loss, LostFile
from dialectic_mcp.settings import UndoTable
from dialectic_mcp.undo import copying
from dialectic_mcp.undo.copies import Copies
from dialectic_mcp.undo.turns import Turns
from dialectic_mcp.worktree.surroundings import real

CHANGED = 20
OFF = "with copies off"
CALLS = {
    "a shell line": ("Bash", {"command": "make test 2>&1 | tail"}),
    "an edit": ("Edit", {"file_path": "part0/notes.txt", "old_string": "un", "new_string": ""}),
    "a clean file's overwrite": ("Write", {"file_path": "part0/package1/module50.py", "content": "new"}),
    "an untracked file's overwrite": ("Write", {"file_path": "part0/notes.txt", "content": "new"}),
}
# An overwrite of work is copied first, so it is no ordinary call. The others may differ by the noise of a run.
MOST = {"a shell line": 1.1, "an edit": 1.1, "a clean file's overwrite": 1.1}


async def undo(lab: Lab) -> list[Row]:
    files, rounds, megabytes = (500, 2, 8) if lab.sizes is QUICK else (50_000, 15, 500)
    project = large_repository(lab.folder / "large", files)
    return [
        *await _requests(lab, project, files, rounds),
        *await _calls(lab, project, files, rounds),
        compared(
            f"undo: memory to copy {megabytes} MB",
            _peak_megabytes(lab, megabytes),
            _peak_megabytes(lab, 2),
            "to copy 2 MB",
            1.1,
            "MB",
        ),
    ]


async def _requests(lab: Lab, project: Path, files: int, rounds: int) -> list[Row]:
    copies = Copies(lab.folder / "requests")
    turns, changed = Turns(copies, "benchmark"), sorted(project.glob("part0/package0/*.py"))[: CHANGED - 1]

    async def request() -> None:
        turns.begin(real(str(project)), UndoTable(), at_request=True)

    def after_changes() -> Awaitable[None]:
        """Change the files before the watch starts."""
        for file in changed:
            file.write_text(os.urandom(2000).hex())
        return request()

    async def status() -> None:
        run_git(project, "status")

    def stored() -> int:
        return sum(each.stat().st_size for each in copies.data_folder.rglob("*") if each.is_file())

    times = await interleaved({STATUS: status, "copy": after_changes}, rounds, 2)
    if (copied := len(copies.newest_first()[0].files)) != CHANGED:
        raise Failed(f"{copied} files were copied, of {CHANGED}")
    before = stored()
    await request()
    added = stored() - before
    work = f"undo: a request's copy, {files:,} files and {CHANGED} changed"
    return [
        compared(work, times["copy"], times[STATUS], STATUS, 2),
        Row("undo: bytes added when nothing changed", f"{added:,}", target="none", met=added <= 0),
    ]


async def _calls(lab: Lab, project: Path, files: int, rounds: int) -> list[Row]:
    (off := lab.folder / "off.toml").write_text("[undo]\ndays = 0\n")

    def sender(tool: str, given: dict[str, str], *flags: str) -> Job:
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project), "tool_use_id": "t"}
        text = json.dumps(event | {"tool_name": tool, "tool_input": given})

        async def send() -> None:
            if said := await lab.dialectic("hook", "--db", lab.db, "--agent", "worker", *flags, stdin=text):
                raise Failed(f"the hook did not let the call through in silence: {said}")

        return send

    jobs = {name: sender(*call) for name, call in CALLS.items()}
    jobs |= {f"{name} {OFF}": sender(*call, "--config", str(off)) for name, call in CALLS.items()}
    async with lab.server("worker") as server:
        await server.call("identity")
        times = await interleaved(jobs, rounds, 1)
    return [
        compared(
            f"undo: hook before {name}, {files:,} files",
            times[name],
            times[f"{name} {OFF}"],
            OFF,
            MOST.get(name),
        )
        for name in CALLS
    ]


def _peak_megabytes(lab: Lab, megabytes: int) -> float:
    file = lab.folder / f"{megabytes}.bin"
    with file.open("wb") as opened:
        opened.truncate(megabytes * 2**20)
    loss, limits = Loss((LostFile(real(str(file)), "not in git"),)), UndoTable(file_mb=megabytes)
    tracemalloc.start()
    try:
        copied = copying.copy_loss(Copies(lab.folder / "memory"), limits, loss, "benchmark", "", 600)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    if copied.missed:
        raise Failed(f"the file was not copied: {copied.missed}")
    return peak / 2**20
