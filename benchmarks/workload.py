"""What the agents of the benchmark say and do. It is seeded, and varied so that no cache flatters it."""

import json
import random
from collections.abc import Awaitable, Callable
from itertools import accumulate, count, product
from pathlib import Path
from typing import Any, Protocol

from benchmarks.lab import Failed, Fields

COMMON = """test fail error database service build request cache timeout config server query deploy lock table
user file migration retry connection worker queue job index version memory client token schema pool log branch
release package module handler session order payment account network disk thread process import fixture
endpoint header cookie proxy replica backup column row limit batch stream socket certificate secret image
container cluster node volume route parser template locale clock flag metric alert report upload download
search filter cursor transaction rollback commit merge conflict dependency compiler warning crash leak slow
stale missing broken empty duplicate invalid expired default nightly staging production""".split()
_SYLLABLES = [first + second for first, second in product("bdfgklmnprstvz", "aeiou")]
# Made-up names stand for a project's own identifiers. A word's frequency falls with its rank, as in prose.
_RARE = random.Random(0).sample(["".join(each) for each in product(_SYLLABLES[::2], repeat=3)], 20_000)
WORDS = COMMON + _RARE
_WEIGHTS = list(accumulate(1 / (rank + 3) for rank in range(len(WORDS))))
_FILLER = "the of in when after with is on for because".split()

Timer = Callable[[str, Awaitable[Fields]], Awaitable[Fields]]


class Agent(Protocol):
    async def call(self, tool: str, /, **arguments: Any) -> Fields: ...


async def untimed(_: str, move: Awaitable[Fields]) -> Fields:
    return await move


class Workload:
    def __init__(self, seed: object = 0) -> None:
        self.random = random.Random(str(seed))
        self._steps = count()

    def words(self, length: int) -> list[str]:
        return self.random.choices(WORDS, cum_weights=_WEIGHTS, k=length)

    def sentence(self, length: int = 8) -> str:
        """`length` telling words, with filler among them."""
        parts = (
            f"{self.random.choice(_FILLER)} {word}" if at % 2 else word
            for at, word in enumerate(self.words(length))
        )
        return " ".join(parts).capitalize() + "."

    def prose(self, sentences: int) -> str:
        return " ".join(self.sentence() for _ in range(sentences))

    def step(self) -> Fields:
        """Ordinary work: one step in ten fails, and none is stuck."""
        number = next(self._steps)
        failed = number % 10 == 9
        return {
            "summary": self.sentence(6),
            "outcome": "failure" if failed else "success",
            "exit_code": int(failed),
            "kind": self.random.choice(("edit", "test", "run")),
            "action": f"make {' '.join(self.words(2))} STEP={number}",
            "result": self.prose(3),
            "confidence": 0.5 if failed else 0.9,
        }

    def conditions(self) -> list[str]:
        """Four measured conditions and an attested one, with new numbers each time."""
        between, (first, second) = self.random.randint, self.words(2)
        return [
            f"S < 0.{between(70, 99)} within {between(4, 20)} check-ins",
            f"Keep integrity above 0.{between(10, 35)} for the next {between(5, 30)} check-ins",
            f"No more than {between(2, 4)} failures in the next {between(8, 40)} steps",
            f"Get energy to at least 0.{between(40, 70)} within {between(10, 600)} minutes",
            f"Add a regression test for the {first} {second} bug",
        ]

    def finding(self) -> Fields:
        """One in four gives a value to a subject of its own."""
        fields = {"summary": self.sentence(9), "details": self.prose(3), "tags": tuple(self.words(2))}
        if self.random.random() < 0.25:
            subject = f"{' '.join(self.words(2))} {self.random.getrandbits(48):x}"
            return {**fields, "subject": subject, "value": str(self.random.randint(1, 500))}
        return fields

    def short_query(self) -> str:
        """A common word and two of any kind."""
        return " ".join([self.random.choice(COMMON), *self.words(2)])

    def long_query(self) -> str:
        """The commonest words, each of which is in a large share of all findings."""
        return " ".join(f"{self.random.choice(_FILLER)} {word}" for word in self.random.sample(COMMON, 100))

    def hook_event(self, name: str) -> str:
        """What Claude Code sends before or after a shell command."""
        event: Fields = {
            "session_id": "0b9f6c1e-5a52-4c47-9d0e-3f1c2a7b8e64",
            "cwd": "/srv/shop",
            "hook_event_name": name,
            "tool_name": "Bash",
            "tool_input": {"command": "cd {} && pytest -q tests/test_{}.py".format(*self.words(2))},
            "tool_use_id": f"toolu_{self.random.getrandbits(96):x}",
        }
        if name == "PostToolUse":
            event["tool_response"] = {"stdout": self.prose(20), "stderr": "", "interrupted": False}
        return json.dumps(event)

    def other_hosts_event(self, host: str, after: bool, transcript: Path) -> str:
        """The same in another host's words. Codex's exit code goes into its transcript."""
        event = json.loads(self.hook_event("PostToolUse" if after else "PreToolUse"))
        output = event.pop("tool_response", {}).get("stdout")
        if host == "codex":
            item = {"id": event["tool_use_id"], "exit_code": 0, "aggregated_output": output}
            with transcript.open("a") as file:
                print(json.dumps({"payload": {"type": "item_completed", "item": item}}), file=file)
            event |= {"transcript_path": str(transcript), "tool_response": output}
        elif host == "gemini":
            event |= {
                "hook_event_name": "AfterTool" if after else "BeforeTool",
                "tool_name": "run_shell_command",
                "tool_response": {"llmContent": f"Output: {output}\nProcess Group PGID: 7"},
            }
        elif host == "copilot":
            said = f"{output}\n<shellId: 7 completed with exit code 0>"
            event |= {"timestamp": event.pop("tool_use_id"), "tool_result": {"text_result_for_llm": said}}
        else:
            event |= {
                "hook_event_name": "postToolUse" if after else "preToolUse",
                "tool_name": "Shell",
                "tool_output": json.dumps({"exitCode": 0, "stdout": output}),
            }
        return json.dumps(event)

    def long_test_run(self) -> str:
        """What Claude Code sends after a verbose test run of 30 KB, in which one new test failed."""
        event, lines = json.loads(self.hook_event("PostToolUse")), ["=== test session starts ==="]
        while sum(map(len, lines)) < 29_400:
            lines.append("tests/test_{}.py::test_{}_{} PASSED [ 50%]".format(*self.words(3)))
        file, name, value = (f"{word}_{self.random.getrandbits(16)}" for word in self.words(3))
        lines += [
            f"E   KeyError: '{value}'",
            f"FAILED tests/test_{file}.py::test_{name} - KeyError: '{value}'",
            f"=== 1 failed, {len(lines) - 1} passed in 4.21s ===",
        ]
        # A subagent of its own, since one agent that failed so often would be given advice.
        event["agent_id"] = f"{self.random.getrandbits(64):x}"
        event["tool_input"]["command"] += " 2>&1 | tail -1000"
        event["tool_response"]["stdout"] = "\n".join(lines)
        return json.dumps(event)

    async def thesis(self, author: Agent, timer: Timer = untimed) -> str:
        """Get stuck, be paused, and open a review with the suggested terms. Returns its id."""
        stuck = {**self.step(), "outcome": "failure", "exit_code": 1}
        for _ in range(5):
            if (reply := await author.call("check_in", **stuck))["verdict"] == "pause":
                break
        else:
            raise Failed("five identical failures did not pause the author")
        move = author.call(
            "submit_thesis",
            reasoning=self.prose(3),
            root_cause=self.sentence(),
            proposed_conditions=reply["suggested_conditions"],
        )
        return str((await timer("thesis", move))["session_id"])

    def antithesis(self, reviewer: Agent, session_id: str) -> Awaitable[Fields]:
        concerns = [self.sentence(), self.sentence()]
        return reviewer.call(
            "submit_antithesis", session_id=session_id, reasoning=self.prose(2), concerns=concerns
        )

    async def agree(self, author: Agent, reviewer: Agent, session_id: str, timer: Timer = untimed) -> None:
        """Both sides accept the terms, and the author works until it has kept them."""
        for name, side in (("synthesis", author), ("synthesis that resumes", reviewer)):
            move = side.call("submit_synthesis", session_id=session_id, reasoning=self.prose(2), agrees=True)
            reply = await timer(name, move)
        if reply.get("outcome") != "resume":
            raise Failed("an agreed review did not resume")
        for _ in range(50):
            step = {**self.step(), "outcome": "success", "exit_code": 0, "confidence": 0.9}
            if (await author.call("check_in", **step))["status"] == "active":
                return
        raise Failed("good work did not keep the agreed terms")

    async def review(self, author: Agent, reviewer: Agent, timer: Timer = untimed) -> None:
        """A whole review of a pause. The reviewer must have called some tool in the last minutes."""
        session_id = await self.thesis(author, timer)
        await timer("antithesis", self.antithesis(reviewer, session_id))
        await self.agree(author, reviewer, session_id, timer)
