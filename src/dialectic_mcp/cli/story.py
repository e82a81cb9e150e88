"""The demo's story. The calls are scripted; everything printed after them comes from the replies."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from dialectic_mcp import launcher
from dialectic_mcp.errors import Refusal

Fields = dict[str, Any]
_COLOURS = {"pause": "red", "refused": "red", "guide": "yellow", "resume": "green", "kept": "green"}
_SAID = ("summary", "reasoning", "root_cause", "concerns", "proposed_conditions")


@dataclass
class Actor:
    name: str
    client: Client
    out: Console

    async def call(self, tool: str, **arguments: Any) -> Fields:
        """Make a call, and print what was said and what came back."""
        self.out.print(Text.assemble("  ", (self.name, "bold cyan"), f" calls {tool}"))
        for name in _SAID:
            said = arguments.get(name, [])
            for words in [said] if isinstance(said, str) else said:
                self._line(Text(f'{name}: "{words}"', "italic"))
        result = await self.client.call_tool(tool, arguments)
        fields: Fields = result.structured_content or {}
        errors = [("refused", each.text) for each in result.content if isinstance(each, TextContent)]
        for label, text in errors if result.is_error else _highlights(tool, fields):
            self._line(Text.assemble((f"-> {label}", f"bold {_COLOURS.get(label, '')}"), f": {text}"))
        return fields

    def _line(self, text: Text) -> None:
        self.out.print(Padding(text, (0, 0, 0, 6), expand=False))


def _highlights(tool: str, reply: Fields) -> Iterator[tuple[str, str]]:
    if tool == "identity":
        yield reply["status"], f"{reply['agent']}, identity {reply['proof']}"
    elif tool == "check_in":
        yield reply["verdict"], reply["reason"]
        yield reply["status"], ", ".join(f"{name} {value}" for name, value in reply["metrics"].items())
    else:
        state = f"ended by {reply['ended_by']}" if "outcome" in reply else f"next move: {reply['whose_move']}"
        yield reply.get("outcome", f"phase {reply['phase']}"), state
    if tool == "submit_antithesis":
        claims = {claim["id"]: claim["text"] for claim in reply["claims"]}
        yield from ((each["id"], f'contradicts "{claims[each["claim"]]}"') for each in reply["concerns"])
    elif "differences" in reply:
        yield from ((f"counter-offer {each['change']}", each["condition"]) for each in reply["differences"])
    else:
        for each in reply.get("conditions", ()):
            yield each.get("state", "read as"), each.get("progress") or "; ".join(each["readings"])
    if tool == "get_session":
        yield (
            reply["follow_up"],
            f"the author's record is now {reply['evidence']['record']['kept']} terms kept",
        )


@asynccontextmanager
async def _actor(name: str, folder: Path, out: Console) -> AsyncIterator[Actor]:
    program, *start = launcher.command()
    flags = ["--agent", name, "--db", str(folder / "demo.db"), "--config", str(folder / "config.toml")]
    async with Client(StdioServerParameters(command=program, args=[*start, "serve", *flags])) as client:
        yield Actor(name, client, out)


async def tell(folder: Path, out: Console) -> None:
    # An empty file, so that the user's own settings do not change the story.
    (folder / "config.toml").touch()
    async with _actor("builder", folder, out) as builder, _actor("reviewer", folder, out) as reviewer:
        last = await _story(builder, reviewer, out)
    if last.get("follow_up") != "kept":
        raise Refusal("internal_error", "the demo did not end with its terms kept. Run dialectic doctor.")


async def _story(builder: Actor, reviewer: Actor, out: Console) -> Fields:
    def chapter(title: str) -> None:
        out.print(f"\n{title}", style="bold")

    chapter("1. Two agents connect, each through its own server process")
    await builder.call("identity")
    await reviewer.call("identity")

    chapter("2. The builder gets stuck")
    for _ in range(3):
        await builder.call(
            "check_in", summary="Run the migration", outcome="failure", exit_code=1, result="lock timeout"
        )

    chapter("3. It states a thesis, first with a promise that nobody could check")
    thesis = {
        "reasoning": "I reran the migration without reading the error. Closing my session frees the lock.",
        "root_cause": "My own psql session holds a lock on the orders table",
    }
    await builder.call("submit_thesis", **thesis, proposed_conditions=["I will be more careful"])
    await builder.call(
        "submit_thesis", **thesis, proposed_conditions=["Entropy below 0.8 within 5 check-ins"]
    )

    chapter("4. The reviewer objects, and asks for more")
    await reviewer.call(
        "submit_antithesis",
        reasoning="The record fits a held lock.",
        concerns=["Closing the session frees the lock, but does not show that the migration works"],
    )
    offer = await reviewer.call(
        "submit_synthesis",
        reasoning="Lower entropy is good, and I also want to see the tests pass.",
        agrees=True,
        proposed_conditions=["Get entropy under 0.8 within five check-ins", "Tests pass within 4 check-ins"],
    )

    chapter("5. The builder accepts the very same terms")
    await builder.call(
        "submit_synthesis",
        reasoning="That is fair: the tests cover the new column.",
        agrees=True,
        terms_id=offer.get("terms_id"),
    )

    chapter("6. The server follows the terms up")
    for summary, kind in (
        ("Close the session", "run"),
        ("Run the migration", "run"),
        ("Run the tests", "test"),
    ):
        await builder.call("check_in", summary=summary, outcome="success", exit_code=0, kind=kind)
    return await builder.call("get_session", session_id=offer.get("session_id"))
