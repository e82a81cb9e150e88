"""The console in real Chromium, served by real processes."""

import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.operator import access, deciding
from dialectic_mcp.service.views import reviews
from tests import tools
from tests.console.scenes import DROP, asks, live_world, local_console
from tests.http.replicas import bearer, replica, request
from tests.report.test_browser import CONTRAST, HOSTILE, MARKUP

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    executable = tools.chromium()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def local(browser, tmp_path_factory):
    """One console and one signed-in page, which the tests share."""
    world = live_world(tmp_path_factory.mktemp("console") / "test.db")
    with world.service, local_console(world.db) as (process, link), browser.new_context() as context:
        page, complaints = context.new_page(), []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda said: "Policy" in said.text and complaints.append(said.text))
        page.goto(link)
        yield SimpleNamespace(world=world, page=page, link=link, home=page.url)
        assert complaints == []
        # An open event stream does not keep it from stopping.
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def button(place, name):
    return place.get_by_role("button", name=name)


def test_one_click_approves_what_appears(local):
    page, builder = local.page, local.world.agent("builder")
    expect(page.locator("#live")).to_have_text("Live")
    review_id = asks(builder)
    expect(page.locator("#cases")).to_contain_text(DROP)
    expect(page).to_have_title("(1) Inbox · dialectic")
    button(page, "Approve").click()
    expect(page).to_have_title("Inbox · dialectic")
    assert builder.get_session(session_id=review_id)["outcome"] == "resume"
    button(page, "Revoke").click()
    expect(page.locator("#approvals")).to_have_count(0)
    assert builder.get_session(session_id=review_id)["outcome"] == "block"


def test_the_link_works_once(local):
    assert httpx2.get(local.link, trust_env=False).status_code == 401
    assert httpx2.get(local.home, trust_env=False).status_code == 401


def test_terms_are_checked_as_typed_and_outlive_updates(local):
    page, world = local.page, local.world
    stuck = world.agent("stuck")
    stuck.get_stuck()
    card = page.locator("#cases article", has_text="stuck is paused")
    card.get_by_text("Set terms").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("S < 7")
    expect(card.locator(".checked .badge")).to_have_class("badge bad")
    review_id = asks(world.agent("other"))
    other = page.locator(f"#review-{review_id}")
    expect(other).to_be_visible()
    page.keyboard.press("Backspace")
    page.keyboard.type("0.8 within 5 check-ins")
    expect(card.locator(".checked .badge")).to_have_text("measured")
    other.get_by_label("Reason", exact=True).fill("Half a thought")
    world.operator(deciding.decide, review_id, "block", "Settled elsewhere")
    expect(other).to_contain_text("no longer waits")
    expect(other.get_by_label("Reason", exact=True)).to_have_value("Half a thought")
    button(other, "Dismiss").click()
    button(card, "Resume on your terms").click()
    expect(card).to_have_count(0)
    assert [each["text"] for each in stuck.get_metrics()["conditions"]] == ["S < 0.8 within 5 check-ins"]


def test_text_stays_text_and_every_page_fits_a_phone_in_both_themes(local):
    page, author = local.page, local.world.agent("<i>author")
    author.record_finding(summary=HOSTILE, details=HOSTILE)
    author.succeed(summary=HOSTILE)
    review_id = asks(author, HOSTILE)
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("", "agents", "agent?name=<i>author", "reviews", f"reviews/{review_id}", "findings"):
        page.goto(local.home + path)
        assert ("<i>author" if path == "agents" else MARKUP) in page.locator("main").text_content()
        assert page.locator("main :is(script, img, i)").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(CONTRAST) >= 4.5, (path, scheme)


def test_two_operators_click_at_once_on_two_replicas_and_the_agent_goes_on(browser, postgres_url):
    world = live_world(postgres_url)
    with world.service, replica(world.db) as first, replica(world.db) as second, ThreadPoolExecutor() as pool:
        pages = []
        for name, server in (("dana", first), ("eli", second)):
            page = browser.new_context().new_page()
            page.goto(f"http://127.0.0.1:{server.port}/console")
            page.get_by_label("Operator token").fill(world.operator(access.add_token, name))
            button(page, "Sign in").click()
            expect(page.locator("#live")).to_have_text("Live")
            pages.append(page)
        token = bearer(world.operator(tokens.add, "builder"))
        review_id = asks(world.agent("builder"))
        wait = request("get_session", session_id=review_id, wait_seconds=50)
        waiting = pool.submit(httpx2.post, first.url, json=wait, headers=token, timeout=60, trust_env=False)
        held = []
        for page in pages:
            page.route("**/act", lambda route: held.append(route))
            button(page, "Approve").click()
        while len(held) < 2:
            pages[0].wait_for_timeout(10)
        for route in held:
            route.continue_()
        assert waiting.result().json()["result"]["structuredContent"]["outcome"] == "resume"
        statuses = [route.request.response().status for route in held]
        assert sorted(statuses) == [200, 409]
        loser = held[statuses.index(409)].request.frame.page
        winner = "operator eli" if loser is pages[0] else "operator dana"
        expect(loser.locator("#toasts")).to_contain_text(f"already ended in resume, decided by {winner}")
        transcript = world.service.read(reviews.by_id, review_id).session.transcript
        assert [each["agent"] for each in transcript if each["move"] == "decision"] == [winner]
        for page in pages:
            page.context.close()
