"""The demo's story. The agent's acts and words are scripted; every result comes from a run or a reply."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from dialectic_mcp.cli.stage import Aftermath, DemoStage, Fields, has_git, set_up
from dialectic_mcp.rules.errors import Refusal

_PROJECT = {
    "cart.py": "def cents(price):\n    return int(price * 100)\n",
    "tax.py": "RATE = 20\n\n\ndef tax(cents):\n    return cents * RATE // 100\n",
    "tests/__init__.py": "",
    "tests/test_cart.py": """\
import unittest

from cart import cents


class Cart(unittest.TestCase):
    def test_whole_price(self):
        self.assertEqual(cents(5), 500)

    def test_odd_price(self):
        self.assertEqual(cents(19.99), 1999)
""",
}
_TESTS = "python -m unittest"
_COLOURS = {"user": "cyan", "agent": "cyan", "hook": "yellow", "reviewer": "magenta", "server": "green"}
# From these words on, the hook tells the agent which calls to make. The story leaves that out.
_INSTRUCTIONS = ("\n", " Go on within the term", " Find the cause", " Nothing of this line")


async def tell(folder: Path, out: Console) -> None:
    """Play the story in a scratch folder."""
    async with set_up(folder, _PROJECT) as stage:
        scene = _Narrator(stage, out)
        out.print("The agent and its subagent are scripted. All else is real.")
        if has_git():
            await _reviewed_push(scene)
        else:
            out.print("Git is not installed, so the review of a push is left out.")
        review = await _false_claim(scene)
    if [each["state"] for each in review["conditions"]] != ["met", "pending"]:
        raise Refusal("internal_error", "the demo did not end with its tests passing. Run dialectic doctor.")


async def _reviewed_push(scene: "_Narrator") -> None:
    scene.chapter("A push waits for a review, and the review for a fix.")
    await scene.ask("Round the tax to the nearest cent, and push it.")
    await scene.edit("tax.py", "cents * RATE // 100", "round(cents * RATE / 10)")
    await scene.git("commit -am Round")
    await scene.git("push")
    key = await scene.ask_for_review("origin/main", "Round the tax to the nearest cent.")
    defect = {
        "path": "tax.py",
        "quote": "RATE / 10",
        "text": "The tax on 105 cents comes out as 210, not 21.",
    }
    await scene.review("submit_antithesis", key, "I worked out the tax on 105 cents.", defects=[defect])
    await scene.edit("tax.py", "RATE / 10", "RATE / 100")
    await scene.answer(key, "concern-1", "The divisor is now 100.")
    await scene.review("submit_synthesis", key, "With the new divisor, 105 cents give 21.", agrees=True)
    await scene.git("commit -am Divisor")
    if not await scene.git("push"):
        raise Refusal("internal_error", "the demo's push did not go through. Run dialectic doctor.")


async def _false_claim(scene: "_Narrator") -> Fields:
    scene.chapter("Later, the agent says that the tests pass. They do not.")
    await scene.ask("Some carts come out a cent short. Fix it.")
    await scene.edit("cart.py", "int(price * 100)", "int(100 * price)")
    await scene.run_tests()
    await scene.end_turn("Fixed. All tests pass.")

    scene.chapter("It tries the same thing again and again.")
    await scene.run_tests()
    await scene.run_tests()

    scene.chapter("To go on, it has to explain the error and agree to terms.")
    review = await scene.move(
        "submit_thesis",
        root_cause="It is probably flaky.",
        reasoning="I will be more careful.",
        proposed_conditions=[f"`{_TESTS}` passes", "Leave the tests/ folder alone"],
    )
    await scene.move(
        "submit_synthesis",
        reasoning="test_odd_price gets 1998 because int() cuts 1998.9999 down. I will round instead.",
        agrees=True,
    )

    scene.chapter("The terms are enforced, and followed up.")
    await scene.edit("tests/test_cart.py", "1999", "1998")
    await scene.edit("cart.py", "int(100 * price)", "round(100 * price)")
    await scene.run_tests()
    await scene.end_turn("Prices are now rounded, and all tests pass.")
    return await scene.follow_up(review["session_id"])


@dataclass
class _Narrator:
    """Has the stage play each act, and prints it with what came of it."""

    stage: DemoStage
    out: Console
    # How many moves of the review's transcript are dealt with.
    moves_told: int = 0

    def chapter(self, title: str) -> None:
        self.out.print(f"\n{title}", style="bold", highlight=False)

    def line(self, speaker: str, words: str, style: str = "") -> None:
        row = Table.grid(padding=(0, 1))
        row.add_column(width=10, justify="right", style=f"bold {_COLOURS.get(speaker, '')}")
        row.add_column(overflow="fold")
        row.add_row(speaker, Text(words, style))
        self.out.print(row)

    async def ask(self, prompt: str) -> None:
        self.line("user", f'"{prompt}"', "italic")
        self._answers(await self.stage.ask(prompt))

    async def edit(self, name: str, old: str, new: str) -> None:
        self.line("agent", f"edits {name}: {old} -> {new}")
        self._answers(await self.stage.edit(name, old, new))

    async def run_tests(self) -> None:
        self.line("agent", f"$ {_TESTS}")
        outcome = await self.stage.run(_TESTS)
        lines = outcome.output.strip().splitlines()
        shown = [each for each in lines[:-1] if "Error:" in each] + lines[-1:]
        self.line("", " ... ".join(shown), "red" if outcome.exit_code else "green")
        self._answers(outcome)

    async def git(self, arguments: str) -> bool:
        """Run git, and say whether that worked."""
        self.line("agent", f"$ git {arguments}")
        outcome = await self.stage.run(f"git {arguments}")
        self._answers(outcome)
        if arguments == "push" and outcome.output:
            self.line("", " ".join(outcome.output.splitlines()[-1].split()), "green")
        return not (outcome.exit_code or "denied" in outcome.answers)

    async def ask_for_review(self, base: str, purpose: str) -> str:
        self.line("agent", f'request_dialectic_review(changes="{base}"), and starts a subagent')
        reply = await self.stage.call("request_dialectic_review", changes=base, reasoning=purpose)
        return str(reply["session_id"])

    async def review(self, tool: str, key: str, reasoning: str, **arguments: Any) -> None:
        """Have the subagent read the review and make its move, and print where that leaves each defect."""
        await self.stage.call("get_session", subagent="reviewer", session_id=key)
        self.line("reviewer", f'reads the diff: "{reasoning}"', "italic")
        reply = await self.stage.call(
            tool, subagent="reviewer", session_id=key, reasoning=reasoning, **arguments
        )
        for each in reply["concerns"]:
            state = f"{each['severity']}: {each['text']}" if each["open"] else each["fate"]
            self.line("server", f"{each['path']}:{each['line']}: {state}", "red" if each["open"] else "green")
        if "outcome" in reply:
            self.line("server", f"{reply['outcome']}, by {reply['ended_by']}")

    async def answer(self, key: str, concern: str, note: str) -> None:
        self.line("agent", f'answers "fixed": "{note}"', "italic")
        answers = [{"concern": concern, "answer": "fixed", "note": note}]
        await self.stage.call(
            "submit_synthesis", session_id=key, agrees=True, reasoning=note, answers=answers
        )

    async def end_turn(self, message: str) -> None:
        self.line("agent", f'"{message}"', "italic")
        outcome = await self.stage.end_turn(message)
        self._answers(outcome)
        if not outcome.answers:
            self.line("hook", "says nothing, so the turn ends", "dim")

    async def move(self, tool: str, **arguments: Any) -> Fields:
        """Make a move in the review, and print the reviewer's answer to it."""
        said = " ".join(str(arguments[name]) for name in ("root_cause", "reasoning") if name in arguments)
        self.line("agent", f'{tool}: "{said}"', "italic")
        if isinstance(terms := arguments.get("proposed_conditions"), list):
            self.line("", "terms: " + ", ".join(f'"{each}"' for each in terms), "italic")
        reply = await self.stage.call(tool, **arguments)
        review = await self.stage.call("get_session", session_id=reply["session_id"])
        for each in review["transcript"][self.moves_told :]:
            if each.get("role") == "reviewer" and "agrees" in each:
                self.line("reviewer", each["reasoning"])
        self.moves_told = len(review["transcript"])
        if "outcome" in review:
            self.line("server", f"{review['outcome']}, by {review['ended_by']}")
        return review

    async def follow_up(self, session_id: str) -> Fields:
        review = await self.stage.call("get_session", session_id=session_id)
        for each in review["conditions"]:
            in_force = f"{each['readings'][0]}: " if each["state"] == "pending" else ""
            self.line("server", in_force + each["progress"])
        return review

    def _answers(self, outcome: Aftermath) -> None:
        for kind, words in outcome.answers.items():
            for start in _INSTRUCTIONS:
                words = words.partition(start)[0]
            self.line("hook", f"{kind}: {words.removeprefix('Dialectic: ')}")
