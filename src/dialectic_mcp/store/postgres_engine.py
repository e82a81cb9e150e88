"""Connecting to PostgreSQL with the settings that a fleet needs."""

from sqlalchemy import Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from dialectic_mcp.errors import Refusal
from dialectic_mcp.location import Location

POOL = 20
# A peer that vanishes closes nothing. Each end gives it up after about 20 s, which frees its row locks.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3}


def connect(location: Location, patience: float) -> Engine:
    """Make an engine whose connections wait `patience` seconds for a lock."""
    try:
        url = make_url(location.target).set(drivername="postgresql+psycopg")
        server = {"lock_timeout": int(patience * 1000), **{f"tcp_{k}": v for k, v in _KEEPALIVES.items()}}
        options = " ".join(f"-c {name}={value}" for name, value in server.items())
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
                "options": f"{options} {url.query.get('options', '')}",
            },
            # Row locks and version checks keep order. A stricter default of the server would only add retries.
            isolation_level="READ COMMITTED",
            pool_size=POOL,
            # An overflow connection closes after one use, so under load most calls would open one.
            max_overflow=0,
            pool_use_lifo=True,
            pool_timeout=patience,
            hide_parameters=True,
        )
    except (ArgumentError, ValueError):
        raise Refusal("bad_config", f"{location} is not a valid PostgreSQL URL.") from None
    except ImportError:
        raise Refusal(
            "bad_config", "PostgreSQL needs the postgres extra. Install this package again with [postgres]."
        ) from None
