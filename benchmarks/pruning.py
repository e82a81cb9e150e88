"""Pruning a long history while its agent goes on checking in."""

import asyncio
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import machine, seeding
from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, amount, compared
from dialectic_mcp.machine import launcher
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.agents.checking_in import SelfReport, check_in
from dialectic_mcp.service.core import Service
from dialectic_mcp.settings import Settings

# Seeded check-ins are a second apart, and the last is a day old. This share of them stays.
KEPT = 0.1
BETWEEN_CHECK_INS = 0.05


@dataclass(frozen=True)
class _Run:
    seconds: float
    peak_mib: float
    mb_before: float
    mb_after: float
    longest_wait_ms: float


async def pruning(lab: Lab) -> list[Row]:
    machine.require_proc()
    many = lab.sizes.stored_check_ins
    few = many // 10
    small, large = await _run(lab, few), await _run(lab, many)
    work, baseline = f"`dialectic prune` of 90% of {many:,} check-ins", f"{few:,} check-ins"
    wait = large.longest_wait_ms
    return [
        compared(f"{work}: time", large.seconds, small.seconds, baseline, 12, "s"),
        compared(f"{work}: peak memory", large.peak_mib, small.peak_mib, baseline, 1.5, "MiB"),
        compared(f"{work}: file and log", large.mb_after, large.mb_before, "before", 0.25, "MB"),
        Row(f"{work}: longest `check_in` beside it", amount(wait, "ms"), target="under 2 s", met=wait < 2000),
    ]


async def _run(lab: Lab, stored: int) -> _Run:
    db, age = lab.folder / f"{stored}.db", 86400 + stored * KEPT
    seeded_at = await seeding.copy_check_ins(lab, db, stored)
    before, waits = _megabytes(db), []
    with Service(Settings(db=locate(str(db)))) as service:
        older_than = f"{age + time.time() - seeded_at:.0f}s"
        command = [*launcher.command(), "prune", "--older-than", older_than, "--yes", "--json", "--db", db]
        began, peak = time.perf_counter(), 0.0
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=lab.env) as process:
            while process.poll() is None:
                peak = max(peak, machine.resident_mib(process.pid))
                asked = time.perf_counter()
                service.write(
                    check_in, Caller("worker", "configured"), SelfReport(f"Step {len(waits)}", "success")
                )
                waits.append((time.perf_counter() - asked) * 1000)
                await asyncio.sleep(BETWEEN_CHECK_INS)
            seconds, after, printed = time.perf_counter() - began, _megabytes(db), process.communicate()[0]
    if process.returncode or json.loads(printed)["check_ins"] < stored * (1 - KEPT) * 0.99:
        raise Failed(f"prune did not remove the old check-ins: {printed.decode()}")
    return _Run(seconds, peak, before, after, max(waits))


def _megabytes(db: Path) -> float:
    return sum(each.stat().st_size for each in (db, Path(f"{db}-wal")) if each.exists()) / 1e6
