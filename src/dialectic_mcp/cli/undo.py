"""The command that lists the copies of work, and restores from them."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.undo.copies import Copies
    from dialectic_mcp.undo.restoring import RestoreStep

Wanted = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ID] [PATH]...", help="A copy from the list, files or folders, or both."),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def undo(
    wanted: Wanted = None, yes: Yes = False, as_json: Json = False, db: Db = None, config: Config = None
) -> None:
    """Bring back uncommitted work that was deleted or overwritten. Alone, it lists the copies.

    A path comes from the latest copy in which it differs. Nothing is deleted, and what is replaced is copied first.

    Example: dialectic undo notes.md

    Example: dialectic undo 3f9c2ab71e src/
    """
    from dialectic_mcp.cli.pages import copies as page
    from dialectic_mcp.undo import restoring
    from dialectic_mcp.undo.copies import Copies
    from dialectic_mcp.undo.projects import project_to_copy

    copies, here = Copies.of_user(), _absolute(".")
    if not wanted:
        project, stored = project_to_copy(here, ""), set(copies.contents.digests())
        found = [page.listing(copy, stored, project) for copy in restoring.listed(copies, project)]
        if as_json:
            _print_json(found)
        else:
            page.show_list(found, elsewhere=restoring.listed(copies) if not found else [])
        return

    steps = _plan(copies, wanted)
    if not as_json:
        page.show_plan(steps, here)
    if not yes and any(not step.obstacle for step in steps):
        _confirm(as_json)
    restored = restoring.restore(copies, steps)
    if as_json:
        _print_json(page.outcome(restored, here))
    else:
        page.show_outcome(restored, here)
    if restored.failed:
        raise Refusal("storage", f"{len(restored.failed):,} of {len(steps):,} could not be restored.")


def _plan(copies: "Copies", wanted: list[str]) -> list["RestoreStep"]:
    """Read the arguments. A path after an id may also be given as the list shows it, from the project's root."""
    from dialectic_mcp.undo import restoring

    copy = copies.find(wanted[0].strip().lower())
    searched = [copy] if copy else copies.newest_first()
    paths = []
    for word in wanted[1:] if copy else wanted:
        spellings = _spellings(word, copy.project if copy else "")
        path = next((each for each in spellings if any(restoring.has(one, each) for one in searched)), None)
        if path is None:
            lacking = (
                f"copy {copy.id} has no {word}"
                if copy
                else f"there is no copy of {word}, and none with that id"
            )
            raise Refusal(
                "not_found",
                f"{lacking}. `dialectic undo` lists the copies. What was committed is not copied: git has it.",
            )
        paths.append(path)
    return restoring.plan(copies, copy, paths) if copy else restoring.plan_latest(copies, paths)


def _spellings(word: str, project: str) -> list[str]:
    """List what a path may mean: the thing of that name here, what it links to, or the same from the root."""
    from dialectic_mcp.undo.projects import project_to_copy
    from dialectic_mcp.worktree.surroundings import real

    if not word:
        return []
    path, root = _absolute(word), project or project_to_copy(_absolute("."), "")
    from_root = [_absolute(os.path.join(root, word))] if root and word[0] != "." else []  # noqa: PTH118
    return [path, real(path), *from_root]


def _absolute(word: str) -> str:
    """Spell a path as a copy does, with the links above it followed."""
    from dialectic_mcp.machine.location import full_path
    from dialectic_mcp.rules.shell.places import normal
    from dialectic_mcp.worktree.surroundings import real

    try:
        path = full_path(word)
    except FileNotFoundError:
        # The current folder may be what was deleted.
        path = full_path(os.environ.get("PWD", "/")) / word
    return normal(f"{real(str(path.parent))}/{path.name}")


def _confirm(as_json: bool) -> None:
    if as_json or not (sys.stdin and sys.stdin.isatty()):
        cause = "--json leaves no room to ask" if as_json else "there is no terminal to ask in"
        raise Refusal(
            "invalid_argument", f"nothing was restored: undo asks first, and {cause}. Add --yes to go ahead."
        )
    sys.stdout.flush()
    if not typer.confirm("Restore?", err=True):
        raise typer.Abort


def _print_json(value: object) -> None:
    """A file's name need not be valid text, and the standard library can write any."""
    print(json.dumps(value, indent=2))
