"""An approval covers the loss that its approver was shown, in a real repository."""

import json
from pathlib import Path

import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.gate import loss
from dialectic_mcp.service.operator import acting
from dialectic_mcp.service.reviews import losses, sessions, weighing
from dialectic_mcp.service.views import cases
from tests.gate.hooked import Hooked, agrees_with

CLEAN = "git clean -fd"


@pytest.fixture
def coder(agent, repo):
    """An agent in a repository with one untracked file."""
    coder = agent.other(folder=repo)
    save(coder, "first.txt")
    return coder


def save(coder, name, text="The user's work"):
    Path(coder.folder, name).write_text(text)


def names(lost):
    return sorted(line.removesuffix(" (untracked)") for line in lost)


def shown(coder, key):
    return names(json.loads(coder.operator("show", key, "--json"))["evidence"]["lost"])


def approve(coder, key):
    coder.operator("decide", key, "resume", "-r", "Yes")


@pytest.mark.parametrize("changed", ["first.txt", "second.txt"])
def test_a_greater_loss_is_held_again_and_named_and_the_same_passes(coder, changed):
    coder.is_approved(CLEAN)
    save(coder, changed, "More of it")
    assert coder.tries(CLEAN) == "deny"
    assert f'["{changed} (untracked)"]' in coder.said
    Path(coder.folder, changed).unlink()
    save(coder, "first.txt")
    assert [coder.tries(CLEAN) for _ in range(2)] == ["pass", "deny"]


def test_a_smaller_loss_passes(coder):
    save(coder, "second.txt")
    coder.is_approved(CLEAN)
    Path(coder.folder, "first.txt").unlink()
    assert coder.tries(CLEAN) == "pass"


def test_asking_before_any_denial_shows_the_reason_and_the_loss(coder):
    reply = coder.asks(CLEAN)
    assert names(reply["lost"]) == ["first.txt"]
    assert coder.tries(CLEAN) == "deny"
    assert reply["why_held"] in coder.said
    coder.pastes(reply["operator_command"])
    assert coder.tries(CLEAN) == "pass"


def test_a_loss_that_was_never_weighed_is_said_to_be_unknown_and_is_not_approved(coder):
    unobserved = coder.world.agent(coder.name, proof="host")
    reply = unobserved.request_dialectic_review(action=CLEAN)
    assert reply["lost"] == [losses.NOT_KNOWN]
    assert reply["why_held"] != losses.NOT_HELD
    assert coder.tries(CLEAN) == "deny"
    approve(coder, reply["session_id"])
    assert coder.tries(CLEAN) == "deny"


@pytest.mark.parametrize("command", ["show", "inbox"])
def test_the_operator_is_shown_the_loss_as_of_now_and_approves_that(coder, command):
    coder.tries(CLEAN)
    key = coder.asks(CLEAN)["session_id"]
    save(coder, "second.txt")
    assert "second.txt" in coder.operator(*(["show", key] if command == "show" else ["inbox"]))
    approve(coder, key)
    assert coder.tries(CLEAN) == "pass"
    coder.operator("verify")


def test_what_the_agent_brings_to_light_after_the_operator_has_looked_is_not_approved(coder):
    key = coder.asks(CLEAN)["session_id"]
    assert shown(coder, key) == ["first.txt"]
    save(coder, "second.txt")
    coder.tries(CLEAN)
    reply = coder.tools.request_dialectic_review(action=CLEAN)
    assert names(reply["lost"]) == ["first.txt", "second.txt"]
    coder.pastes(reply["operator_command"])
    assert shown(coder, key) == ["first.txt"]
    assert coder.tries(CLEAN) == "deny"


@pytest.mark.parametrize(("reads_before_agreeing", "answer"), [(True, "pass"), (False, "deny")])
def test_a_peer_approves_what_it_had_read_when_it_agreed(coder, reads_before_agreeing, answer):
    peer = coder.world.agent("peer")
    key = coder.asks(CLEAN)["session_id"]
    peer.object(session_id=key)
    save(coder, "second.txt")
    if reads_before_agreeing:
        peer.get_session()
    peer.submit_synthesis(agrees=True, reasoning="I opened first.txt, and it holds only a scratch note")
    assert names(peer.get_session()["evidence"]["lost"]) == ["first.txt", "second.txt"]
    assert coder.tools.agree(session_id=key)["outcome"] == "resume"
    assert coder.tries(CLEAN) == answer


def test_a_wait_that_runs_out_shows_a_peer_no_loss(coder):
    peer = coder.world.agent("peer")
    key = coder.asks(CLEAN)["session_id"]
    peer.object(session_id=key)
    peer.submit_synthesis(agrees=True, reasoning="I opened first.txt, and it holds only a scratch note")
    save(coder, "second.txt")
    coder.tools.get_session()
    waited = sessions.glance(coder.world.service, peer.caller, key, waiting=True)
    assert not waited.ready
    moves = [each["move"] for each in coder.tools.get_session()["transcript"]]
    assert of_reviews.LossChanged.name in moves
    assert of_reviews.LossShown.name not in moves


def test_a_screen_that_showed_another_content_approves_nothing(coder):
    key = coder.asks(CLEAN)["session_id"]

    def on_screen():
        weighing.look_again(coder.world.service)
        basis = coder.world.operator(lambda work: cases.basis_of_review(work, work.review(key)))
        return acting.Submission(key, basis, "Yes")

    stale = on_screen()
    save(coder, "first.txt", "More of it")
    fresh = on_screen()
    with pytest.raises(Refusal) as refused:
        coder.world.operator(acting.decide, stale, "resume")
    assert refused.value.code == "stale_terms"
    coder.world.operator(acting.decide, fresh, "resume")
    assert coder.tries(CLEAN) == "pass"


def test_the_hosts_prompt_shows_the_loss_as_of_now_and_the_record_keeps_it(coder):
    coder.attended = True
    key = coder.asks(CLEAN)["session_id"]
    save(coder, "second.txt")
    assert coder.tries(CLEAN) == "ask"
    assert "second.txt" in coder.said
    coder.finishes()
    assert shown(coder, key) == ["first.txt", "second.txt"]


def test_the_whole_list_can_be_read_and_its_last_file_counts(coder, monkeypatch):
    monkeypatch.setattr(loss, "MOST_LISTED", 20)
    for number in range(25):
        save(coder, f"note-{number:02}.txt")
    key = coder.asks(CLEAN)["session_id"]
    assert coder.operator("inbox").count("(untracked)") == 10
    approve(coder, key)
    assert len(shown(coder, key)) == 21
    monkeypatch.chdir(coder.folder)
    assert len(json.loads(coder.operator("gate", CLEAN, "--all", "--json"))["lost"]) == 26
    save(coder, "note-24.txt", "More of it")
    assert coder.tries(CLEAN) == "deny"


def test_a_command_that_only_the_users_list_holds_has_its_loss_too(coder):
    coder.config.write_text('[gate]\nhigh_stakes = ["rm *"]\n')
    key = coder.is_approved("rm first.txt")
    assert shown(coder, key) == ["first.txt"]
    save(coder, "first.txt", "More of it")
    assert coder.tries("rm first.txt") == "deny"


def test_without_excerpts_no_name_is_stored_and_the_approval_is_bound_all_the_same(make_world, config, repo):
    coder = Hooked(make_world(record={"excerpts": False}), config, folder=repo)
    peer = coder.world.agent("peer")
    save(coder, "first.txt")
    coder.tries(CLEAN)
    assert agrees_with(coder, peer, coder.asks(CLEAN)["session_id"])["outcome"] == "resume"
    assert "first.txt" not in str(coder.world.dump())
    save(coder, "second.txt")
    assert coder.tries(CLEAN) == "deny"
    Path(coder.folder, "second.txt").unlink()
    assert coder.tries(CLEAN) == "pass"
