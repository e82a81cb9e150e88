"""What each database needs beside a table of words in order to search it."""

from typing import Any

from sqlalchemy import Connection, MetaData, Table

# PostgreSQL's own English configuration drops words such as "down", "off" and "not".
_POSTGRES_ONCE = (
    "CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION stems (COPY = simple)",
    "ALTER TEXT SEARCH CONFIGURATION stems ALTER MAPPING FOR asciiword, word WITH stems",
)
_FOR_EACH = {
    "postgresql": (
        "ALTER TABLE {0} ADD stems tsvector GENERATED ALWAYS AS (strip(to_tsvector('stems', words))) STORED",
        # With fastupdate, every search would read the whole list of entries not yet merged.
        "CREATE INDEX {0}_stems ON {0} USING gin (stems) WITH (fastupdate = off)",
    ),
    "sqlite": (
        "CREATE VIRTUAL TABLE {0}_stems USING fts5(words, content={0}, content_rowid=number, "
        "tokenize='porter ascii', detail=none, columnsize=0)",
        "CREATE TRIGGER {0}_added AFTER INSERT ON {0} BEGIN "
        "INSERT INTO {0}_stems (rowid, words) VALUES (new.number, new.words); END",
        "CREATE TRIGGER {0}_dropped AFTER DELETE ON {0} BEGIN INSERT INTO {0}_stems "
        "({0}_stems, rowid, words) VALUES ('delete', old.number, old.words); END",
    ),
}


def add_stemming(_: MetaData, connection: Connection, **__: Any) -> None:
    """On PostgreSQL, create the text search configuration that the indexes use."""
    if connection.dialect.name == "postgresql":
        for statement in _POSTGRES_ONCE:
            connection.exec_driver_sql(statement)


def add_index(table: Table, connection: Connection, **_: Any) -> None:
    """Create the full-text index of a new table, and whatever keeps it up to date."""
    for statement in _FOR_EACH[connection.dialect.name]:
        connection.exec_driver_sql(statement.format(table.name))
