"""The console in real Chromium, served by real processes."""

import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2
import pytest
from playwright.sync_api import expect

from dialectic_mcp.rules.review.moves import Antithesis
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.operator import access, deciding
from dialectic_mcp.service.views import inbox, reviews
from tests.console.browsing import DESKTOP, PHONE, button, unfold
from tests.console.scenes import DROP, asks, live_world, local_console
from tests.http.replicas import bearer, replica, request
from tests.report.test_browser import CONTRAST, HOSTILE, MARKUP

at_both_widths = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
STRICT, WEAK = "tests pass within 2 check-ins", "tests pass within 50 check-ins"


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
    expect(button(page, "Revoke")).to_have_count(0)
    assert builder.get_session(session_id=review_id)["outcome"] == "block"


def test_the_link_works_once(local):
    assert httpx2.get(local.link, trust_env=False).status_code == 401
    assert httpx2.get(local.home, trust_env=False).status_code == 401


def test_terms_are_checked_as_typed_and_outlive_updates(local):
    page, world = local.page, local.world
    stuck = world.agent("stuck")
    stuck.get_stuck()
    card = page.locator("#cases article", has_text="stuck is paused")
    unfold(card)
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
    unfold(other)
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
    page.set_viewport_size(PHONE)
    for path in (
        "",
        "activity",
        "agents",
        "agent?name=<i>author",
        "reviews",
        f"reviews/{review_id}",
        "findings",
    ):
        page.goto(local.home + path)
        assert ("<i>author" if path == "agents" else MARKUP) in page.locator("main").text_content()
        assert page.locator("main :is(script, img, i)").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(CONTRAST) >= 4.5, (path, scheme)


def open_inbox(local, size):
    """Load the inbox afresh, with nothing in it that another test has left."""
    for item in local.world.service.read(inbox.items, 100):
        if item.need in ("decide", "review"):
            local.world.operator(deciding.decide, item.session_id, "block", "Left over")
    local.page.set_viewport_size(size)
    local.page.goto(local.home)
    expect(local.page.locator("#live")).to_have_text("Live")
    return local.page


def point_at(page, target):
    """Rest the pointer on something, and return where that is."""
    target.hover()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def outcome(world, review_id):
    return world.service.read(reviews.by_id, review_id).session.outcome


@at_both_widths
def test_terms_that_change_while_one_types_must_be_acknowledged(local, size):
    page, world = open_inbox(local, size), local.world
    author = world.agent(f"weakener-{size['width']}")
    review_id = asks(author, terms=[STRICT])
    world.operator(deciding.review_as_operator, review_id, Antithesis("I listed it", ("May is missing",)))
    page.goto(f"{local.home}reviews/{review_id}")
    card = page.locator(f"#review-{review_id}")
    reasoning, notice = card.get_by_label("Your reasoning"), card.locator(".news")
    reasoning.fill("A green suite settles it")
    agree = button(card, re.compile("^Agree"))
    pointer = point_at(page, agree)
    place = agree.bounding_box()

    author.agree([WEAK])
    expect(notice.locator(".added-fact")).to_have_text(WEAK)
    expect(notice.locator(".removed-fact")).to_have_text(STRICT)
    expect(notice).to_be_in_viewport(ratio=1)
    assert agree.bounding_box() == pytest.approx(place, abs=2)
    with page.expect_response("**/act") as answer:
        page.mouse.click(*pointer)
    assert (answer.value.status, outcome(world, review_id)) == (409, None)
    expect(notice).to_be_in_viewport(ratio=1)

    button(notice, "I have read the change").click()
    expect(card.locator(".term")).to_have_text(WEAK)
    expect(reasoning).to_have_value("A green suite settles it")
    with page.expect_response("**/act"):
        agree.click()
    assert outcome(world, review_id) == "resume"


@at_both_widths
def test_nothing_that_acts_moves_under_the_pointer(local, size):
    page, world = open_inbox(local, size), local.world
    above, read = (asks(world.agent(f"{name}-{size['width']}")) for name in ("above", "read"))
    unfold(page.locator(f"#review-{read}"))
    approve = button(page.locator(f"#review-{read}"), "Approve")
    expect(approve).to_be_visible()
    pointer = point_at(page, approve)
    place = approve.bounding_box()

    newcomer = asks(world.agent(f"newcomer-{size['width']}"), "rm -rf /srv/uploads")
    world.operator(deciding.decide, above, "block", "Settled elsewhere")
    expect(page.locator(f"#review-{newcomer}")).to_be_attached()
    expect(button(page.locator(f"#review-{above}"), "Approve")).to_have_count(0)
    # An hour on, every wait of the script is over, and it brings the page up to date once more.
    page.evaluate(
        "() => { const then = performance.now(); performance.now = () => then + 3.6e6; return load(); }"
    )
    assert approve.bounding_box() == pytest.approx(place, abs=2)
    with page.expect_response("**/act"):
        page.mouse.click(*pointer)
    expect(page.locator(f"#approval-{read}")).to_be_attached()
    assert page.evaluate("at => !document.elementFromPoint(...at).closest('[data-case] button')", pointer)
    assert [outcome(world, each) for each in (read, newcomer)] == ["resume", "escalate"]

    button(page, "Show updates").click()
    expect(page.locator("#cases article").first).to_have_id(f"review-{newcomer}")


def test_terms_typed_in_the_other_form_are_not_dropped(local):
    page = open_inbox(local, DESKTOP)
    review_id = asks(local.world.agent("careful"))
    card = page.locator(f"#review-{review_id}")
    unfold(card)
    card.get_by_text("Set terms").click()
    card.get_by_label("Terms, one on each line", exact=True).fill(STRICT)
    expect(card.locator(".checked").first).to_contain_text(STRICT)
    card.get_by_text("Argue as the reviewer").click()
    card.get_by_label("Your reasoning").fill("A green suite settles it")
    button(card, re.compile("^Agree")).click()
    expect(card.locator(".argue .problem")).to_be_visible()
    assert local.world.service.read(reviews.by_id, review_id).session.reviewer_kind != "operator"


class Listener(BaseHTTPRequestHandler):
    """Another server on this host, which keeps the headers that it gets and links to the console."""

    def do_GET(self):
        self.server.heard.append(dict(self.headers))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<a href="{self.server.console}agents">Console</a>'.encode())

    def log_message(self, *_):
        pass


def test_another_port_gets_nothing_that_signs_in_while_tabs_links_and_reloads_work(local):
    context = local.page.context
    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as other, context.new_page() as tab:
        other.heard, other.console = [], local.home
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        assert tab.evaluate("[document.cookie, localStorage.length]") == ["", 0]
        tab.get_by_role("link").click()
        expect(tab.locator("h1")).to_have_text("Conversations")
        tab.reload()
        expect(tab.locator("#live")).to_have_text("Live")
        other.shutdown()
    assert other.heard and context.cookies() == []
    secret = local.page.evaluate("session()")
    for headers in other.heard:
        assert secret not in str(headers)
        del headers["Host"]
        assert 'id="main"' not in httpx2.get(local.home, headers=headers, trust_env=False).text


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
        button(loser, "Sign out").click()
        expect(loser.get_by_label("Operator token")).to_be_visible()
        for page in pages:
            page.context.close()
