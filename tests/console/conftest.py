from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from dialectic_mcp.web.console import app
from tests import tools
from tests.console.databases import db  # noqa: F401

shared_renderer = cache(app.Renderer)


@pytest.fixture(autouse=True)
def templates_are_compiled_once(monkeypatch):
    monkeypatch.setattr(app, "Renderer", shared_renderer)


@pytest.fixture(scope="module")
def browser():
    executable = tools.chromium()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable) as chromium:
        yield chromium
