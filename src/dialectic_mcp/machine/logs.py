"""The log, which goes to stderr because stdout carries the protocol. structlog loads with the first message."""

import sys
from contextlib import suppress
from functools import cache
from typing import Any


class _Stderr:
    """Drops a message that cannot be written. The log may lie on a full disk, and calls must go on."""

    def info(self, message: str) -> None:
        with suppress(OSError):
            sys.stderr.write(f"{message}\n")
            sys.stderr.flush()

    warning = error = exception = info


@cache
def logger() -> Any:
    """Return the process's logger, which writes one JSON object a line."""
    import structlog

    return structlog.wrap_logger(
        _Stderr(),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ],
    )
