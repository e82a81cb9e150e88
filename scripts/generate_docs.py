"""Write the reference pages and the protocol's diagram from the code: `make docs`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from typer.main import get_command

from dialectic_mcp import settings
from dialectic_mcp.cli.app import app
from dialectic_mcp.rules.review.table import SHOWN, TABLE, Act, Stage
from dialectic_mcp.server import prompts, resources, tools

DOCS = Path(__file__).parent.parent / "docs"
BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
INNER = (Stage.INNER_THESIS, Stage.CRITIC_DUE, Stage.ANSWER_DUE)
# Possible nearly everywhere, so the table has them and the drawing does not.
UNDRAWN = (
    Act.BLOCK,
    Act.ESCALATE,
    Act.WITHDRAW,
    Act.DECIDE,
    Act.ASSIGN,
    Act.STRAND,
    Act.REOPEN,
)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def diagram(stages: Sequence[Stage]) -> str:
    edges = defaultdict(list)
    for stage in stages:
        for (role, event), target in TABLE[stage].items():
            late_seat = event is Act.ANTITHESIS and SHOWN[stage][0] == "synthesis"
            shown = event not in UNDRAWN or (stage is Stage.SEAT_OPEN and role == "server")
            if shown and not late_seat and target is not stage:
                edges[stage, target].append(f"{role} {event}")
    lines = [f"    {start} --> {end}: {', '.join(labels)}\n" for (start, end), labels in edges.items()]
    return f"```mermaid\nstateDiagram-v2\n    [*] --> {stages[0]}\n{''.join(lines)}```\n"


def transitions() -> str:
    def moves(stage: Stage) -> str:
        targets = defaultdict(list)
        for (role, event), target in TABLE[stage].items():
            targets[target].append(f"{role} {event}")
        return "<br>".join(f"{', '.join(labels)} → `{target}`" for target, labels in targets.items())

    rows = ((f"`{stage}`", *SHOWN[stage], moves(stage)) for stage in TABLE)
    return table(("Stage", "`phase`", "`whose_move`", "What may happen"), rows)


def tool_pages() -> Iterator[str]:
    def kind(schema: dict[str, Any]) -> str:
        return ", ".join(f"`{each}`" for each in schema.get("enum", ())) or str(schema["type"])

    for tool in tools.listed():
        required = tool.input_schema.get("required", ())
        rows = [
            (f"`{name}`" + " (required)" * (name in required), kind(schema), schema.get("description", ""))
            for name, schema in tool.input_schema["properties"].items()
        ]
        fields = ", ".join(f"`{name}`" for name in (tool.output_schema or {})["properties"])
        yield f"### `{tool.name}`\n\n{tool.description}\n\n{table(('Argument', 'Type', 'Notes'), rows)}"
        yield f"Reply: {fields}.\n"


def command_pages(command: Any, path: str) -> Iterator[str]:
    for name, each in getattr(command, "commands", {}).items():
        if hasattr(each, "commands"):
            yield from command_pages(each, f"{path} {name}")
            continue
        rows = [
            (f"`{_spelling(one)}`" + " (required)" * one.required, one.help or "")
            for one in each.params
            if not one.hidden and one.name not in ("db", "config")
        ]
        about = " ".join((each.help or "").split("\n\n")[0].split())
        yield f"## `{path} {name}`\n\n{about}\n" + (
            f"\n{table(('Argument', 'Meaning'), rows)}" if rows else ""
        )


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name.upper())
    return ", ".join([*parameter.opts, *parameter.secondary_opts]) + f" {parameter.metavar or ''}".rstrip()


def blocks() -> dict[str, str]:
    keys = (
        (f"`[{section}] {name}`", "" if default is None else f"`{json.dumps(default)}`", meaning)
        for section, name, default, meaning in settings.keys()  # noqa: SIM118
    )
    return {
        "diagram": diagram([stage for stage in TABLE if stage not in INNER]),
        "internal-diagram": diagram(INNER),
        "transitions": transitions(),
        "tools": "\n".join(tool_pages()),
        "prompts": table(("Prompt", "Use"), ((f"`{n}`", p.description) for n, p in prompts.PROMPTS.items())),
        "resources": table(
            ("Resource", "Content"), ((f"`{uri}`", text) for _, uri, text in resources.TEMPLATES)
        ),
        "commands": "\n".join(command_pages(get_command(app), "dialectic")),
        "settings": table(("Key", "Default", "Meaning"), keys),
    }


def pages() -> dict[Path, str]:
    """Every page, with its generated blocks as they should be."""
    fresh = blocks()
    return {
        path: BLOCK.sub(lambda found: found[1] + fresh[found[2]] + found[3], path.read_text(encoding="utf-8"))
        for path in sorted(DOCS.glob("*.md"))
    }


if __name__ == "__main__":
    for page, text in pages().items():
        if text != page.read_text(encoding="utf-8"):
            page.write_text(text, encoding="utf-8")
            print(f"Wrote docs/{page.name}")
