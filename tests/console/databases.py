"""SQLite alone for the tests of a folder whose conftest takes this `db`, unless a test asks for both."""

import pytest

on_both = pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def db(request, tmp_path):
    if getattr(request, "param", "sqlite") == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "test.db")
