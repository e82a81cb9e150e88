"""The text that `dialectic init` writes."""

import json
from collections.abc import Iterator

from dialectic_mcp.rules.clipping import clipped, printable
from dialectic_mcp.rules.conditions.language import masked
from dialectic_mcp.rules.conditions.proposals import Proposal, proposals
from dialectic_mcp.worktree.surroundings import read, real

SOURCES = ("CLAUDE.md", "AGENTS.md")
_LONGEST_SOURCE = 300_000

_TEXT = """\
# Dialectic's rules for every agent in this project. Commit this file.
# Try a change with `dialectic gate COMMAND`, or on your past conversations with `dialectic replay`.

# Standing terms never run out. The forms are: do not edit `PATH`, edit only `PATH`,
# do not run `COMMAND`, do not call `TOOL`, and `A` passes before `B`.
terms = [
{proposed}]

[gate]
# Patterns of commands that need an approval.
high_stakes = []
# Patterns of commands that the built-in rules leave alone, for each developer who runs `dialectic trust`.
allow = []

[review]
# What is held until it has been reviewed: push, plan or both.
before = []
# What a reviewer of changes should know about this project.
guidance = ""
"""


def proposed_in(root: str) -> list[tuple[str, Proposal]]:
    """List the terms that a project's instructions state, each once, with the name of its file."""
    found: dict[str, tuple[str, Proposal]] = {}
    for name in SOURCES:
        # A link could lead to a private file, and what is quoted here gets committed.
        if real(f"{root}/{name}").startswith(f"{real(root)}/"):
            for each in proposals(read(f"{root}/{name}", _LONGEST_SOURCE)):
                found.setdefault(each.term, (name, each))
    return list(found.values())


def text_with(proposed: list[tuple[str, Proposal]]) -> str:
    """Write the file. Every proposal is commented out."""
    return _TEXT.format(proposed="".join(f"    # {line}\n" for line in _lines(proposed)))


def _lines(proposed: list[tuple[str, Proposal]]) -> Iterator[str]:
    for name, each in proposed:
        yield f"From {name}, line {each.line}: {printable(clipped(masked(each.sentence), 200))}"
        yield f"{json.dumps(printable(each.term), ensure_ascii=False)},"
