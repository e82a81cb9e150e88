"""Whether a git command would change a project's file of rules without naming it.

Moving to other commits, as a switch or a pull does, is left alone: the file is then the one committed there.
"""

import posixpath

from dialectic_mcp.rules.shell.arguments import Abbreviated
from dialectic_mcp.rules.shell.paths import changed_by, git_call
from dialectic_mcp.rules.shell.places import absolute, reaches
from dialectic_mcp.rules.shell.steps import ShellStep
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.surroundings import top_of

SUBCOMMANDS = ("stash", "clean", "reset", "checkout", "restore")
_VALUED = "-m --message -s --source -e --exclude"


def changes(step: ShellStep, file: str) -> bool:
    """Say whether a step would stash, discard or replace this file. If git cannot say, it may."""
    top = top_of(posixpath.dirname(file))
    if not top or top != top_of(git_call(step)[2]):
        return False
    try:
        return _changes(step, file)
    except Unanswered:
        return True


def _changes(step: ShellStep, file: str) -> bool:
    subcommand, arguments, folder = git_call(step)
    given = Abbreviated(arguments, _VALUED)

    def is_among(paths: list[str]) -> bool:
        # What starts with a colon is one of git's own ways to name paths.
        return any(each[:1] == ":" or reaches(absolute(each, folder), file, tree=True) for each in paths)

    if subcommand == "stash":
        verb, *paths = given.operands if given.operands[: given.dashes] else ["push", *given.operands]
        if verb not in ("push", "save") or (verb == "push" and paths and not is_among(paths)):
            return False
        takes = {"changed": True, "untracked": given.has("-u --include-untracked -a --all")}
        return (takes | {"ignored": given.has("-a --all")}).get(_state(file), False)
    if subcommand == "clean":
        if given.has("-n --dry-run") or posixpath.basename(file) in given.values("-e --exclude"):
            return False
        takes = {"untracked": not given.has("-X"), "ignored": given.has("-x -X")}
        return is_among(given.operands or ["."]) and takes.get(_state(file), False)
    if subcommand == "reset":
        return given.has("--hard") and _state(file) == "changed"
    if not any(reaches(each.path, file, tree=each.tree) for each in changed_by(step, "")):
        return False
    sources = given.values("-s --source") if subcommand == "restore" else given.operands[: given.dashes][:1]
    return _state(file) == "changed" or any(_differs_in(each, file, subcommand) for each in sources)


def _state(file: str) -> str:
    """Say whether a file is changed, untracked or ignored. It is empty for one that is as committed."""
    folder, name = posixpath.split(file)
    for letters, _ in Git().status(folder, "--untracked-files=all", "--ignored", "--", name):
        return {"??": "untracked", "!!": "ignored"}.get(letters, "changed")
    return ""


def _differs_in(revision: str, file: str, subcommand: str) -> bool:
    """Say whether a revision has another version. Only `restore` removes a file that its source lacks."""
    folder, name = posixpath.split(file)
    kinds = "AMTD" if subcommand == "restore" else "AMT"
    options = ("-r", "--name-only", f"--diff-filter={kinds}", "--end-of-options")
    return bool(Git().attempt(folder, "diff-tree", *options, "HEAD", revision, "--", name))
