"""`[review] before`: pushes and plans, as the hook meets them."""

import json
import re
from dataclasses import replace
from hashlib import sha256

import pytest

from dialectic_mcp.hook import answering
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hook.remote import wire
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.actions import Sealed
from dialectic_mcp.rules.observation.model import Excerpt, Intent
from dialectic_mcp.rules.observation.outgoing import Outgoing, OutgoingFile
from dialectic_mcp.service.reviews import required
from dialectic_mcp.service.views import activity
from tests.observed import Conversation, kind
from tests.projects import BUGGY, DEFECT, MENDED, TAX, Project, answer, ask, find, judge
from tests.reviewers import models
from tests.reviewers.models import let_model_move, verdict
from tests.world import Player, World

PLAN = "Copy the orders to the new table.\nDrop the old table at once."
RASH = {"path": "", "quote": "Drop the old table at once.", "text": "Nothing checks the copy first"}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "shop", {"tax.py": TAX, "README": "A shop\n"})
    project.publish()
    return project


@pytest.fixture
def model():
    with models.serving() as server:
        yield server


@pytest.fixture
def talk_with(tmp_path, project):
    """Start a conversation in the project, under a config that requires both reviews."""
    worlds = []

    def start(**settings):
        (config := tmp_path / "config.toml").write_text('[review]\nbefore = ["push", "plan"]\n')
        worlds.append(World(tmp_path / "test.db", review={"before": ["push", "plan"]}, **settings))
        talk = Conversation(worlds[-1], cwd=str(project.folder))
        talk.options = read_options(["--db", talk.world.db, "--config", str(config)], {"HOME": str(tmp_path)})
        talk.asked()
        return talk

    yield start
    for world in worlds:
        world.service.close()


@pytest.fixture
def talk(talk_with):
    return talk_with()


def why(output):
    return output["hookSpecificOutput"]["permissionDecisionReason"]


def base_asked_for(talk, line="git push"):
    """The base in the denial's call, "" for a denial that has none, or None if the line passes."""
    output = talk.tries(line)
    if output is None:
        return None
    assert kind(output) == "deny"
    return "".join(re.findall(r'changes="([^"]+)"', why(output)))


def approve(talk, base, reviewer=None):
    key = ask(talk.tools, changes=base)["session_id"]
    assert find(reviewer or talk.world.agent("reviewer"), key)["outcome"] == "resume"


def test_a_push_waits_until_the_fix_is_checked(talk, project):
    line = 'git add -A && git commit -m "Round the tax" && git push -u origin HEAD'
    project.git("switch", "-qc", "rounding")
    project.write({"tax.py": BUGGY, "NOTES": "new\n"})
    assert base_asked_for(talk, line) == "origin/main"
    reviewer, key = talk.world.agent("reviewer"), ask(talk.tools, changes="origin/main")["session_id"]
    find(reviewer, key, DEFECT)
    project.write({"tax.py": MENDED})
    answer(talk.tools, key)
    assert base_asked_for(talk, line) == "origin/main"
    judge(reviewer, key)
    assert base_asked_for(talk, line) is None
    project.write({"NOTES": "later\n"})
    assert base_asked_for(talk, line) == "origin/main"


def test_a_held_push_is_listed_with_what_came_of_its_review(talk, project):
    def result():
        (hold,) = talk.world.service.read(activity.listed, kind="hold")
        return hold.result

    project.write({"README": "A bigger shop\n"})
    project.commit()
    base = base_asked_for(talk)
    assert result() == "dropped"
    reviewer = talk.world.agent("reviewer")
    key = ask(talk.tools, changes=base)["session_id"]
    assert result() == "waiting"
    find(reviewer, key)
    assert result() == "approved"
    talk.world.later(5)
    talk.ran("git push")
    assert result() == "ran"


def test_each_way_to_push_is_read(talk, project):
    project.git("switch", "-qc", "rounding")
    project.write({"tax.py": BUGGY})
    project.commit()
    project.git("tag", "-am", "A release", "v2")
    project.git("switch", "-q", "main")
    project.write({"README": "Not committed\n"})
    passing = [
        "git push",
        "git push origin main",
        "git push origin :old",
        "git push origin --delete rounding",
        "git push --dry-run origin rounding",
        "git tag v3 && git push origin v3",
        "git pull --rebase && git push",
        "git stash push && echo git push origin rounding",
        "gh pr create --title 'git push origin rounding'",
    ]
    held = [
        "git push origin rounding",
        "git push origin rounding:refs/heads/other 2>&1 | tail -3",
        "git push origin main v2",
        "git push --tags",
        "git push --all",
        f"cd / && git -C {project.folder} push origin rounding",
        "git checkout rounding && git push",
        "git branch copy rounding; git push origin copy",
        "git checkout -b fresh && git commit -am x && git push -u origin fresh",
        'git commit -am x; git push origin "$(git branch --show-current)"',
        "gh pr create --head rounding --fill",
    ]
    unknown = [
        "git merge rounding && git push",
        "echo 1 >> tax.py; git commit -am x; git push",
        "cd $X; git push",
    ]
    expected = dict.fromkeys(passing) | dict.fromkeys(held, "origin/main") | dict.fromkeys(unknown, "")
    assert {line: base_asked_for(talk, line) for line in expected} == expected


def test_reviews_add_up_but_leave_no_gap(talk, project):
    project.write({"tax.py": BUGGY})
    project.commit()
    project.write({"tax.py": MENDED, "README": None, "README.md": "A shop\n"})
    approve(talk, "HEAD")
    project.commit()
    assert base_asked_for(talk) == "origin/main"
    project.git("switch", "-q", "--detach", "HEAD~1")
    approve(talk, "origin/main")
    project.git("switch", "-q", "main")
    assert base_asked_for(talk) is None
    (project.folder / "tax.py").chmod(0o755)
    project.commit()
    assert base_asked_for(talk) == "origin/main"


def test_a_review_of_later_edits_does_not_cover_the_commit(talk, project):
    project.write({"tax.py": BUGGY})
    project.commit()
    project.write({"tax.py": MENDED})
    approve(talk, "origin/main")
    assert "stash" in why(talk.tries("git push"))
    assert base_asked_for(talk, "git commit -am x && git push") is None


def test_merged_work_of_others_and_converted_line_ends_need_no_second_review(talk, project):
    project.git("config", "core.autocrlf", "true")
    project.git("switch", "-qc", "rounding")
    project.write({"NOTES": "published\n"})
    project.commit()
    project.git("push", "-qu", "origin", "HEAD")
    project.write({"tax.py": MENDED.replace("\n", "\r\n")})
    approve(talk, "HEAD")
    project.commit()
    project.git("switch", "-q", "main")
    project.write({"README": "Somebody else's\n"})
    project.commit()
    project.git("push", "-q")
    project.git("switch", "-q", "rounding")
    project.git("merge", "-q", "--no-edit", "main")
    assert base_asked_for(talk) is None


@pytest.mark.parametrize("setting", ["autocrlf", "attributes"])
def test_reviews_add_up_where_git_converts_line_ends(talk, project, setting):
    if setting == "autocrlf":
        project.git("config", "core.autocrlf", "true")
    else:
        project.write({".git/info/attributes": "*.py eol=crlf\n"})
    for text in (BUGGY, MENDED):
        project.write({"tax.py": text.replace("\n", "\r\n")})
        approve(talk, "HEAD")
        project.commit()
    project.write({"tax.py": "Not committed\r\n"})
    assert base_asked_for(talk) is None


def test_a_file_in_lfs_is_covered_by_the_review_of_its_bytes(talk, project):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 2\n"
    for content in (b"\0a", b"\0b"):
        project.write({"logo.png": content})
        approve(talk, "HEAD")
        project.write({"logo.png": pointer.format(sha256(content).hexdigest())})
        project.commit()
    project.write({"logo.png": content})
    assert base_asked_for(talk) is None


def test_a_push_by_an_alias_is_held(talk, project):
    aliases = {"up": "push origin", "ship": "!git commit -am x && git up", "st": "status", "loop": "loop"}
    for name, meant in aliases.items():
        project.git("config", f"alias.{name}", meant)
    project.write({"tax.py": BUGGY})
    assert [base_asked_for(talk, line) for line in ("git up", "git ship")] == [None, "origin/main"]
    project.commit()
    lines = ("git up", "git up --dry-run", "git st", "git loop")
    assert [base_asked_for(talk, line) for line in lines] == ["origin/main", None, None, None]


def test_after_a_merge_the_review_is_asked_against_the_nearest_base(talk, project):
    project.git("switch", "-qc", "rounding")
    project.write({"tax.py": MENDED})
    project.commit()
    project.git("push", "-qu", "origin", "HEAD")
    project.git("switch", "-q", "main")
    project.write({"tax.py": f"{TAX}# Theirs\n", "a": "1", "b": "2"})
    project.commit()
    project.git("push", "-q")
    project.git("switch", "-q", "rounding")
    project.git("merge", "-q", "--no-edit", "main")
    assert base_asked_for(talk) == "origin/main"
    approve(talk, "origin/main")
    assert base_asked_for(talk) is None


def test_a_first_push_needs_all_reviewed_and_by_one_who_counts(talk, project):
    project.git("update-ref", "-d", "refs/remotes/origin/main")
    base = base_asked_for(talk)
    token = talk.tools.identity(name="reviewer")["agent_token"]
    approve(talk, base, Player(talk.world, replace(talk.tools.caller, agent_token=token)))
    assert base_asked_for(talk) == base
    approve(talk, base)
    assert base_asked_for(talk) is None


def test_after_a_fault_a_push_is_denied_and_a_plan_goes_to_the_user(talk, project):
    def locked(*_):
        raise Refusal("busy", "the database is locked.")

    def during_fault(tool, **given):
        event = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given, **talk.common}
        return json.loads(answering.answer(talk.options, "try", json.dumps(event).encode(), locked))

    assert list(during_fault("Bash", command="git push")) == ["systemMessage"]
    project.write({"tax.py": MENDED})
    project.commit()
    assert kind(during_fault("Bash", command="git push")) == "deny"
    assert list(during_fault("ExitPlanMode", plan=PLAN)) == ["systemMessage"]


def test_a_report_carries_every_file_and_the_whole_plan():
    sent = tuple(OutgoingFile(str(number), ("a",), ("b",)) for number in range(wire.MOST_ITEMS + 1))
    call = Intent("k", "a", Excerpt(), Sealed(), outgoing=(Outgoing(sent),), plan=PLAN * 100)
    assert wire.read_report(wire.write(wire.HookReport(wire.VERSION, "h", "c", call))).observation == call


def leave(talk, plan=PLAN):
    """What becomes of a plan: "held", "user" or, with a notice, "warned"."""
    talk.output = talk.call("PreToolUse", "ExitPlanMode", {"plan": plan})
    if talk.output is None:
        return "user"
    return "held" if "hookSpecificOutput" in talk.output else "warned"


def test_a_plan_is_sent_back_with_its_defects_and_then_reaches_the_user(talk_with, model):
    talk, revised = talk_with(reviewer=model.settings), PLAN.replace("at once", "once the counts match")
    model.replies = [verdict(RASH), verdict()]
    assert [leave(talk), leave(talk)] == ["held", "held"]
    let_model_move(talk.world)
    assert leave(talk) == "held"
    assert RASH["text"] in why(talk.output)
    assert leave(talk, revised) == "held"
    let_model_move(talk.world)
    assert leave(talk, revised) == "user"
    assert talk.tools.get_session()["concerns"][0]["fate"] == "fixed"
    assert leave(talk, "Another plan altogether.") == "held"


@pytest.mark.parametrize("end", ["failure", "block", "rounds", "no server"])
def test_on_any_other_end_a_plan_goes_to_the_user_even_if_it_was_changed(talk_with, model, end):
    talk = talk_with(reviewer=model.settings)
    assert leave(talk) == "held"
    if end == "no server":
        talk.world.later(required.UNCLAIMED_SECONDS)
    elif end == "rounds":
        model.replies = [verdict(RASH), *(verdict() | {"verdict": "disagree"} for _ in range(3))]
        for number in range(3):
            let_model_move(talk.world)
            assert leave(talk, f"{PLAN}\nStep {number}.") == "held"
        let_model_move(talk.world)
    else:
        model.replies = [(429, "{}") if end == "failure" else verdict(RASH) | {"verdict": "block"}]
        let_model_move(talk.world)
    assert leave(talk, f"{PLAN}\nTell support.") == "warned"
    assert talk.world.service.read(activity.counts)["notice"] == 1
    assert leave(talk, "A new plan, after the user has spoken.") == "held"


def test_with_no_model_or_no_text_a_plan_goes_to_the_user(talk_with, model):
    assert leave(talk_with()) == "warned"
    assert leave(talk_with(reviewer=model.settings), "") == "warned"


def test_geminis_plan_is_read_from_its_file(tmp_path):
    (folder := tmp_path / "shop" / "s1" / "plans").mkdir(parents=True)
    (folder / "p.md").write_text(PLAN)
    event = {
        "hook_event_name": "BeforeTool",
        "session_id": "s1",
        "transcript_path": str(tmp_path / "shop" / "chats" / "session.jsonl"),
        "tool_name": "exit_plan_mode",
        "tool_input": {"plan_filename": "p.md"},
    }
    assert HOSTS["gemini"].parse(json.dumps(event).encode()).calls[0].plan == PLAN
