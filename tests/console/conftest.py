from functools import cache

import pytest

from dialectic_mcp.web.console import app
from tests.console.databases import db  # noqa: F401

shared_renderer = cache(app.Renderer)


@pytest.fixture(autouse=True)
def templates_are_compiled_once(monkeypatch):
    monkeypatch.setattr(app, "Renderer", shared_renderer)
