"""The console's pages on a large record, and what an open console costs while nothing happens."""

import asyncio
import re
import subprocess
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import httpx2

from benchmarks import machine, seeding
from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, compared
from benchmarks.timing import interleaved
from benchmarks.workload import Workload
from dialectic_mcp.machine import launcher
from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.views.reviews import listed
from dialectic_mcp.settings import Settings
from dialectic_mcp.web.console.app import SESSION_HEADER

MOST, IDLE_SHARE = 1.5, 0.02
FEW_STEPS = 1000
_OF_STEPS = {"one agent": "/agent?name=worker", "an agent's failures": "/agent?name=worker&only=failed"}


async def console(lab: Lab) -> list[Row]:
    machine.require_proc()
    few, many = lab.sizes.few_reviews, lab.sizes.many_reviews
    agents = lab.sizes.many_agents
    small, large = lab.folder / "small.db", lab.folder / "large.db"
    await seeding.copy_reviews(lab, small, few)
    await seeding.copy_reviews(lab, large, many)
    few_pages, many_pages = await _pages(small, few, few), await _pages(large, agents, few)
    rows, size = [], f"{many:,} reviews and {agents:,} agents"
    async with _signed_in(lab, small) as (first, _), _signed_in(lab, large) as (second, pid):
        for name in few_pages:
            jobs = {
                "few": partial(_get, first, few_pages[name]),
                "many": partial(_get, second, many_pages[name]),
            }
            took = await interleaved(jobs, lab.sizes.wakes, warm_up=2)
            rows.append(
                compared(f"console, {name}, {size}", took["many"], took["few"], f"{few} of each", MOST)
            )
        idle = await _idle(second, pid, lab.sizes.idle_seconds)
    figure, target = f"{idle:.1%} of a core", f"under {IDLE_SHARE:.0%}"
    rows += await _with_many_steps(lab)
    return [*rows, Row("an idle console, with a page open", figure, target=target, met=idle < IDLE_SHARE)]


async def _with_many_steps(lab: Lab) -> list[Row]:
    """Time `activity` and the pages with the same reviews, beside a short and a long history of steps."""
    steps, reviews = lab.sizes.stored_check_ins, lab.sizes.few_reviews
    short, long = lab.folder / "short.db", lab.folder / "long.db"
    paths = []
    for db, total in ((short, FEW_STEPS), (long, steps)):
        await seeding.copy_check_ins(lab, db, total)
        await seeding.past_reviews(db, reviews, escalated=reviews // 10)
        paths.append(await _pages(db, reviews, reviews) | _OF_STEPS)
    size, beside = f"{steps:,} steps", f"{FEW_STEPS:,} steps"
    jobs = {"few": partial(_activity, lab, short), "many": partial(_activity, lab, long)}
    took = await interleaved(jobs, lab.sizes.commands, warm_up=1)
    rows = [compared(f"activity, {size}", took["many"], took["few"], beside, MOST)]
    async with _signed_in(lab, short) as (first, _), _signed_in(lab, long) as (second, _):
        for name in paths[0]:
            jobs = {
                "few": partial(_get, first, paths[0][name]),
                "many": partial(_get, second, paths[1][name]),
            }
            took = await interleaved(jobs, lab.sizes.wakes, warm_up=2)
            rows.append(compared(f"console, {name}, {size}", took["many"], took["few"], beside, MOST))
    return rows


async def _activity(lab: Lab, db: Path) -> None:
    command = [*launcher.command(), "activity", "--db", str(db)]
    await asyncio.to_thread(subprocess.run, command, env=lab.env, check=True, capture_output=True)


async def _pages(db: Path, agents: int, findings: int) -> dict[str, str]:
    """Add agents and findings to a database of reviews, and return the path of each page in it."""
    await seeding.findings(db, findings)
    seeding.conversations(db, agents)
    with Service(Settings(db=locate(str(db)))) as service:
        (review,) = service.read(listed, 1, outcome="resume")
    return {
        "inbox": "/",
        "activity": "/activity",
        "agents": "/agents",
        "paused agents": "/agents?status=paused",
        "one agent": f"/agent?name={review.author}",
        "reviews": "/reviews",
        "open reviews": "/reviews?state=open",
        "blocked reviews": "/reviews?state=blocked",
        "a search of reviews": f"/reviews?q={Workload().short_query()}",
        "one review": f"/reviews/{review.session_id}",
        "findings": "/findings",
    }


@asynccontextmanager
async def _signed_in(lab: Lab, db: Path) -> AsyncIterator[tuple[httpx2.AsyncClient, int]]:
    """A client of a console of its own, and that console's process id."""
    command = [*launcher.command(), "console", "--port", "0", "--no-open", "--db", str(db)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=lab.env, text=True, **pipes) as process:
        try:
            link = httpx2.URL(process.stdout.readline().strip())
            async with httpx2.AsyncClient(base_url=link.join("/"), trust_env=False, timeout=60) as client:
                signed_in = await client.get(link)
                client.headers[SESSION_HEADER] = re.search(r'data-session="([^"]+)"', signed_in.text)[1]
                yield client, process.pid
        finally:
            process.terminate()


async def _get(client: httpx2.AsyncClient, path: str) -> None:
    if (status := (await client.get(path)).status_code) != 200:
        raise Failed(f"{path} answered {status}")


async def _idle(client: httpx2.AsyncClient, pid: int, seconds: float) -> float:
    """The console's share of a core while a page holds its event stream."""
    async with client.stream("GET", "/events") as events:
        lines = events.aiter_lines()
        while not (await anext(lines)).startswith("data:"):
            pass
        used, start = machine.cpu_seconds(pid), time.perf_counter()
        await asyncio.sleep(seconds)
        return (machine.cpu_seconds(pid) - used) / (time.perf_counter() - start)
