"""Empty databases on the PostgreSQL server that DIALECTIC_TEST_POSTGRES names."""

import os
import uuid
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url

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


@contextmanager
def database_in(encoding, server):
    """A new database, as the `createdb` line in the refusal of an encoding makes it."""
    name = f"test_{uuid.uuid4().hex}"
    url = make_url(server).set(database=name).difference_update_query(["options"])
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
        try:
            yield url.render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
