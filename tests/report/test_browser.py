"""The report in real Chromium."""

import pytest
from playwright.sync_api import sync_playwright

from dialectic_mcp.service.operator import deciding
from tests import tools
from tests.observed import Conversation
from tests.report.scenes import busy_fleet, html_of
from tests.world import World

MARKUP = (
    "</title></bdi></svg><script>document.title='x'</script><img src=x onerror=alert(1)>\"'{{ 7*7 }}&amp;"
)
HOSTILE = f"{MARKUP} \u202e\x1b[31m {'W' * 300}"
# The lowest contrast of any text with the nearest opaque background behind it.
CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(v => ((v / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour.startsWith("rgb(") ? colour : behind(e.parentElement);
  };
  return Math.min(...[...document.querySelectorAll("main *")].map(e => {
    const ratio = light(getComputedStyle(e).color) / light(behind(e));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


def hostile_story(world):
    """The same text in every place where somebody can write."""
    author, peer = world.agent("author"), world.agent("peer")
    peer.record_finding(summary=f"Old {HOSTILE}", subject="size", value="1")
    author.record_finding(summary=f"New {HOSTILE}", subject="size", value="2")
    author.succeed(summary=HOSTILE)
    review_id = author.request_dialectic_review(
        action=HOSTILE,
        issue_description=HOSTILE,
        reasoning=f"Thesis {HOSTILE}",
        root_cause=HOSTILE,
        proposed_conditions=["Add a regression test for the <script> tag in page.html"],
    )["session_id"]
    peer.submit_antithesis(session_id=review_id, reasoning=f"Antithesis {HOSTILE}", concerns=[HOSTILE])
    author.end_review(session_id=review_id, end="escalate", reasoning=HOSTILE)
    decided = world.operator(deciding.decide, review_id, "resume", HOSTILE)
    author.attest(condition_id=decided.conditions[0].id, note=HOSTILE)
    world.operator(deciding.pause, "author", HOSTILE)
    chat = Conversation(world, cwd=f"/srv/{HOSTILE}")
    chat.asked(HOSTILE)
    chat.tries(f"terraform destroy # {HOSTILE}")
    chat.get_stuck(f"./run # {HOSTILE}", f"Error: {HOSTILE}")
    chat.tools.thesis()
    return review_id


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, story in (("plain", busy_fleet), ("hostile", hostile_story)):
        world = World(folder / f"{name}.db")
        with world.service:
            (folder / f"{name}-review.html").write_bytes(html_of(world, story(world)).encode())
            (folder / f"{name}-fleet.html").write_bytes(html_of(world).encode())
    return folder


@pytest.fixture(scope="module")
def browser():
    executable = tools.chromium()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        yield context.new_page()


@pytest.mark.parametrize("name", ["plain-review", "plain-fleet", "hostile-review", "hostile-fleet"])
def test_it_stands_alone_and_reads_well_in_both_themes_and_on_a_phone(page, files, name):
    url, requests, complaints = (files / f"{name}.html").as_uri(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(url)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")

    backgrounds = set()
    for scheme, width in (("light", 1200), ("dark", 340)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate(CONTRAST) >= 4.5
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        boxes = "[...document.querySelectorAll('.card, .move, .notice')]"
        assert page.evaluate(f"{boxes}.every(each => each.scrollWidth <= each.clientWidth)")
    assert len(backgrounds) == 2
    assert (requests, complaints) == ([url], [])


@pytest.mark.parametrize("name", ["hostile-review", "hostile-fleet"])
def test_text_stays_text(page, files, name):
    page.goto((files / f"{name}.html").as_uri())
    text = page.locator("main").text_content()
    assert page.locator("script, img, [onerror]").count() == 0
    assert text.count(f"{MARKUP} \\u202e\\x1b[31m") >= 9
    assert "the <script> tag" in text


def test_the_policy_would_stop_a_script(page, files):
    tampered = files / "tampered.html"
    html = (files / "plain-review.html").read_bytes()
    tampered.write_bytes(html.replace(b"<main>", b"<main><script>document.title = 'ran'</script>"))
    page.goto(tampered.as_uri())
    assert page.title().startswith("Review ")


def test_it_works_with_scripts_off(browser, files):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((files / "plain-fleet.html").as_uri())
        review = page.locator("details.review", has_text="migrator")
        assert not review.get_by_text("I read the diff.").is_visible()
        review.locator("> summary").click()
        assert review.get_by_text("I read the diff.").is_visible()

        panel = review.locator("[data-quantity=S]")
        band, bound = (panel.locator(each).bounding_box() for each in (".band", ".bound line"))
        assert bound["x"] == pytest.approx(band["x"] + band["width"], abs=2)
        assert bound["y"] == pytest.approx(band["y"] + 0.7 * band["height"], abs=2)
