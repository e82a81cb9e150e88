import tomllib

import pytest

from scripts.floors import PYPROJECT, floors


def project(*dependencies, **extras):
    return {"name": "own", "dependencies": dependencies, "optional-dependencies": extras}


def test_extras_count_and_the_project_itself_does_not():
    declared = project("lark>=1.3.1,<2", postgres=["psycopg[binary]>=3.3,<4"], test=["own[postgres]"])
    assert floors(declared) == {"lark": "1.3.1", "psycopg": "3.3"}


def test_every_dependency_must_declare_a_floor():
    with pytest.raises(SystemExit, match="lark<2 declares no lowest version"):
        floors(project("lark<2"))
    assert {"mcp", "psycopg", "ruff"} <= set(floors(tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]))
