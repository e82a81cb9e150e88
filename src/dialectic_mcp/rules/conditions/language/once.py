"""Building a slow thing once, however many threads want it at the same moment."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import TypeVar

T = TypeVar("T")


def once(build: Callable[[], T]) -> Callable[[], T]:
    """Like `cache`, which alone would let each thread that comes during the first call build its own."""
    cached, lock = cache(build), threading.Lock()

    @wraps(build)
    def built() -> T:
        with lock:
            return cached()

    return built
