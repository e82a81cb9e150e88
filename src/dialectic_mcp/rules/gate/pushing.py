"""What a shell line would publish with `git push` or `gh pr create`, as far as its text shows."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.shell.arguments import Abbreviated, Arguments
from dialectic_mcp.rules.shell.paths import changed_by, git_call
from dialectic_mcp.rules.shell.steps import ShellStep, steps

# After one of these, what a later push sends cannot be told from the repository as it is now.
_REWRITING = frozenset("am apply cherry-pick clone init merge mv rebase reset revert update-ref".split())
# Git lets no alias take the name of one of its commands, so the usual ones need no look-up.
_OWN = _REWRITING.union(
    "add branch checkout commit diff fetch grep log pull push show stash status switch tag".split()
)
_DEEPEST_ALIAS = 3

# Gives what a name stands for in the settings of git in a folder, or nothing.
Alias = Callable[[str, str], str]


@immutable
class Push:
    """One push of a line, with what the line has done before it."""

    # Empty where it is only known at run time.
    folder: str
    # Revisions, or globs of refs such as refs/tags/*.
    sources: tuple[str, ...]
    # The line commits first, so the working tree goes too.
    commits: bool = False
    # The line first does something else that changes what is sent.
    unforeseeable: bool = False
    # The files that the line writes before it commits.
    written: tuple[str, ...] = ()


def pushes(line: Iterable[ShellStep], home: str, alias: Alias) -> Iterator[Push]:
    """Yield each push of a line that sends commits. A dry run or a deletion sends none."""
    commits = unforeseeable = False
    changed: list[str] = []
    committed: tuple[str, ...] = ()
    # What HEAD, and each branch or tag that the line has made, stands for by then.
    names = {"HEAD": "HEAD"}
    for step in _spelled_out(line, home, alias):
        if step.elsewhere:
            continue
        action, arguments, where = git_call(step) if step.program.startswith("git") else ("", (), step.folder)
        sources = _pushed(arguments) if action == "push" else _proposed(step)
        if sources:
            yield Push(
                where, tuple(names.get(each, each) for each in sources), commits, unforeseeable, committed
            )
        elif action == "commit":
            commits, committed = True, tuple(changed)
            unforeseeable = unforeseeable or names["HEAD"] != "HEAD"
        elif action in _REWRITING or (action == "stash" and arguments[:1] in (("pop",), ("apply",))):
            unforeseeable = True
        elif action:
            _note_names(action, arguments, names)
        else:
            changed += (each.path for each in changed_by(step, home))


def _spelled_out(line: Iterable[ShellStep], home: str, alias: Alias, depth: int = 0) -> Iterator[ShellStep]:
    """Yield the steps of a line, with those that an alias of git stands for in its place."""
    for step in line:
        name, arguments, folder = git_call(step)
        may_be_alias = step.program == "git" and name not in _OWN and folder and not step.elsewhere
        meant = alias(folder, name) if may_be_alias and depth < _DEEPEST_ALIAS else ""
        if not meant:
            yield step
            continue
        command = meant[1:] if meant.startswith("!") else f"git {meant}"
        yield from _spelled_out(
            steps(f"{command} {shlex.join(arguments)}", folder, home), home, alias, depth + 1
        )


def _pushed(arguments: Sequence[str]) -> list[str]:
    """List what the arguments of `git push` send."""
    given = Abbreviated(arguments, "-o --push-option --repo --receive-pack --exec")
    if given.has("-n --dry-run -d --delete -h --help"):
        return []
    refspecs = [each for each in given.operands[1:] if each != "tag"]
    sources = [each.lstrip("+").partition(":")[0] for each in refspecs]
    if given.has("--all --branches --mirror") or ":" in refspecs:
        sources.append("refs/heads/*")
    if given.has("--tags --mirror"):
        sources.append("refs/tags/*")
    return ["HEAD" if each == "@" else each for each in sources or ["HEAD"] if each]


def _proposed(step: ShellStep) -> list[str]:
    """List the branch that a step would open a pull request for, if it does."""
    if step.program != "gh":
        return []
    given = Arguments(step.arguments, "-H --head -R --repo -t --title -b --body -B --base")
    if given.operands[:2] not in (["pr", "create"], ["pr", "new"]) or given.has("-h --help"):
        return []
    return [each.rpartition(":")[2] for each in given.values("-H --head")] or ["HEAD"]


def _note_names(action: str, arguments: Sequence[str], names: dict[str, str]) -> None:
    """Follow a command that switches to a branch, or makes a branch or a tag."""
    given = Arguments(arguments, "-b -B -c -C --create -m --message" if action != "branch" else "")
    operands = ["@{-1}" if each == "-" else each for each in given.operands]
    if action in ("checkout", "switch") and given.dashes is None:
        start = operands[0] if operands else "HEAD"
        names |= dict.fromkeys(["HEAD", *given.values("-b -B -c -C --create")], names.get(start, start))
    elif action in ("branch", "tag") and operands and not given.has("-d -D --delete"):
        name, start = [*operands, "HEAD"][:2]
        if action == "branch" and given.has("-m -M --move") and operands[1:]:
            name, start = start, name
        names[name] = names.get(start, start)
