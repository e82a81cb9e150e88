"""What an operator waits for: the everyday commands on a small database, and `doctor`."""

import json
import sys
from contextlib import AsyncExitStack, chdir
from functools import partial

from benchmarks import seeding
from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, compared
from benchmarks.timing import Stopwatch, interleaved

LIBRARIES = "importing SQLAlchemy, pydantic, typer and rich"
# pydantic and rich load next to nothing until something of theirs is named.
_IMPORTS = "import sqlalchemy, typer, rich.console, rich.table; from pydantic import BaseModel"
START = "a server's start"
# Each row's hosts are installed beside those of the row before.
_HOSTS = {"one host": ("claude-code",), "three hosts": ("claude-desktop", "cursor")}


async def commands(lab: Lab) -> list[Row]:
    few = lab.sizes.few_reviews
    await seeding.copy_reviews(lab, lab.db, few)
    seeding.conversations(lab.db, few)
    review = json.loads(await lab.dialectic("inbox", "--json", "--db", lab.db))[0]["session_id"]
    lines = {"inbox": (), "sessions": (), "show": (review,), "agents": ()}
    jobs = {name: partial(lab.dialectic, name, *rest, "--db", lab.db) for name, rest in lines.items()}
    jobs[LIBRARIES] = partial(lab.run, sys.executable, "-c", _IMPORTS)
    took = await interleaved(jobs, lab.sizes.commands, warm_up=1)
    return [compared(f"`dialectic {name}`", took[name], took[LIBRARIES], LIBRARIES, 1.5) for name in lines]


async def doctor(lab: Lab) -> list[Row]:
    # No variable may lead `install` to the user's own files. Claude Desktop passes on no EDITOR, and so, as
    # on a real machine, its server has other variables than Claude Code's and needs a start of its own.
    lab.env = {"HOME": str(lab.folder / "home"), "PATH": lab.env["PATH"], "EDITOR": "vi"}
    rows = []
    with chdir(lab.folder):
        for label, hosts in _HOSTS.items():
            for host in hosts:
                await lab.dialectic("install", host)
            took = await _doctor_and_start(lab)
            rows.append(compared(f"`dialectic doctor`, {label}", took["doctor"], took[START], START, 2))
    return rows


async def _doctor_and_start(lab: Lab) -> dict[str, float]:
    watch = Stopwatch()
    for _ in range(lab.sizes.commands):
        report = json.loads(await watch.time("doctor", lab.dialectic("doctor", "--json")))
        if trouble := [each["detail"] for each in report["checks"] if each["status"] != "ok"]:
            raise Failed(f"doctor did not find a sound set-up: {trouble[0]}")
        async with AsyncExitStack() as stack:
            await watch.time(START, stack.enter_async_context(lab.server("worker")))
    return watch.medians()
