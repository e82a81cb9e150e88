"""A console on a new database, in real Chromium, while events that the real hosts sent come in.

The files in `fixtures/events` were captured from each host. Only the home folder's name was changed.
"""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from dialectic_mcp.hook.local import answer_here
from dialectic_mcp.hook.options import read_options
from tests.console.browsing import PHONE
from tests.console.scenes import local_console

EVENTS = Path(__file__).parents[1] / "fixtures" / "events"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def console(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("DIALECTIC_DB", str(tmp_path / "not yet" / "new.db"))
    with local_console() as (_, link), browser.new_context() as context:
        page = context.new_page()
        page.goto(link)
        expect(page.locator("#live")).to_have_text("Live")
        yield SimpleNamespace(page=page, home=page.url)


def play(file, host, texts):
    """Send a captured conversation to the hook, with some of its requests and commands exchanged."""
    options = read_options(["--host", host], os.environ | {"CLAUDE_CODE_SESSION_ATTENDED": "1"})
    for number, line in enumerate((EVENTS / f"{file}.jsonl").read_text().splitlines()):
        event = line
        for captured, text in texts.items():
            event = event.replace(json.dumps(captured), json.dumps(text))
        assert b"hook failed" not in answer_here(options, f"{file} {number}", event.encode())


def test_each_hosts_conversation_has_its_title_its_steps_and_its_holds(console):
    page = console.page
    expect(page.locator("#empty")).to_contain_text("dialectic install")
    for host in ("claude-code", "codex", "gemini"):
        play(host, host, {"Go.": f"Tidy up with {host} {MARKUP}"})
    commands = {"touch ask-yes": "dropdb old", "touch ask-no": f"dropdb '{MARKUP}'"}
    play("claude-code-prompt", "claude-code", {"Go.": "Free some space", **commands})

    # Nothing waits, so the front page turns into the activity by itself.
    holds = page.locator("#interventions [data-kind=hold]")
    expect(holds.locator("code")).to_have_text([f"dropdb '{MARKUP}'", "dropdb old"])
    expect(holds.locator(".state")).to_have_text(["dropped", "ran"])
    expect(page.locator("main img")).to_have_count(0)

    page.set_viewport_size(PHONE)
    steps = {"claude-code": ("failed", "a819aa60"), "codex": ("a.txt",), "gemini": ("failed", "exit code 1")}
    for host, texts in steps.items():
        page.goto(f"{console.home}agents?q=tidy+{host}")
        page.get_by_role("link", name=f"Tidy up with {host} {MARKUP}").click()
        for text in texts:
            expect(page.locator(".timeline")).to_contain_text(text)
        expect(page.locator("main img")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
