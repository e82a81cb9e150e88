"""Write the reference pages and the protocol's diagram from the code: `make docs`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from dialectic_mcp import settings
from dialectic_mcp.rules.review.table import SHOWN, TABLE, Act, Stage
from dialectic_mcp.server import prompts, resources, tools

DOCS = Path(__file__).parent.parent / "docs"
BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
INNER = (Stage.INNER_THESIS, Stage.CRITIC_DUE, Stage.ANSWER_DUE)
# Possible nearly everywhere, so they would only clutter the drawing.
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


def tool_pages() -> Iterator[str]:
    """Describe each tool. Reply fields that an earlier tool has listed are referred to, not repeated."""
    replies: dict[str, list[str]] = {}
    for tool in tools.listed():
        required = tool.input_schema.get("required", ())
        arguments = "".join(
            argument(name, schema, required=name in required)
            for name, schema in tool.input_schema["properties"].items()
            if name != "agent_token"
        )
        fields = [name for name in (tool.output_schema or {})["properties"] if name != "next"]
        yield f"### `{tool.name}`\n\n{tool.description}\n\n{arguments}\n{reply(fields, replies)}\n"
        replies[tool.name] = fields


def argument(name: str, schema: dict[str, Any], *, required: bool) -> str:
    kind = ", ".join(f"`{each}`" for each in schema.get("enum", ())) or str(schema["type"])
    if required:
        kind += ", required"
    note = f": {schema['description']}" if "description" in schema else ""
    return f"- `{name}` ({kind}){note}\n"


def reply(fields: list[str], earlier: dict[str, list[str]]) -> str:
    for tool, theirs in earlier.items():
        if set(theirs) <= set(fields):
            further = "".join(f", `{name}`" for name in fields if name not in theirs)
            return f"Reply: the fields of `{tool}`{further}."
    return f"Reply: {', '.join(f'`{name}`' for name in fields)}."


def setting_pages() -> Iterator[str]:
    for section, keys in groupby(settings.keys(), key=itemgetter(0)):
        lines = "".join(setting(name, default, meaning) for _, name, default, meaning in keys)
        yield f"### `[{section}]`\n\n{lines}"


def setting(name: str, default: object, meaning: str) -> str:
    shown = "" if default is None else f" (`{json.dumps(default)}`)"
    return f"- `{name}`{shown}: {meaning}\n"


def blocks() -> dict[str, str]:
    return {
        "diagram": diagram([stage for stage in TABLE if stage not in INNER]),
        "tools": "\n".join(tool_pages()),
        "prompts": table(("Prompt", "Use"), ((f"`{n}`", p.description) for n, p in prompts.PROMPTS.items())),
        "resources": table(
            ("Resource", "Content"), ((f"`{uri}`", text) for _, uri, text in resources.TEMPLATES)
        ),
        "settings": "\n".join(setting_pages()),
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
