"""Timing several kinds of work in turn, so that a drift of the machine hits them all."""

import random
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

T = TypeVar("T")
Job = Callable[[], Awaitable[object]]


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds: dict[str, list[float]] = defaultdict(list)

    async def time(self, name: str, work: Awaitable[T]) -> T:
        start = time.perf_counter()
        result = await work
        self.milliseconds[name].append((time.perf_counter() - start) * 1000)
        return result

    def medians(self) -> dict[str, float]:
        return {name: statistics.median(each) for name, each in self.milliseconds.items()}


async def interleaved(jobs: Mapping[str, Job], rounds: int, warm_up: int = 0) -> dict[str, float]:
    """Each job's median in milliseconds. A round runs every job once, in an order of its own."""
    watch, order = Stopwatch(), random.Random(0)
    for number in range(-warm_up, rounds):
        for name in order.sample(list(jobs), len(jobs)):
            work = jobs[name]()
            await (work if number < 0 else watch.time(name, work))
    return watch.medians()
