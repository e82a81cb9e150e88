"""Arguments as models really send them."""

import json

import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.server import lenient
from dialectic_mcp.server.tools import TOOLS, listed


def read(tool, **sent):
    return TOOLS[tool].takes.read(sent)


@pytest.mark.parametrize(
    ("tool", "messy", "clean"),
    [
        ("check_conditions", {"conditions": '["a", "b"]'}, {"conditions": ["a", "b"]}),
        ("check_conditions", {"conditions": "S < 1, E > 0.5"}, {"conditions": ["S < 1, E > 0.5"]}),
        ("check_conditions", {"conditions": "[x] S < 1"}, {"conditions": ["[x] S < 1"]}),
        ("check_conditions", {"conditions": ["a", None, " "]}, {"conditions": ["a"]}),
        (
            "list_sessions",
            {"status": " Needs_Reviewer", "limit": "5"},
            {"status": "needs_reviewer", "limit": 5},
        ),
        ("list_sessions", {"status": None, "limit": None, "cursor": "null", "agent_token": ""}, {}),
        (
            "check_in",
            {"summary": "x", "outcome": "SUCCESS", "exit_code": "0", "confidence": "0.4", "request_id": 7},
            {"summary": "x", "outcome": "success", "exit_code": 0, "confidence": 0.4, "request_id": "7"},
        ),
        ("check_in", {"summary": "x", "result": {"rows": 0}}, {"summary": "x", "result": '{"rows": 0}'}),
        ("submit_synthesis", {"reasoning": "x", "agrees": "True"}, {"reasoning": "x", "agrees": True}),
        ("submit_synthesis", {"reasoning": "x", "agrees": "false"}, {"reasoning": "x", "agrees": False}),
        (
            "submit_antithesis",
            {
                "reasoning": "x",
                "contradicts": 2,
                "observed_metrics": '{"Entropy": "1.2", "e": 0.4, "V": null}',
            },
            {"reasoning": "x", "contradicts": ["2"], "observed_metrics": {"E": 0.4, "S": 1.2}},
        ),
    ],
)
def test_messy_arguments_mean_the_same(tool, messy, clean):
    assert read(tool, **messy) == TOOLS[tool].takes.model_validate(clean)


@pytest.mark.parametrize(
    ("tool", "sent", "code", "named"),
    [
        ("check_in", {"summary": "x", "exitcode": 1}, "invalid_argument", "Did you mean exit_code"),
        ("submit_thesis", {"conditions": None}, "invalid_argument", "Did you mean proposed_conditions"),
        ("check_in", {}, "invalid_argument", "summary is required"),
        ("check_in", {"summary": " "}, "invalid_argument", "summary"),
        ("check_in", {"summary": "x", "confidence": "NaN"}, "invalid_argument", "confidence"),
        ("check_in", {"summary": "x", "confidence": 1.5}, "invalid_argument", "confidence"),
        ("check_in", {"summary": "x", "exit_code": True}, "invalid_argument", "exit_code"),
        ("check_in", {"summary": "x", "outcome": "great"}, "invalid_argument", "'success'"),
        ("check_in", {"summary": "\ud800"}, "invalid_argument", "summary"),
        ("get_session", {"wait_seconds": float("inf")}, "invalid_argument", "wait_seconds"),
        ("submit_synthesis", {"reasoning": "x", "agrees": None}, "invalid_argument", "agrees"),
        (
            "submit_antithesis",
            {"reasoning": "x", "observed_metrics": '{"S": NaN}'},
            "invalid_argument",
            "metrics.S",
        ),
        (
            "submit_antithesis",
            {"reasoning": "x", "observed_metrics": {"mood": 1}},
            "invalid_argument",
            "mood",
        ),
        ("check_in", {"summary": "x" * 20_001}, "too_large", "summary has more than 20,000"),
        ("check_in", {"summary": "x", "result": "x" * 2_000_000}, "too_large", "result"),
        ("check_conditions", {"conditions": ["x"] * 21}, "too_large", "conditions has more than 20"),
        ("check_conditions", {"conditions": ["x", "x" * 2001]}, "too_large", "conditions.2"),
    ],
)
def test_bad_arguments_are_refused_by_name(tool, sent, code, named):
    with pytest.raises(Refusal, match=named) as caught:
        read(tool, **sent)
    assert caught.value.code == code
    assert len(caught.value.message) < 400


def test_the_tool_list_is_flat_and_fits_its_budget():
    tools = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed()]
    whole = json.dumps(tools)
    assert len(tools) == 14
    assert len(whole) < 42_000
    assert len(json.dumps([{**tool, "outputSchema": None} for tool in tools])) < 10_000
    assert "$ref" not in whole
    assert "anyOf" not in whole
    assert all("agent_token" in tool["inputSchema"]["properties"] for tool in tools)


def test_a_list_far_past_its_limit_is_refused_without_being_masked(monkeypatch):
    masked = []
    monkeypatch.setattr(lenient, "mask", lambda text: masked.append(text) or text)
    with pytest.raises(Refusal) as caught:
        read("submit_antithesis", reasoning="x", concerns=["It may leak"] * 5000)
    assert caught.value.code == "too_large"
    assert len(masked) < 300
