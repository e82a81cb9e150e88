"""Empty databases on the PostgreSQL server that DIALECTIC_TEST_POSTGRES names."""

import os
import uuid
from contextlib import contextmanager

import psycopg

from tests.tools import missing


@contextmanager
def empty_database():
    """A schema of its own, which is as empty as a new database and far quicker to make."""
    server = os.environ.get("DIALECTIC_TEST_POSTGRES")
    if not server:
        missing("A PostgreSQL server", "set DIALECTIC_TEST_POSTGRES to its URL")
    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        try:
            yield f"{server}{'&' if '?' in server else '?'}options=-csearch_path%3D{schema}"
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")
