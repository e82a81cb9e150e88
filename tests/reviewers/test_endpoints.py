"""Endpoints that are compatible only in part."""

import json

import pytest

from tests.reviewers.models import answer, by_model, completion, entries, let_model_move, stuck_author

GOOD = json.dumps(answer())
THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": json.dumps(answer("block"))}]}


@pytest.fixture
def session_after(world_with, endpoint):
    def run(*replies):
        world = world_with(endpoint.settings)
        author = stuck_author(world)
        endpoint.replies = list(replies)
        let_model_move(world)
        return author.get_session()

    return run


def formats(endpoint):
    return [request.get("response_format", {}).get("type") for request in endpoint.requests]


@pytest.mark.parametrize(
    "refusal", [(400, "Invalid input"), (422, "{}"), (500, "response_format is not supported")]
)
@pytest.mark.parametrize("asked", [["json_schema", "json_object"], ["json_schema", "json_object", None]])
def test_a_refused_format_gives_way_to_the_next(session_after, endpoint, refusal, asked):
    session = session_after(*[refusal] * (len(asked) - 1), answer())
    assert by_model(session) == ["antithesis", "synthesis"]
    assert formats(endpoint) == asked


def test_content_may_be_a_list_of_parts(session_after):
    parts = [THINKING, {"type": "text", "text": GOOD[:20]}, {"type": "text", "text": GOOD[20:]}]
    (synthesis,) = entries(session_after(completion(parts)), "synthesis")
    assert synthesis["agrees"]


@pytest.mark.parametrize(
    ("kind", "replies"),
    [
        ("bad_request", [(400, "No")] * 3),
        ("rate_limited", [(400, "No"), (429, "json_object")]),
        ("unparsable", [(400, "No"), (400, "No"), completion("I agree.")]),
        ("unparsable", [completion([])]),
        ("unparsable", [completion([{"type": "reasoning", "text": GOOD}])]),
        ("refusal", [completion([{"type": "text", "text": GOOD}, {"type": "refusal", "refusal": "No"}])]),
    ],
)
def test_neither_makes_an_answer_of_a_failure(session_after, endpoint, kind, replies):
    session = session_after(*replies, answer())
    (failure,) = entries(session, "reviewer_failed")
    assert failure["note"].startswith(kind)
    assert (by_model(session), len(endpoint.requests)) == ([], len(replies))
