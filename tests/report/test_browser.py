"""The report in real Chromium."""

import pytest
from playwright.sync_api import sync_playwright

from dialectic_mcp.service.operator import deciding
from tests import tools
from tests.observed import Conversation
from tests.report import scenes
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


def awkward_fleet(world):
    """Long histories, a padded action and a review that timed out. Returns the id of the last."""
    review_id = scenes.slow_review(world)
    scenes.long_run(world)
    scenes.padded_action(world)
    return review_id


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, story in (("plain", busy_fleet), ("hostile", hostile_story), ("awkward", awkward_fleet)):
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


@pytest.mark.parametrize(
    "name", ["plain-review", "plain-fleet", "hostile-review", "hostile-fleet", "awkward-fleet"]
)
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


@pytest.fixture
def phone(page, files):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((files / "awkward-fleet.html").as_uri())
    return page


def test_a_short_pause_and_every_bound_can_be_seen_after_a_long_run(phone):
    card = phone.locator(".agent", has_text="runner")
    panel = card.locator("[data-quantity=S]")
    shapes = panel.locator(".band, .bound line").all()
    assert len(shapes) == 5
    assert min(each.bounding_box()["width"] for each in shapes) >= 15
    assert panel.locator(".labels .key").all_inner_texts() == [
        "S < 0.9 for 9 check-ins: pending",
        "S < 0.7 for 7 check-ins: pending",
        "S < 0.5 for 5 check-ins: pending",
        "S < 0.3 within 3 check-ins: met",
    ]
    assert card.locator(".undrawn").inner_text() == (
        "Not drawn: failures <= 2 for 9 check-ins (pending); "
        "Add a regression test for the log rotation (pending)."
    )


def test_a_subject_is_whole_on_a_phone(phone):
    subject = phone.locator("details.review > summary .about", has_text="The importer lost")
    assert subject.inner_text() == "The importer lost its check for empty files"
    assert subject.evaluate("each => each.scrollWidth <= each.clientWidth && each.clientWidth > 250")


def test_blank_lines_hide_no_part_of_an_action(phone):
    shown = phone.locator(".action").all()
    assert len(shown) == 2
    for each in shown:
        assert each.text_content() == "ls build\n[900 blank lines]\nrm -rf /srv/uploads"
        assert each.bounding_box()["height"] < 100
    assert "ls build ↵ [900 blank lines] ↵ rm -rf /srv/uploads" in phone.locator(".about").all_inner_texts()


def test_a_thesis_reads_as_it_was_written(page, files):
    page.goto((files / "awkward-review.html").as_uri())
    assert scenes.DIFF in page.locator(".move").first.inner_text()


def test_nothing_needs_a_mouse_and_each_kind_of_dot_has_a_key(page, files):
    page.goto((files / "plain-fleet.html").as_uri())
    assert page.locator("main title, [title], [style]").count() == 0
    card = page.locator(".agent", has_text="migrator")
    looks = "all => all.map(each => [each.getAttribute('class'), getComputedStyle(each).fill])"
    keys = "all => all.map(each => [each.innerText, getComputedStyle(each, '::before').backgroundColor])"
    drawn = dict(card.locator("circle").evaluate_all(looks))
    assert drawn == dict(card.locator(".key.dot").evaluate_all(keys))
    assert len(set(drawn.values())) == 3

    pausing = card.locator("li", has_text="make migrate: lock timeout").last
    assert not pausing.is_visible()
    card.locator("summary").press("Enter")
    assert pausing.is_visible()
    assert pausing.locator(".badge").inner_text() == "pause"
