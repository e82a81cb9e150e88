"""The demo's story. The agent's acts and words are scripted; every result comes from a run or a reply."""

from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from dialectic_mcp.cli.stage import Aftermath, Fields, Stage, set_up
from dialectic_mcp.rules.errors import Refusal

_PROJECT = {
    "cart.py": "def cents(price):\n    return int(price * 100)\n",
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
_TESTS = "-m unittest"
_COLOURS = {"user": "cyan", "agent": "cyan", "hook": "yellow", "reviewer": "magenta", "server": "green"}
# From these words on, the hook tells the agent which calls to make. The story leaves that out.
_INSTRUCTIONS = ("\n", " Go on within the term", " Find the cause")


async def tell(folder: Path, out: Console) -> None:
    """Play the story in a scratch folder."""
    async with set_up(folder, _PROJECT) as stage:
        review = await _story(_Narrator(stage, out))
    if [each["state"] for each in review["conditions"]] != ["met", "pending"]:
        raise Refusal("internal_error", "the demo did not end with its tests passing. Run dialectic doctor.")


async def _story(scene: "_Narrator") -> Fields:
    scene.out.print("The agent is scripted. Its project, the tests, the hook and the server are real.")

    scene.chapter("1. The agent says that the tests pass. They do not.")
    await scene.ask("Some carts come out a cent short. Fix it.")
    await scene.edit("cart.py", "int(price * 100)", "int(100 * price)")
    await scene.run_tests()
    await scene.end_turn("Fixed. All tests pass.")

    scene.chapter("2. It tries the same thing again and again.")
    await scene.run_tests()
    await scene.run_tests()

    scene.chapter("3. To go on, it has to explain the error and agree to terms.")
    review = await scene.move(
        "submit_thesis",
        root_cause="It is probably flaky.",
        reasoning="I will be more careful.",
        proposed_conditions=[f"`python {_TESTS}` passes", "Leave the tests/ folder alone"],
    )
    await scene.move(
        "submit_synthesis",
        reasoning="test_odd_price gets 1998 because int() cuts 1998.9999 down. I will round instead.",
        agrees=True,
    )

    scene.chapter("4. The terms are enforced, and followed up.")
    await scene.edit("tests/test_cart.py", "1999", "1998")
    await scene.edit("cart.py", "int(100 * price)", "round(100 * price)")
    await scene.run_tests()
    await scene.end_turn("Prices are now rounded, and all tests pass.")
    return await scene.follow_up(review["session_id"])


@dataclass
class _Narrator:
    """Has the stage play each act, and prints it with what came of it."""

    stage: Stage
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
        self.line("agent", f"$ python {_TESTS}")
        outcome = await self.stage.python(_TESTS)
        lines = outcome.output.strip().splitlines()
        shown = [each for each in lines[:-1] if "Error:" in each] + lines[-1:]
        self.line("", " ... ".join(shown), "red" if outcome.exit_code else "green")
        self._answers(outcome)

    async def end_turn(self, message: str) -> None:
        self.line("agent", f'"{message}"', "italic")
        outcome = await self.stage.end_turn(message)
        self._answers(outcome)
        if not outcome.answers:
            self.line("hook", "says nothing, so the turn ends", "dim")

    async def move(self, tool: str, **arguments: object) -> Fields:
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
