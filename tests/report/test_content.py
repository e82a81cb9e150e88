"""What a report holds, what it leaves out, and where it goes."""

import re

import pytest

from dialectic_mcp.cli.app import run
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.views import history, reports
from dialectic_mcp.web import report
from dialectic_mcp.web.charts import chart
from tests.report.scenes import busy_fleet, html_of, lock_story, work


def words(html):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


def chart_of(world, review_id=None):
    if review_id:
        return chart(world.service.read(reports.of_review, review_id).history)
    return chart(world.service.read(reports.of_fleet).agents[0].history)


def test_the_fleet_has_totals_needs_and_every_review(world):
    busy_fleet(world)
    html = html_of(world)
    for expected in (
        "2 paused of 4 agents",
        "2 open of 4 reviews",
        "1 kept their terms 1 breached, 0 pending",
        "Needs a person",
        "Maintenance window",
        "DROP TABLE orders_old",
        "Internal review",
        "The nightly export takes the same lock",
        "Evidence: Migration 0042 sets lock_timeout to 5s.",
    ):
        assert expected in words(html)
    assert "left out:" not in words(html).lower()
    assert world.db not in html


def test_pauses_and_bounds_are_drawn_where_they_happened(small):
    drawn = chart_of(small, lock_story(small))
    assert [panel.quantity for panel in drawn.panels] == ["E", "I", "S", "V"]
    entropy = drawn.panels[2]
    (band,), (bound,) = drawn.bands, entropy.bounds
    (pausing,) = [dot for dot in entropy.dots if dot.check_in.event.verdict == "pause"]
    meeting = next(
        dot for dot in entropy.dots if dot.x > band.right and dot.check_in.event.metrics["S"] < 0.6
    )

    assert pausing.y == pytest.approx(100 - 50 * pausing.check_in.event.metrics["S"], abs=0.1)
    assert band.left == pausing.x < band.right == bound.left < bound.right == meeting.x
    assert (bound.heights, bound.label, bound.state) == ([70], "S < 0.6", "met")


def test_open_pauses_and_terms_run_to_the_edge_and_other_quantities_get_a_panel(small):
    agent = small.agent("author")
    agent.succeed()
    small.operator(deciding.pause, "author", "Wait")
    terms = ["|V| < 1 for 9 check-ins", "|E-I| < 0.5 for 9 check-ins", "failures <= 2 for 9 check-ins"]
    small.operator(deciding.resume, "author", "Go", terms)
    agent.succeed()
    small.operator(deciding.pause, "author", "Wait again")

    drawn = chart_of(small)
    assert [(band.left, band.right) for band in drawn.bands] == [(20, 40), (80, 100)]
    assert {panel.quantity: [(b.heights, b.right) for b in panel.bounds] for panel in drawn.panels[3:]} == {
        "V": [([25, 75], 100)],
        "|E-I|": [([50], 100)],
    }


def test_an_old_review_keeps_its_own_stretch_of_history(world):
    agent = world.agent("author")
    work(world, agent, "s" * 40)
    agent.get_stuck()
    review_id = agent.thesis()["session_id"]
    agent.agree()
    work(world, agent, "s" * 30)

    drawn = chart_of(world, review_id)
    assert len(drawn.bands) == 1
    assert history.BEFORE < drawn.check_ins < 50
    assert "Earlier and later history is left out." in words(html_of(world, review_id))


def test_a_large_fleet_is_cut_to_what_matters_and_says_so(small, monkeypatch):
    for name, most in (("MOST_AGENTS", 2), ("MOST_REVIEWS", 2), ("MOST_NEEDS", 1)):
        monkeypatch.setattr(reports, name, most)
    monkeypatch.setattr(history, "MOST_EVENTS", 5)
    stuck = small.agent("stuck")
    work(small, stuck, "s" * 9)
    stuck.get_stuck()
    small.later(700)
    oldest = stuck.request_dialectic_review(action="rm x", reasoning="Long " * 1000, root_cause="An old file")
    for number in range(4):
        agent = small.agent(f"agent-{number}")
        agent.request_dialectic_review()
        agent.end_review(end="withdraw", reasoning="Solved it")

    text = words(html_of(small))
    for expected in (
        "Left out: 3 agents.",
        "Left out: 3 reviews.",
        "More are waiting.",
        "Earlier history is left out.",
        "(3,999 more characters)",
        "stuck paused",
        "agent-3 active",
        oldest["session_id"],
    ):
        assert expected in text
    assert "Long " * 999 in html_of(small, oldest["session_id"])

    monkeypatch.setattr(report, "ROOM_FOR_REVIEWS", 1)
    monkeypatch.setattr(report, "MOST_ENTRIES_IN_FLEET", 2)
    assert "Left out: 4 reviews." in words(html_of(small))
    assert "Left out here: 1 step." in words(html_of(small))


def test_an_empty_database_says_what_to_do(world):
    assert "Nothing is recorded yet" in html_of(world)


def test_the_command_writes_and_rewrites_a_file(small, tmp_path, capsysbinary):
    review_id, target = lock_story(small), tmp_path / "out.html"
    for arguments, title in (([], "Fleet report"), ([review_id[:5]], f"Review {review_id}")):
        with pytest.raises(SystemExit, match=r"^0$"):
            run(["report", *arguments, "-o", str(target), "--db", small.db])
        assert f"<title>{title}" in target.read_text(encoding="utf-8")
    with pytest.raises(SystemExit, match=r"^0$"):
        run(["report", "-o", "-", "--db", small.db])
    assert capsysbinary.readouterr().out.startswith(b"<!doctype html>")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "absent/out.html"], "cannot write .*No such file"),
        (["-o", "."], "not a regular file"),
        (["-o", "test.db", "--force"], "the database itself"),
        (["-o", "notes.txt"], "already exists"),
        (["ffff", "-o", "old.html"], "no review has that id"),
        (["-o", "old.html", "--db", "mistyped.db"], "mistyped.db"),
    ],
)
def test_a_refusal_names_the_cause_and_loses_nothing(small, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    kept = [tmp_path / "notes.txt", tmp_path / "old.html"]
    for file in kept:
        file.write_text("kept")
    with pytest.raises(SystemExit, match=message):
        run(["report", "--db", small.db, *arguments])
    assert [file.read_text() for file in kept] == ["kept", "kept"]
    assert {file for file in tmp_path.iterdir() if not file.name.startswith("test.db")} == set(kept)
