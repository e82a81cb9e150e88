"""Connecting to PostgreSQL with the settings that a fleet needs."""

from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import ConnectionPoolEntry

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.store.prepared import on_postgres

POOL = 20
# A peer that vanishes closes nothing. Each end gives it up after about 20 s.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3}
# The server ends a transaction whose client has said nothing for so many seconds. Only a writer holds row locks.
ABANDONED_WRITER = 8.0
ABANDONED_READER = 60.0
_EARLIEST_DEADLINE = (
    "SELECT least((SELECT min(due_at) FROM agents), (SELECT min(due_at) FROM reviews), 'infinity')"
)


def begin(connection: Connection, *, wait: float, idle: float) -> None:
    """Start a transaction that may `wait` so many seconds for a lock, and sit `idle` so many, or with 0 for ever."""
    connection.exec_driver_sql(_opening(wait, idle))


def begin_with_deadline(connection: Connection, *, wait: float, idle: float) -> float:
    """Do as `begin`, and in the same round trip ask for the earliest deadline of any agent or review."""
    # Every call starts here, and SQLAlchemy's execution would cost more than the statements.
    connection.begin()
    cursor = on_postgres(connection, f"{_opening(wait, idle)};{_EARLIEST_DEADLINE}")
    # Each statement has a result, and the driver starts at the first.
    while cursor.nextset():
        pass
    return float(cursor.fetchone()[0])


def _opening(wait: float, idle: float) -> str:
    """Write the start of a transaction. Each sets its own limits, since a pooler shares its connections.

    Row locks and version checks keep order, so a stricter default isolation would only add retries.
    """
    return (
        "BEGIN ISOLATION LEVEL READ COMMITTED;"
        f"SET LOCAL lock_timeout={max(1, int(wait * 1000))};"
        f"SET LOCAL idle_in_transaction_session_timeout={int(idle * 1000)}"
    )


def connect(location: Location, patience: float) -> Engine:
    """Make an engine whose transactions wait `patience` seconds for a lock."""
    engine = _engine(location, patience)
    settings = {f"tcp_{name}": value for name, value in _KEEPALIVES.items()}
    # A client that froze before reading a large answer leaves the server sending, which is not idle.
    settings["tcp_user_timeout"] = int(ABANDONED_WRITER * 1000)

    @event.listens_for(engine, "connect")
    def configure(driver: Any, _: ConnectionPoolEntry) -> None:
        # A pooler makes up the process id that it announces.
        pid = driver.execute("SELECT pg_backend_pid()").fetchone()[0]
        # Behind one, these would apply to the pooler's own connection, and to its other clients.
        if pid == driver.info.backend_pid:
            driver.execute(";".join(f"SET {name}={value}" for name, value in settings.items()))
        driver.commit()

    return engine


def _engine(location: Location, patience: float) -> Engine:
    # A hook on SQLite has no need to load this.
    from dialectic_mcp.machine import passwords

    try:
        url = make_url(passwords.restored(location)).set(drivername="postgresql+psycopg")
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
                # A pooler would lose prepared statements.
                "prepare_threshold": None,
            },
            # As on SQLite, only `begin` starts a transaction. The driver's own BEGIN would cost a round trip.
            isolation_level="AUTOCOMMIT",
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
