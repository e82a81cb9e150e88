"""A week's work in real Chromium: the inbox as a list, and what the other pages say of it."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from dialectic_mcp.rules.review.moves import Antithesis
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import attesting
from dialectic_mcp.service.views import inbox, reviews
from tests.console.browsing import DESKTOP, PHONE, button, unfold
from tests.console.scenes import ATTESTED, asks, gives_evidence, local_console
from tests.console.week import TITLES, chat, week
from tests.report.test_browser import CONTRAST
from tests.world import LIFTING

ZONE = "Asia/Tokyo"


@pytest.fixture(scope="module")
def team(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(folder / name))
        team = week(folder)
        with (
            team.world.service,
            local_console(team.world.db) as (_, link),
            browser.new_context(timezone_id=ZONE) as context,
        ):
            team.page, errors = context.new_page(), []
            team.page.on("pageerror", lambda error: errors.append(error))
            team.page.goto(link)
            team.home = team.page.url
            yield team
            assert errors == []


@pytest.fixture(autouse=True)
def scratch_home(team):
    """The week's own home serves every test, since its console reads the copies there."""


def visit(team, path="", size=DESKTOP):
    team.page.set_viewport_size(size)
    team.page.goto(team.home + path)
    expect(team.page.locator("#live")).to_have_text("Live")
    return team.page


def session(team, review_id):
    return team.world.service.read(reviews.by_id, review_id).session


def test_twenty_things_fit_two_screens_with_what_cannot_be_undone_first(team):
    page = visit(team)
    tags = page.locator(".fold .tag").all_inner_texts()
    assert len(tags) >= 20 and page.evaluate("document.documentElement.scrollHeight") < 2 * DESKTOP["height"]
    assert list(dict.fromkeys(tags))[:3] == ["no undo", "high stakes", "loses work"]
    assert page.locator(f"#review-{team.ids['drop']} .tag").inner_text() == "no undo"
    page.get_by_role("link", name=re.compile("^shop")).click()
    expect(page.locator(".whose .project", has_text="api")).to_have_count(0)
    expect(unfold(page.locator(f"#review-{team.ids['changes']}"))).to_contain_text("rates.toml (new)")


def test_keys_move_and_settle_and_the_focus_goes_on_to_the_next(team):
    page = visit(team)
    second, third = (page.locator("#cases article").nth(at).get_attribute("id") for at in (1, 2))
    page.keyboard.press("j")
    page.keyboard.press("r")
    page.keyboard.type("jab: not now")
    page.keyboard.press("Escape")
    page.keyboard.press("b")
    assert session(team, second.removeprefix("review-")).outcome == "escalate"
    page.keyboard.press("Enter")
    expect(page.locator(f"#{third}-row")).to_be_focused()
    blocked = session(team, second.removeprefix("review-"))
    assert (blocked.outcome, blocked.transcript[-1]["reasoning"]) == ("block", "jab: not now")


@pytest.mark.parametrize("size", [{"width": 1280, "height": 640}, PHONE])
def test_the_page_of_a_held_call_has_its_reason_and_approve_in_view(team, size):
    page = visit(team, f"reviews/{team.ids['drop']}", size)
    expect(page.locator("#cases")).to_contain_text("The table was archived in May")
    expect(button(page, "Approve")).to_be_in_viewport(timeout=5000)


def test_a_long_loss_opens_in_place(team):
    card = unfold(visit(team).locator(f"#review-{team.ids['reset']}"))
    last = card.get_by_text("search/rank_9.py")
    expect(last).to_be_hidden()
    card.get_by_text(re.compile(r"^and \d+ more$")).click()
    expect(last).to_be_visible()


def test_a_draft_outlives_falling_off_the_page_and_showing_more(team):
    page = visit(team, "?show=1&project=" + str(team.api.folder))
    card = page.locator("#cases article").first
    card.get_by_label("Reason", exact=True).fill("Half a thought")
    page.evaluate(
        "() => { history.replaceState(null, '', location.href.replace('api', 'shop')); return load(); }"
    )
    assert card.get_attribute("data-state") is None
    page.get_by_role("link", name="Show more").click()
    expect(page.locator("#more-cases")).to_have_count(0)
    expect(card.get_by_label("Reason", exact=True)).to_have_value("Half a thought")


def test_a_refusal_goes_once_it_is_mended_and_an_agreed_card_stays(team):
    review_id = asks(team.world.agent("builder"), "dropdb builds")
    card = unfold(visit(team).locator(f"#review-{review_id}"))
    card.get_by_text("Argue as the reviewer").click()
    card.get_by_label("Your reasoning").fill("I listed the archive, and the builds are in it")
    terms, agree = card.get_by_label("Other terms"), button(card, re.compile("^Agree"))
    terms.fill("be careful")
    agree.click()
    expect(card.locator(".argue .problem")).to_be_visible()
    terms.fill("")
    expect(card.locator(".argue .problem")).to_be_hidden()
    agree.click()
    expect(card.locator(".tag")).to_have_text("under way")
    assert session(team, review_id).outcome is None and card.get_attribute("data-state") is None
    assert visit(team).locator("#cases article").last.get_attribute("id") == f"review-{review_id}"


def test_the_operator_closes_a_defect_and_raises_one_at_a_line(team):
    review_id = team.ids["changes"]
    page = visit(team, f"reviews/{review_id}")
    expect(page.locator(".code:has([data-place='tax.py:9']) + .defect")).to_have_attribute(
        "data-concern", "concern-1"
    )
    page.locator("[data-place='rates.toml:1']").click()
    page.keyboard.type("critical: Nothing reads this file")
    page.get_by_label("Close concern-1").check()
    page.get_by_label("Your reasoning").fill("Gross is net less tax in this ledger, but the rate is unused")
    button(page, "Send back").click()
    expect(page.locator("#toasts")).to_contain_text("recorded")
    found = [(each.path, each.line, each.severity, each.fate) for each in session(team, review_id).concerns]
    assert found == [("tax.py", 9, "major", "withdrawn"), ("rates.toml", 1, "critical", "open")]
    # One's own act is no change to acknowledge.
    expect(page.locator(".code:has([data-place='rates.toml:1']) + .defect")).to_be_visible()
    button(page, "Accept").click()
    expect(page.locator("[data-concern=concern-2] .state")).to_have_text("accepted")


def test_a_review_says_whether_its_command_ran(team):
    for name, word in (("ran", "ran"), ("expired", "approved")):
        fact = visit(team, f"reviews/{team.ids[name]}").locator("dt:text('Since then') + dd")
        expect(fact.locator(".badge")).to_have_text(word)
        assert ("expired" in fact.inner_text()) == (name == "expired")


def test_a_conversation_is_found_by_its_title_and_has_its_subagents_inside(team):
    page = visit(team, "agents?q=SHOP+flaky")
    expect(page.locator("a.subject")).to_have_text([TITLES["refunds"]])
    page.locator("a.subject").click()
    timeline = page.locator(".timeline")
    expect(timeline.locator("li", has_text="rg -n refund tests").locator(".subagent")).to_have_text("a1f3")
    expect(timeline.locator("li", has_text="seed.sh")).to_contain_text("exit code 3")
    claim = timeline.locator("li", has_text="says that the tests pass")
    expect(claim.locator(".badge")).to_have_text(["sent back", "rejected"])
    expect(page.locator("#cases")).not_to_contain_text("holds this agent")
    page.get_by_role("link", name="Failures").click()
    expect(timeline.locator(".badge:not(.warning)")).to_have_text(["failed"] * 5)
    assert visit(team, "reviews?agent=CLAUDE-CODE-Refunds").locator("a.subject").count() == 1


def test_a_denied_call_has_a_name_even_with_no_command(team):
    talk = chat(team.world, "browse")
    talk.works("ls")
    team.world.operator(deciding.pause, talk.name, "Wait")
    talk.call("PreToolUse", "mcp__mail__send_draft", {})
    rows = visit(team, f"agent?name={talk.name}&only=denied").locator(".timeline li:not(.day)")
    expect(rows).to_have_text([re.compile("denied.*mcp__mail__send_draft", re.DOTALL)])


def test_terms_say_how_they_were_judged_and_a_precedent_that_they_were_breached(team):
    world, agent = team.world, team.world.agent("tester")
    term = gives_evidence(world, agent)
    review_id = term.partition(".")[0]
    assert "attested" not in visit(team, f"reviews/{review_id}").locator("main").inner_text()
    world.operator(attesting.attest_as_operator, term, "It has no such test", met=False)
    page = visit(team, "agent?name=tester")
    expect(page.locator(".timeline li", has_text=f"not met: {ATTESTED}").locator(".badge")).to_have_text(
        "breached"
    )
    page = visit(team, f"reviews/{asks(world.agent('second-tester'))}")
    similar = page.locator("[id^=similar] dl", has=page.locator(f"a[href$='{review_id}']"))
    expect(similar.locator(".badge.bad")).to_have_text("terms breached")


def test_a_new_pause_is_not_told_as_a_change_of_terms(team):
    agent = team.world.agent("patient")
    review_id = asks(agent, "dropdb cache", LIFTING)
    card = visit(team, f"reviews/{review_id}").locator(f"#review-{review_id}")
    team.world.operator(
        deciding.review_as_operator, review_id, Antithesis("I listed the keys", ("One is live",))
    )
    agent.get_stuck()
    expect(card.locator(".news dt").last).to_have_text("Pause")
    button(card, "Approve").click()
    expect(team.page.locator("#toasts")).to_contain_text("pause")
    assert not re.search("terms|Nothing changed", team.page.locator("#toasts").inner_text())


def test_times_are_the_browsers_own(team):
    opened = datetime.fromisoformat(session(team, team.ids["fixed"]).opened_at).astimezone(ZoneInfo(ZONE))
    expect(visit(team, f"reviews/{team.ids['fixed']}").locator("#heading")).to_contain_text(
        f"{opened:%Y-%m-%d %H:%M}"
    )


def test_pages_of_a_week_fit_a_phone_in_both_themes(team):
    for path in ("", "activity", *(f"reviews/{team.ids[name]}" for name in ("fixed", "plan", "drop"))):
        page = visit(team, path, PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(CONTRAST) >= 4.5, (path, scheme)
    assert page.locator(".steps li > div").first.bounding_box()["width"] > 300


def test_a_copy_is_previewed_and_restored_only_as_it_was_shown(team):
    (notes := team.shop.folder / "notes.md").write_text("Call the bank\n")
    talk = chat(team.world, "tidy", team.shop.folder)
    talk.tries("rm notes.md")
    notes.write_text("Nothing\n")
    expect(visit(team, "copies").locator("li", has_text="notes.md").first).to_be_visible()
    page = visit(team, "activity")
    page.locator("[data-kind=copy]", has_text="notes.md").first.get_by_role("link").click()
    expect(page.locator(".code.added")).to_contain_text("Call the bank")
    notes.write_text("Newer\n")
    with page.expect_response("**/act") as answer:
        button(page, "Restore").click()
    assert (answer.value.status, notes.read_text()) == (409, "Newer\n")
    button(page, "I have read the change").click()
    with page.expect_response("**/act"):
        button(page, "Restore").click()
    assert notes.read_text() == "Call the bank\n"


def test_a_second_browser_signs_in_and_the_first_stays(team, browser):
    page = visit(team)
    button(page, "Sign in another browser").click()
    link = re.search(r"http\S+?(?=Dismiss|\s|$)", page.locator("#toasts p").inner_text())[0]
    with browser.new_context() as other:
        second = other.new_page()
        second.goto(link)
        expect(second.locator("#live")).to_have_text("Live")
    visit(team, "activity")


def test_activity_is_the_front_page_once_nothing_waits(team):
    page = visit(team)
    expect(page.locator("#interventions")).to_have_count(0)
    for item in team.world.service.read(inbox.items, 100):
        if item.need in ("decide", "review"):
            team.world.operator(deciding.decide, item.session_id, "block", "Not this week")
    for item in team.world.service.read(inbox.items, 100):
        team.world.operator(deciding.resume, item.agent, "Go on")
    expect(visit(team).locator("#interventions")).to_be_visible()
    page.locator("#week").get_by_role("link", name="sent back").click()
    expect(page.locator("#interventions li:not(.day)")).to_have_count(1)
