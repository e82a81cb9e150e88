"""What the operating system says about this machine and its processes."""

import os
import platform
import sqlite3
from importlib.metadata import version
from pathlib import Path

from benchmarks.table import Skipped

PROC = Path("/proc")


def describe(folder: Path) -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    packages = ", ".join(f"{name} {version(name)}" for name in ("dialectic-mcp", "mcp", "SQLAlchemy"))
    return (
        f"Hardware: {_processor()}, {cores} cores, {memory:.0f} GiB, databases on {_file_system(folder)}; "
        f"load average {os.getloadavg()[0]:.1f} at the start.\n"
        f"Software: {platform.system()} {platform.release()}, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, {packages}."
    )


def require_proc() -> None:
    if not (PROC / "self/statm").exists():
        raise Skipped("it reads /proc, which this system lacks")


def resident_mib(pid: int) -> float:
    pages = int((PROC / f"{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_seconds(pid: int) -> float:
    user, system = (PROC / f"{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _lines(name: str) -> list[str]:
    return (PROC / name).read_text().splitlines() if (PROC / name).exists() else []


def _processor() -> str:
    names = (line.partition(":")[2].strip() for line in _lines("cpuinfo") if line.startswith("model name"))
    return next(names, platform.machine())


def _file_system(folder: Path) -> str:
    kinds = {Path(point): kind for _, point, kind, *_ in map(str.split, _lines("mounts"))}
    places = (folder.resolve(), *folder.resolve().parents)
    return next((kinds[each] for each in places if each in kinds), "an unknown file system")
