"""Logging, to stderr: stdout is the protocol stream. structlog loads with the first message."""

import sys
from functools import cache
from typing import Any


@cache
def logger() -> Any:
    """Return the process's logger, which writes one JSON object a line."""
    import structlog

    return structlog.wrap_logger(
        structlog.PrintLogger(sys.stderr),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ],
    )
