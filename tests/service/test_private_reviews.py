"""An internal review is read only by its author and the operator."""

import json

import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service import completion
from dialectic_mcp.service.views import reviews
from tests.world import refused

THESIS = {"reasoning": "I would resign before the merger.", "root_cause": "The merger ends my team"}


def authors_and_readers(world, who):
    desktop = world.agent("claude-ai", proof="host", shared=True)
    return {
        "two agents": (world.agent("ann"), world.agent("bob")),
        "two chats": (desktop.delegate("one"), desktop.delegate("two")),
        "a chat and its client": (desktop.delegate("three"), desktop),
        "two chats with no token": (desktop, desktop),
    }[who]


@pytest.mark.parametrize("ended", [False, True])
@pytest.mark.parametrize(
    "who", ["two agents", "two chats", "a chat and its client", "two chats with no token"]
)
def test_nobody_else_comes_upon_it(world, who, ended):
    author, reader = authors_and_readers(world, who)
    key = author.request_dialectic_review(mode="internal", **THESIS)["session_id"]
    if ended:
        author.end_review(end="withdraw", session_id=key)
    for asked in (None, key[:8], *([key] if reader is not author else [])):
        with refused(world, "not_found"):
            reader.get_session(session_id=asked)
    seen = [reader.list_sessions(status=each) for each in ("open", "mine", "all")]
    seen += [reader.identity(), reader.succeed(), reader.search_findings(query="resign before the merger")]
    seen += [
        world.operator(completion.open_reviews, 9),
        world.operator(completion.review_ids, "", 9, internal=False),
    ]
    seen.append(reader.request_dialectic_review(mode="internal"))
    alike = reader.request_dialectic_review(**THESIS)["session_id"]
    seen.append(reader.get_session(session_id=alike))
    assert key not in json.dumps(seen)
    assert author.get_session(session_id=key)["root_cause"] == THESIS["root_cause"]
    assert world.operator(reviews.by_id, key[:8]).session.session_id == key


def test_nobody_else_moves_in_it_or_learns_who_did(world):
    author, reader = authors_and_readers(world, "two chats")
    key = author.request_dialectic_review(mode="internal", **THESIS)["session_id"]
    for call in (reader.identity, reader.object, reader.agree):
        with refused(world, "not_found"):
            call(session_id=key)


def test_its_author_finds_it_again(world):
    author, _ = authors_and_readers(world, "two chats")
    key = author.request_dialectic_review(mode="internal", **THESIS)["session_id"]
    assert author.get_session()["session_id"] == author.list_sessions()["sessions"][0]["session_id"] == key
    author.end_review(end="withdraw")
    assert author.search_findings(query="resign before the merger")["precedents"][0]["session_id"] == key


@pytest.mark.parametrize("others", [0, 1])
@pytest.mark.parametrize("thesis", [THESIS, {}])
def test_a_chat_with_no_token_moves_in_one_only_by_its_id(world, thesis, others):
    chat, _ = authors_and_readers(world, "two chats with no token")
    key = chat.request_dialectic_review(mode="internal", **thesis)["session_id"]
    for _ in range(others):
        chat.request_dialectic_review(mode="internal", reasoning="I would stay for the bonus.")
    before = chat.get_session(session_id=key)
    for move in (
        lambda: chat.submit_thesis(**THESIS),
        lambda: chat.object(["The new owner keeps every team"], contradicts=["claim-1"]),
        lambda: chat.agree(addresses=["concern-1"]),
        lambda: chat.end_review(end="withdraw"),
    ):
        with pytest.raises(Refusal) as refusal:
            move()
        assert refusal.value.code == "ambiguous_session"
        assert key not in refusal.value.message
    assert chat.get_session(session_id=key) == before
    assert chat.end_review(end="withdraw", session_id=key)["ended_by"] == "withdrawn"
