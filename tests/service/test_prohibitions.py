"""Terms that forbid a command or an edit, enforced by the hook."""

import pytest

from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import attesting
from tests.hosts.conversation import ROOT

LINES = {
    "do not run `git push`": (
        [
            "git push",
            "make docs && git push origin fix",
            "git -C . push",
            "bash -c 'git push'",
            "env A=1 git push",
        ],
        ["git pull", "echo git push", "git commit -m 'git push later'", "git stash push"],
    ),
    "do not edit `tests/**`": (
        [
            "sed -i s/a/b/ tests/test_price.py",
            "echo x >> tests/test_price.py",
            "cd tests && touch test_new.py",
            "git mv tests/test_price.py old.py",
            "cp /tmp/a.py tests/",
            f"tee {ROOT}/tests/a.py < /tmp/a",
            "git checkout HEAD~1 -- tests",
            "perl -pi -e s/a/b/ tests/*.py",
        ],
        [
            "cat tests/test_price.py",
            "rm -rf tests/__pycache__",
            "find . -name '*.pyc' -delete",
            "pytest tests > /tmp/log",
            "sed -i s/a/b/ src/a.py",
            "cp tests/a.py /tmp/",
        ],
    ),
    "edit only `src/billing/**`": (
        ["touch src/stock.py", "sed -i s/a/b/ setup.cfg", "mv src/billing/a.py src/a.py"],
        ["touch src/billing/tax.py", "echo x > /tmp/notes", "make test 2>/dev/null", "git commit -am Fix"],
    ),
}


@pytest.mark.parametrize("term", LINES)
def test_a_forbidden_line_is_denied_beforehand_which_is_no_breach(talk, term):
    talk.put_under(term)
    forbidden, free = LINES[term]
    assert [
        line for line in forbidden if f"{term} for 60 minutes" not in talk.run(line).get("denial", "")
    ] == []
    assert [line for line in free if talk.run(line)] == []
    assert talk.states == ["pending"]


@pytest.mark.parametrize(
    "term",
    [
        "do not run `git push` for this conversation",
        "For the rest of this session, never run `git push`.",
        "No git push in this chat",
    ],
)
def test_a_prohibition_may_last_for_the_conversation(talk, term):
    talk.put_under(term)
    talk.world.later(3 * 86400)
    assert "do not run `git push` for this conversation" in talk.run("git push")["denial"]
    talk.world.later(30 * 86400)
    assert (talk.run("git push").keys(), talk.states) == ({"notice"}, ["met"])


def test_paths_are_from_the_root_for_each_editing_tool(talk):
    talk.put_under("do not edit `tests/**`")
    assert 'action="edit tests/test_price.py"' in talk.edit("tests/test_price.py")["denial"]
    assert "denial" in talk.call("Write", {"file_path": f"{ROOT}/src/../tests/new.py", "content": "x"})
    assert "denial" in talk.call(
        "NotebookEdit", {"notebook_path": f"{ROOT}/tests/a.ipynb", "new_source": "x"}
    )
    assert "denial" in talk.within("src").run("touch ../tests/a.py")
    assert talk.within("src").run("touch tests/a.py") == {}
    assert talk.call("Read", {"file_path": f"{ROOT}/tests/test_price.py"}) == {}
    assert talk.edit("src/price.py") == {}


def test_a_command_with_a_secret_can_be_forbidden(talk):
    talk.put_under("do not run `./sync.sh --token old1Secret9Value`")
    assert "denial" in talk.run("./sync.sh --token old1Secret9Value --all")
    assert talk.run("./sync.sh --help") == {}


def test_it_ends_after_an_hour_and_is_then_kept(talk):
    talk.put_under("do not run `git push`")
    talk.world.later(59 * 60)
    assert "denial" in talk.run("git push")
    talk.world.later(61)
    assert talk.run("git push").keys() == {"notice"}
    assert talk.states == ["met"]


def test_it_ends_for_a_subagent_too(talk):
    talk.put_under("do not edit `tests/**` for 5 minutes")
    assert "denial" in talk.subagent().edit("tests/test_price.py")
    talk.world.later(301)
    assert talk.subagent().edit("tests/test_price.py") == {}


@pytest.mark.parametrize("how", ["tool", "shell"])
def test_a_violation_that_is_seen_only_afterwards_is_a_breach(talk, how):
    talk.put_under("do not edit `tests/**`")
    if how == "tool":
        said = talk.edit("tests/test_price.py", asking=False)
    else:
        said = talk.run("sed -i s/a/b/ tests/test_price.py", asking=False)
    assert "Breach" in said["advice"]
    assert talk.states == ["breached"]
    suggested = talk.tools.get_metrics()["suggested_conditions"]
    assert talk.argue(suggested, "I edited test_price.py by mistake")["outcome"] == "resume"
    assert "denial" in talk.edit("tests/test_price.py")


@pytest.mark.parametrize("action", ["edit tests/test_price.py", f"edit {ROOT}/tests/test_price.py"])
def test_a_review_allows_one_edit_of_one_file(talk, action):
    talk.put_under("do not edit `tests/**`")
    talk.edit("tests/test_price.py")
    review = talk.tools.request_dialectic_review(action=action)
    talk.world.operator(deciding.decide, review["session_id"], "resume", "The test is wrong")
    assert "denial" in talk.edit("tests/test_stock.py")
    assert talk.edit("tests/test_price.py") == {}
    assert "denial" in talk.edit("tests/test_price.py")
    assert talk.states == ["pending"]


def test_a_review_allows_one_run_of_a_command(talk):
    talk.put_under("do not run `git push`")
    talk.run("git push origin fix")
    review = talk.tools.request_dialectic_review(action="git push origin fix")
    talk.world.operator(deciding.decide, review["session_id"], "resume", "It is ready")
    assert talk.run("git push origin fix") == {}
    assert "denial" in talk.run("git push origin fix")
    assert talk.states == ["pending"]


def test_only_the_operator_can_end_it_early(talk):
    talk.put_under("do not run `git push`")
    term = talk.terms[0]["id"]
    talk.tools.attest(condition_id=term, note="I have kept it", met=True)
    assert "denial" in talk.run("git push")
    talk.world.operator(attesting.attest_as_operator, term, "The freeze is over", met=True)
    assert talk.run("git push") == {}


def test_a_term_permits_nothing_and_what_does_not_bind_is_listed(talk):
    talk.put_under("edit only `/srv/**`, since that is where the bug is")
    assert "the bug" in " ".join(talk.terms[0]["ignored"])
    assert "high-stakes" in talk.run("rm -rf /srv/archive")["denial"]
