"""Git commands that throw away changes, commits, stashes or history."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dialectic_mcp.rules.gate.folders import is_output
from dialectic_mcp.rules.gate.forms import Table
from dialectic_mcp.rules.gate.harms.earlier import Earlier
from dialectic_mcp.rules.gate.harms.pushes import push
from dialectic_mcp.rules.gate.model import CHANGED, Place, Question, Rule, Stake
from dialectic_mcp.rules.shell.arguments import Abbreviated, Arguments
from dialectic_mcp.rules.shell.paths import git_call
from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import Step

HISTORY = Rule(
    "git-history",
    "It rewrites the repository's history, or removes the means to get lost commits back.",
    "Do it in a fresh clone, or make a backup with `git bundle create` and let the user run it.",
)
DISCARD = Rule(
    "git-discard",
    "It discards changes that are in no commit.",
    "Commit them or run `git stash` first.",
)
CLEAN = Rule(
    "git-clean",
    "It deletes files that git does not track, and so cannot give back.",
    "Run `git stash -u` first (`-a` for ignored files), or name only what should go.",
)
COMMITS = Rule(
    "git-commits",
    "It drops commits that are on no other branch.",
    "Push them, or keep them with `git branch backup` or a tag first.",
)
STASH = Rule(
    "git-stash",
    "It drops stashed changes.",
    "Use `git stash pop`, or keep them with `git stash branch NAME`.",
)
WORKTREE = Rule(
    "git-worktree",
    "It removes a worktree with work that is in no commit.",
    "Commit or stash in that worktree, and move its ignored files out, first.",
)

FORMS: Table = {
    HISTORY: [
        "git filter-branch|filter-repo !--analyze",
        "git-filter-repo !--analyze",
        "bfg --delete-*|--replace-text|--strip-*",
        "git reflog expire --expire=now|--expire=all|--expire-unreachable=now|--expire-unreachable=all",
        "git reflog expire ... now|all --expire|--expire-unreachable",
        "git gc --prune=now|--prune=all",
        "git lfs migrate import|export",
    ],
}

_LOOKS_LIKE_PATH = re.compile(r"^\.|/$|\*|\.[a-z]{2,5}$|\.[ch]$")
_VALUED = {
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source",
    "clean": "-e --exclude",
}
_UNSTAGED = frozenset({"unstaged"})


class _Call(NamedTuple):
    given: Arguments
    folder: str
    place: Place
    earlier: Earlier


def git(step: Step, place: Place, earlier: Earlier) -> Iterator[Stake]:
    """Examine one git command. One whose folder is not known is taken to run in the line's."""
    subcommand, arguments, folder = git_call(step)
    folder = folder or place.folder
    if subcommand == "push":
        here = place.current_branch if folder == place.folder else ""
        stakes = push(arguments, folder, "" if step.elsewhere else earlier.branches.get(folder, here), place)
        yield from (stake for stake in stakes if not (step.elsewhere and stake.question))
    elif subcommand in _SUBCOMMANDS and not step.elsewhere:
        given = Abbreviated(arguments, _VALUED.get(subcommand, ""))
        if not given.has("-n --dry-run -p --patch -i --interactive"):
            yield from _SUBCOMMANDS[subcommand](_Call(given, folder, place, earlier))


def _discard(
    call: _Call, paths: list[str], states: frozenset[str] = CHANGED, *, commits_count: bool = True
) -> Iterator[Stake]:
    if paths and all(map(is_output, paths)):
        return
    # Paths that are only known at run time could be any.
    names = () if any("$" in path for path in paths) else tuple(paths)
    question = Question("discard", call.folder, names, states)
    if narrowed := call.earlier.narrowed(question, commits_count=commits_count):
        yield Stake(*DISCARD, narrowed)


def _commits(call: _Call, branches: list[str], kept: list[str]) -> Iterator[Stake]:
    yield Stake(*COMMITS, Question("commits", call.folder, tuple(branches), kept=tuple(kept)))


def _reset(call: _Call) -> Iterator[Stake]:
    if call.given.has("--hard"):
        target = [word for word in call.given.operands[:1] if word not in ("HEAD", "@")]
        earlier = call.earlier
        leaves_commits = bool(target) and call.folder not in earlier.marked
        # A commit that the line has just made is no refuge if the branch then moves away from it.
        yield from _discard(call, [], commits_count=not leaves_commits or call.folder in earlier.branches)
        if leaves_commits:
            yield from _commits(call, [earlier.branches.get(call.folder) or "HEAD"], target)


def _checkout(call: _Call) -> Iterator[Stake]:
    given, operands = call.given, call.given.operands
    if given.has("--ours --theirs"):
        return
    # How many operands name a revision. The rest are paths.
    revisions = given.dashes
    if revisions is None:
        revisions = 0 if operands and not given.has("-b -B") and _is_path(operands[0], call) else 1
    if operands[revisions:] or given.has("--pathspec-from-file"):
        yield from _discard(call, operands[revisions:], CHANGED if revisions else _UNSTAGED)
    else:
        yield from _switch(call)


def _is_path(word: str, call: _Call) -> bool:
    return bool(_LOOKS_LIKE_PATH.search(word) or call.place.look(absolute(word, call.folder)))


def _switch(call: _Call) -> Iterator[Stake]:
    if call.given.has("-f --force --discard-changes"):
        yield from _discard(call, [])
    if replaced := call.given.values("-B -C --force-create"):
        yield from _commits(call, replaced, call.given.operands[:1] or ["HEAD"])


def _restore(call: _Call) -> Iterator[Stake]:
    staged = call.given.has("-S --staged")
    if call.given.has("-W --worktree") or not (staged or call.given.has("--ours --theirs")):
        yield from _discard(call, call.given.operands, CHANGED if staged else _UNSTAGED)


def _rm(call: _Call) -> Iterator[Stake]:
    if call.given.has("-f --force") and not call.given.has("--cached"):
        yield from _discard(call, call.given.operands)


def _overwrite_all(call: _Call) -> Iterator[Stake]:
    if (call.given.has("--reset") and call.given.has("-u")) or call.given.has("-f --force"):
        yield from _discard(call, [])


def _clean(call: _Call) -> Iterator[Stake]:
    given = call.given
    if not given.has("-f --force") or (given.operands and all(map(is_output, given.operands))):
        return
    states = {"ignored"} if given.has("-X") else {"untracked"}
    if given.has("-x"):
        states.add("ignored")
    options = ["-d"] if given.has("-d") or given.operands else []
    if len(given.options.get("-f", ())) + len(given.options.get("--force", ())) > 1:
        options.append("-ff")
    names = () if any("$" in word for word in given.operands) else tuple(given.operands)
    kept = tuple(given.values("-e --exclude"))
    question = Question("clean", call.folder, names, frozenset(states), kept=kept, options=tuple(options))
    if narrowed := call.earlier.narrowed(question):
        yield Stake(*CLEAN, narrowed)


def _stash(call: _Call) -> Iterator[Stake]:
    action, *names = call.given.operands or [""]
    if action not in ("drop", "clear"):
        return
    if call.earlier.stashed and (action == "clear" or names in ([], ["stash@{0}"])):
        yield Stake(*STASH, Question("discard", call.folder, states=call.earlier.stashed.pop().states))
        if action == "drop":
            return
    if action == "clear":
        yield Stake(*STASH, Question("stashes", call.folder))
    elif call.folder not in call.earlier.applied:
        yield Stake(*STASH, Question("stashes", call.folder, tuple(names or ["stash@{0}"])))


def _branch(call: _Call) -> Iterator[Stake]:
    given, names = call.given, call.given.operands
    forced = given.has("-f --force")
    if given.has("-r --remotes") or not names:
        return
    if given.has("-D") or (forced and given.has("-d --delete")):
        names = [name for name in names if (call.folder, name) not in call.earlier.kept]
        if names and not (call.folder in call.earlier.listed_merged and "$" in names[0]):
            yield from _commits(call, names, [])
    elif forced and not given.has("-m -c --move --copy"):
        yield from _commits(call, names[:1], names[1:2] or ["HEAD"])


def _update_ref(call: _Call) -> Iterator[Stake]:
    names = call.given.operands[:1]
    if call.given.has("-d") and names == ["refs/stash"]:
        yield Stake(*STASH, Question("stashes", call.folder))
    elif call.given.has("-d") and names and names[0].startswith(("refs/heads/", "HEAD")):
        yield from _commits(call, [names[0].removeprefix("refs/heads/")], [])


def _worktree(call: _Call) -> Iterator[Stake]:
    action, *names = call.given.operands or [""]
    if action == "remove" and names:
        # Without --force git refuses to lose changes, but it still deletes ignored files.
        question = Question("worktree", call.folder, tuple(names))
        if not call.given.has("-f --force"):
            question = question._replace(states=frozenset({"ignored"}))
        if narrowed := call.earlier.narrowed(question):
            yield Stake(*WORKTREE, narrowed)


_SUBCOMMANDS: dict[str, Callable[[_Call], Iterator[Stake]]] = {
    "reset": _reset,
    "checkout": _checkout,
    "switch": _switch,
    "restore": _restore,
    "rm": _rm,
    "read-tree": _overwrite_all,
    "checkout-index": _overwrite_all,
    "clean": _clean,
    "stash": _stash,
    "branch": _branch,
    "update-ref": _update_ref,
    "worktree": _worktree,
}
