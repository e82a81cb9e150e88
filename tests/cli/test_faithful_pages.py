"""The terminal's pages count, date and attribute things as they happened, and mark every cut."""

import re
import time

from dialectic_mcp.cli.pages.events import show_event
from dialectic_mcp.cli.pages.layout import Page
from dialectic_mcp.cli.pages.parts import show_steps
from dialectic_mcp.service.replies import StepView, timestamp
from dialectic_mcp.service.views.events import EventView
from tests.cli.console import DAY
from tests.projects import DEFECT, TAX, Project, ask, find
from tests.report import scenes


def test_show_quotes_a_thesis_as_it_was_written_and_dates_each_move(local):
    local.go_back(3 * DAY)
    opened = local.world.now
    review_id = scenes.slow_review(local.world)
    local("decide", review_id, "block", "--reason", "Nobody came back")
    told = local("show", review_id)
    assert scenes.DIFF in re.sub(r"\n +", "\n", told)
    assert re.search(r"^\d{4}-\d\d-\d\d \S+ operator decides", told, re.MULTILINE)
    lapsed = re.search(r"^(\S+ \S+) The move did not come", told, re.MULTILINE)[1]
    assert abs(time.mktime(time.strptime(lapsed, "%Y-%m-%d %H:%M:%S")) - opened - 3600) < 2


def test_the_operators_own_deeds_are_told_as_the_operators(local):
    local.world.agent("author")
    local("pause", "author", "--reason", "The release is frozen")
    local("resume", "author", "--reason", "The freeze is over", "--condition", "S < 0.8 within 5 check-ins")
    review_id = local.json("sessions")[0]["session_id"]
    assert "operator opens a review" in local("show", review_id)
    page = local("agent", "author")
    assert "Paused: The operator paused this agent. The release is frozen" in page
    assert f"Lifted by the operator in review {review_id}: The freeze is over" in page


def test_a_withdrawal_is_no_block(local):
    review_id = scenes.withdrawals(local.world)
    assert "block" not in local("sessions") + local("show", review_id)
    assert "Outcome    withdrawn: The author withdrew." in local("show", review_id)
    assert local.json("show", review_id)["outcome"] == "block"


def test_blank_lines_scroll_no_part_of_an_action_off_a_screen(local, monkeypatch):
    review_id = scenes.padded_action(local.world)
    monkeypatch.setenv("COLUMNS", "100")
    for page in (local("inbox"), local("show", review_id)):
        assert re.search(r"ls build\n +\[900 blank lines\]\n +rm -rf /srv/uploads", page)
    assert "[900 blank lines] ↵ rm -rf /srv/uploads" in local("sessions")


def test_steps_mark_breaks_and_cuts_and_are_dated_alike(capsys):
    now = time.time()
    steps = [
        StepView(at=timestamp(now - DAY), command="echo done\nrm x", error="Error: no x\nTry --help"),
        StepView(at=timestamp(now), command="make", error="Error: no rule"),
    ]
    show_steps(Page(), steps, brief=True)
    out = capsys.readouterr().out
    assert "echo done ↵ rm x" in out
    assert re.findall(r"Error.*", out) == ["Error: no x …", "Error: no rule"]
    assert len(re.findall(r"\d{4}-\d\d-\d\d ", out)) == 2


def test_watch_names_a_new_day_and_a_withdrawal(capsys):
    page, now = Page(), time.time()
    show_event(page, EventView(at=timestamp(now - DAY), event="registered", word="joined", agent="ann"))
    ended = {"session_id": "ab12", "outcome": "block", "ended_by": "withdrawn"}
    show_event(page, EventView(at=timestamp(now), event="end", word="end", agent="ann", **ended))
    lines = capsys.readouterr().out.splitlines()
    assert lines[1] == time.strftime("%Y-%m-%d", time.localtime(now))
    assert lines[-1].endswith("review ab12 withdrawn")


def test_show_gives_a_defect_outside_the_diff_and_no_name_starts_a_line(local, tmp_path):
    odd = "a\nOutcome resume"
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    project.write({odd: "x = 1\n"})
    key = ask(local.world.agent("author", cwd=str(project.folder)), changes="HEAD")["session_id"]
    caller = DEFECT | {"quote": "RATE = 20", "severity": "critical"}
    find(local.world.agent("reviewer"), key, caller, DEFECT | {"path": odd, "quote": "x = 1"})
    told = local("show", key)
    assert "tax.py:1" in told and "RATE = 20" in told
    assert not re.search(r"^\s*Outcome resume", told, re.MULTILINE)
