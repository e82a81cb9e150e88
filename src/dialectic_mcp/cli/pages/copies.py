"""The copies of work: their list, what a restore will change, and how it came out."""

import time
from collections.abc import Collection, Sequence
from typing import Any

from dialectic_mcp.cli.pages.parts import clock
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.gate.loss import path_from
from dialectic_mcp.service.views.wording import ago, counted
from dialectic_mcp.undo import restoring
from dialectic_mcp.undo.copies import CopiedCommit, CopiedFile, Copy
from dialectic_mcp.undo.restoring import Restored, RestoreStep

_MOST_COPIES = 20
_MOST_NAMES = 4
_EFFECTS = {
    "create": "bring back",
    "replace": "replace",
    "stage": "stage",
    "branch": "bring back",
    "stash": "bring back",
}


def listing(copy: Copy, stored: Collection[str], project: str) -> dict[str, Any]:
    """Describe a copy, with paths from the root of the project that the user is in."""
    things = restoring.available(copy, stored)
    files = [_name(each, project) for each in things if isinstance(each, CopiedFile)]
    commits = [_name(each, project) for each in things if isinstance(each, CopiedCommit)]
    return {
        "id": copy.id,
        "at": copy.at,
        "why": copy.why,
        "files": [*dict.fromkeys(files)],
        "commits": commits,
    }


def outcome(restored: Restored, here: str) -> dict[str, Any]:
    """Describe how a restore came out."""
    return {
        "restored": [_name(step.thing, here) for step in restored.done],
        "failed": [{"name": _name(step.thing, here), "why": step.obstacle} for step in restored.failed],
        "replaced": restored.replaced.id if restored.replaced else None,
    }


def show_list(found: Sequence[dict[str, Any]], elsewhere: Sequence[Copy]) -> None:
    """Print the latest copies or, if there are none here, the projects that have some."""
    if not found:
        _line("There are no copies for this folder. The hook makes them while an agent works here.")
        for project in list(dict.fromkeys(copy.project for copy in elsewhere))[:_MOST_COPIES]:
            _line(f"  There are some for {project}")
        return
    shown = found[:_MOST_COPIES]
    times = [each["at"] for each in shown]
    for each in shown:
        names = each["commits"] + each["files"]
        more = f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else ""
        _line(f"{each['id']}  {clock(each['at'], times)} ({ago(each['at'], time.time())})  {each['why']}")
        _line(f"    {', '.join(names[:_MOST_NAMES])}{more}")
    if older := len(found) - len(shown):
        _line(f"And {older:,} older. `dialectic undo --json` lists all, with every file.")
    print(
        "\nBring back a file or folder with `dialectic undo PATH`, or a whole copy with `dialectic undo ID`."
    )


def show_plan(steps: Sequence[RestoreStep], here: str) -> None:
    """Print every step, under the copy that it comes from."""
    if not steps:
        _line("Nothing to restore: all is as it was copied.")
    for copy in {step.copy.id: step.copy for step in steps}.values():
        _line(f"From copy {copy.id} of {clock(copy.at)} ({ago(copy.at, time.time())}), {copy.why}:")
        for step in steps:
            if step.copy.id == copy.id:
                effect = "cannot do" if step.obstacle else _EFFECTS[step.effect]
                _line(f"  {effect:<10}  {_name(step.thing, here)}{_remark(step)}")


def show_outcome(restored: Restored, here: str) -> None:
    """Say what was restored, what was not, and how to take the restore back."""
    for step in restored.failed:
        _line(f"Not restored: {_name(step.thing, here)}: {step.obstacle}.")
    files = {step.thing.path for step in restored.done if isinstance(step.thing, CopiedFile)}
    branches = [step.branch for step in restored.done if step.effect == "branch"]
    parts = [counted(len(files), "file")] if files else []
    parts += [f"the branch {branch}" for branch in branches]
    parts += ["a stash (see `git stash list`)" for step in restored.done if step.effect == "stash"][:1]
    if parts:
        _line(f"Restored {', '.join(parts)}.")
    if restored.replaced and restored.done:
        _line(f"What was replaced is kept: `dialectic undo {restored.replaced.id}` puts it back.")


def _name(thing: CopiedFile | CopiedCommit, root: str) -> str:
    if isinstance(thing, CopiedFile):
        return path_from(root, thing.path)
    return f'{"stash" if thing.is_stash else "commit"} {thing.id[:7]} "{thing.subject}"'


def _remark(step: RestoreStep) -> str:
    if step.obstacle:
        return ""
    if isinstance(step.thing, CopiedCommit):
        return f", as the branch {step.branch}" if step.branch else ""
    return f" ({counted(step.thing.size, 'byte')})"


def _line(text: str) -> None:
    print(printable(text))
