"""The hook as a host runs it: one process for each event."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, compared
from benchmarks.timing import Job, interleaved
from benchmarks.workload import Workload

PYTHON = "`python -c pass`"
EVENTS = ("PreToolUse", "PostToolUse")
# The highest ratio of each with no server.
ALONE = {"PreToolUse": 32, "PostToolUse": None}
LONG_LOG = "PostToolUse, a 30 KB test log"
WITH_TERMS = "with 50 standing terms"
OTHER_HOSTS = ("codex", "gemini", "copilot", "cursor")


def _write_terms(folder: Path) -> None:
    """Give a project 50 standing terms, of every form that reads a shell line."""
    terms = [f"do not edit `generated/part{number}/**`" for number in range(20)]
    terms += [f"do not run `./release{number}.sh --force`" for number in range(20)]
    terms += [f"`make check{number}` passes before `./ship{number}.sh`" for number in range(10)]
    (folder / ".dialectic.toml").write_text(f"terms = {json.dumps(terms)}")


async def hook(lab: Lab) -> list[Row]:
    work, sizes = Workload(), lab.sizes
    warm_up = sizes.warm_up // 10

    async def send(event: str, *flags: str) -> None:
        # The hook exits with 0 even when it fails. Only silence says that all went well.
        said = await lab.dialectic("hook", "--db", lab.db, "--agent", "worker", *flags, stdin=event)
        # Cursor's silence is an empty object.
        if said not in ("", "{}"):
            raise Failed(f"the hook did not let ordinary work through in silence: {said}")

    def sender(name: str) -> Job:
        return lambda: send(work.hook_event(name))

    def as_host(host: str, after: bool, transcript: Path) -> Job:
        return lambda: send(work.other_hosts_event(host, after, transcript), "--host", host)

    def in_project(name: str, folder: str) -> Job:
        return lambda: send(json.dumps(json.loads(work.hook_event(name)) | {"cwd": folder}))

    jobs = {name: sender(name) for name in EVENTS}
    jobs[PYTHON] = lambda: lab.run(sys.executable, "-c", "pass")
    async with lab.server("worker") as server:
        await server.call("identity")
        served = await interleaved(
            {**jobs, LONG_LOG: lambda: send(work.long_test_run())}, sizes.hook_events, warm_up
        )
        if (await server.call("get_metrics"))["check_ins"] != sizes.hook_events + warm_up:
            raise Failed("the hook did not record one check-in for each call")
        with TemporaryDirectory() as folder:
            others = {
                f"{host}, {when} a call": as_host(host, when == "after", Path(folder, "transcript.jsonl"))
                for host in OTHER_HOSTS
                for when in ("before", "after")
            }
            hosted = await interleaved({**others, PYTHON: jobs[PYTHON]}, sizes.hook_events, warm_up)
        with TemporaryDirectory() as folder:
            _write_terms(Path(folder))
            bound = {f"{name}, {WITH_TERMS}": in_project(name, folder) for name in EVENTS}
            ruled = await interleaved({**bound, PYTHON: jobs[PYTHON]}, sizes.hook_events, warm_up)
    alone = await interleaved(jobs, sizes.lone_hook_events, warm_up=1)
    return [
        *(compared(f"hook, {name}", served[name], served[PYTHON], PYTHON, 2) for name in (*EVENTS, LONG_LOG)),
        *(compared(f"hook, {name}", hosted[name], hosted[PYTHON], PYTHON, 2) for name in others),
        *(compared(f"hook, {name}", ruled[name], ruled[PYTHON], PYTHON, 2) for name in bound),
        *(
            compared(f"hook, {name}, no server", alone[name], alone[PYTHON], PYTHON, most)
            for name, most in ALONE.items()
        ),
    ]
