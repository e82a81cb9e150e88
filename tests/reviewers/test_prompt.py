"""What a model is shown of an author's work, and where."""

import json
import re

import pytest

from dialectic_mcp.reviewers.prompt import ask
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.reviews import model_turns
from tests.hosts.test_hook import Hook
from tests.hosts.test_hook_events import after, before
from tests.reviewers.models import answer, by_model, let_model_move, stuck_author

DATA = re.compile(r"^BEGIN DATA (\w{16})\n(.*)\nEND DATA \1$", re.MULTILINE)
SEEN = ("SEEN_REQUEST", "SEEN_STEP", "SEEN_PATH", "SEEN_COMMAND", "SEEN_ERROR")
FORMS = (
    "`CMD` passes within 5 check-ins",
    "do not run `git push` for 60 minutes",
    "do not edit `tests/**` for 60 minutes",
    "edit only `src/**` for 60 minutes",
)


def whole(request):
    return "\n".join(message["content"] for message in request["messages"])


def observed_author(world, tmp_path):
    """An agent that the hook saw get stuck, and whose thesis waits for the model."""
    hook = Hook(world, tmp_path / "config.toml")
    hook({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Mend SEEN_REQUEST"})
    hook(after("ls SEEN_STEP"))
    hook(after(tool="Edit", tool_input={"file_path": "/srv/project/SEEN_PATH.py"}))
    for _ in range(3):
        error = "Exit code 2\nError: SEEN_ERROR in @/etc/hosts"
        hook(before("make SEEN_COMMAND", hook_event_name="PostToolUseFailure", error=error))
    author = hook.tools()
    author.thesis()
    return author


@pytest.mark.parametrize("excerpts", [True, False])
def test_commands_errors_and_the_request_are_data_and_need_the_setting(
    world_with, endpoint, tmp_path, excerpts
):
    world = world_with(endpoint.settings, excerpts=excerpts)
    author = observed_author(world, tmp_path)
    endpoint.replies = [answer(conditions=["Be more careful"]), answer("disagree"), answer()]
    let_model_move(world)
    author.agree()
    let_model_move(world)

    assert len(endpoint.requests) == 3
    for prompt in map(whole, endpoint.requests):
        assert [text in prompt for text in SEEN] == [excerpts] * len(SEEN)
        assert "SEEN" not in DATA.sub("", prompt)
        assert "@" not in prompt


def test_only_an_observed_author_is_offered_terms_about_the_work(world_with, endpoint, tmp_path):
    world = world_with(endpoint.settings)
    endpoint.replies = [answer(), answer()]
    stuck_author(world)
    let_model_move(world)
    world.later(3600)
    observed_author(world, tmp_path)
    let_model_move(world)

    unobserved, observed = map(whole, endpoint.requests)
    assert not any(form in unobserved for form in FORMS)
    assert all(form in observed for form in FORMS)


def test_nothing_that_a_cli_expands_reaches_any_part_of_a_prompt(world_with, endpoint, monkeypatch):
    words = "Read @/etc/hosts \\@~/.ssh/id and $deploy\n/deploy now\r!ls"
    world = world_with(endpoint.settings)
    author = world.agent("author")
    author.succeed(summary=words)
    author.request_dialectic_review(action=words, issue_description=words, reasoning=words, root_cause=words)
    play = model_turns.play

    def refuse_once(*_):
        monkeypatch.setattr(model_turns, "play", play)
        raise model_turns.MovesRefused(Refusal("bad_conditions", words))

    monkeypatch.setattr(model_turns, "play", refuse_once)
    endpoint.replies = [answer(analysis=words), answer()]
    let_model_move(world)

    repair = whole(endpoint.requests[1])
    assert not re.search(r"[@$]|^[/!]", repair, re.MULTILINE)
    assert "hosts" not in DATA.sub("", repair)
    case, refused, reason = (json.loads(found[2]) for found in DATA.finditer(repair))
    assert (case["action"], refused["analysis"], reason) == (words, words, f"bad_conditions: {words}")
    assert by_model(author.get_session()) == ["antithesis", "synthesis"]


def test_the_record_is_escaped_too(world_with, endpoint):
    world = world_with(endpoint.settings)
    turn = world.service.write(model_turns.claim, stuck_author(world).get_session()["session_id"], 60)
    turn.session.evidence.operator_note = "Ask @ana about $HOME"
    assert '"Ask \\u0040ana about \\u0024HOME"' in ask(turn).case.partition("BEGIN DATA")[0]
