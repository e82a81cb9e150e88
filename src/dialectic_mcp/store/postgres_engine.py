"""Connecting to PostgreSQL with the settings that a fleet needs."""

from typing import Any

from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import ConnectionPoolEntry

from dialectic_mcp.location import Location
from dialectic_mcp.rules.errors import Refusal

POOL = 20
# The key, in a connection's `info`, of whether no pooler stands between it and its server process.
DIRECT = "direct"
# A peer that vanishes closes nothing. Each end gives it up after about 20 s.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3}
# The server ends a transaction whose client has said nothing for so many seconds. Only a writer holds row locks.
ABANDONED_WRITER = 8.0
ABANDONED_READER = 60.0


def opening(*, wait: float, idle: float) -> list[str]:
    """Spell the start of a transaction, with its `limits`."""
    return ["BEGIN ISOLATION LEVEL READ COMMITTED", *limits(wait=wait, idle=idle)]


def limits(*, wait: float, idle: float) -> list[str]:
    """Spell how many seconds the present transaction may wait for a lock, and sit idle. An `idle` of 0 is no limit.

    Each transaction sets its own, since a pooler shares its connections between clients.
    """
    return [
        f"SET LOCAL lock_timeout={max(1, int(wait * 1000))}",
        f"SET LOCAL idle_in_transaction_session_timeout={int(idle * 1000)}",
    ]


def connect(location: Location, patience: float) -> Engine:
    """Make an engine whose transactions wait `patience` seconds for a lock."""
    engine = _engine(location, patience)
    settings = {f"tcp_{name}": value for name, value in _KEEPALIVES.items()}
    # A client that froze before reading a large answer leaves the server sending, which is not idle.
    settings["tcp_user_timeout"] = int(ABANDONED_WRITER * 1000)

    @event.listens_for(engine, "connect")
    def configure(driver: Any, entry: ConnectionPoolEntry) -> None:
        # A pooler makes up the process id that it announces.
        pid = driver.execute("SELECT pg_backend_pid()").fetchone()[0]
        entry.info[DIRECT] = pid == driver.info.backend_pid
        # Behind one, these would apply to the pooler's own connection, and to its other clients.
        if entry.info[DIRECT]:
            driver.execute(";".join(f"SET {name}={value}" for name, value in settings.items()))
        driver.commit()

    return engine


def _engine(location: Location, patience: float) -> Engine:
    try:
        url = make_url(location.target).set(drivername="postgresql+psycopg")
        defaults = {
            "application_name": "dialectic",
            "connect_timeout": max(2, min(10, int(patience))),
            "tcp_user_timeout": 20_000,
            **_KEEPALIVES,
        }
        return create_engine(
            url,
            connect_args={
                **{name: value for name, value in defaults.items() if name not in url.query},
                "client_encoding": "utf8",
                # `spelling.py` prepares statements, and only where no pooler would lose them.
                "prepare_threshold": None,
            },
            # Row locks and version checks keep order. A stricter default of the server would only add retries.
            isolation_level="READ COMMITTED",
            pool_size=POOL,
            # An overflow connection closes after one use, so under load most calls would open one.
            max_overflow=0,
            pool_use_lifo=True,
            pool_timeout=patience,
            hide_parameters=True,
            execution_options={"patience": patience},
        )
    except (ArgumentError, ValueError):
        raise Refusal("bad_config", f"{location} is not a valid PostgreSQL URL.") from None
    except ImportError:
        raise Refusal(
            "bad_config", "PostgreSQL needs the postgres extra. Install this package again with [postgres]."
        ) from None
