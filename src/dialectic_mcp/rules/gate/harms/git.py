"""Git commands that throw away changes, commits, stashes or history."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dialectic_mcp.rules.gate.folders import is_output, is_precious
from dialectic_mcp.rules.gate.forms import Table
from dialectic_mcp.rules.gate.harms.earlier import VALUED, Earlier
from dialectic_mcp.rules.gate.harms.files import OVERWRITE
from dialectic_mcp.rules.gate.harms.pushes import push
from dialectic_mcp.rules.gate.model import CHANGED, UNCOMMITTED, Held, Place, Question, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Abbreviated, Arguments
from dialectic_mcp.rules.shell.paths import git_call
from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import ShellStep

HISTORY = Rule(
    "git-history",
    "It rewrites the repository's history, or removes the means to get lost commits back.",
    "Do it in a fresh clone, or make a backup with `git bundle create` and let the user run it.",
)
DISCARD = Rule(
    "git-discard",
    "It discards changes that are in no commit.",
    "Run `git stash -u` first.",
)
CLEAN = Rule(
    "git-clean",
    "It deletes files that git does not track, and so cannot give back.",
    "Move them into a folder outside the project first, or name only what should go.",
)
COMMITS = Rule(
    "git-commits",
    "It drops commits that are on no other branch.",
    "Push them, or put another branch or a tag on them first.",
)
STASH = Rule(
    "git-stash",
    "It drops stashed changes.",
    "Use `git stash pop`, or keep them with `git stash branch NAME`.",
)
WORKTREE = Rule(
    "git-worktree",
    "It removes a worktree with work that is in no commit.",
    "Run `git stash -u` in that worktree, and move its ignored files out, first.",
)
SECRET = Rule(
    "git-secret",
    "It commits a secret, which then stays in the history.",
    "Take the secret out of the file, or leave the file out: name it in `.gitignore`, do not add it, and run "
    "`git rm --cached` on it if it is staged.",
)

FORMS: Table = {
    HISTORY: [
        "git filter-branch|filter-repo !--analyze",
        "git-filter-repo !--analyze",
        "bfg --delete-*|--replace-text|--strip-*",
        "git reflog expire --expire=now|--expire=all|--expire-unreachable=now|--expire-unreachable=all",
        "git reflog expire ... now|all --expire|--expire-unreachable",
        "git reflog drop",
        "git gc --prune=now|--prune=all",
        "git lfs migrate import|export",
    ],
}

_COMMIT_ID = regex(r"[0-9a-f]{7,64}")
_LOOKS_LIKE_PATH = regex(r"^\.|/$|\*|\.[a-z]{2,5}$|\.[ch]$")
_PATCHED = regex(r"^\+\+\+ (?:[a-z]/)?([^\t\r\n]+)", re.MULTILINE)
_MOST_PATCHES = 20
_VALUED = {
    "checkout": "-b -B --orphan --pathspec-from-file",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source --pathspec-from-file",
    "rm": "--pathspec-from-file",
    "clean": "-e --exclude",
    "commit": VALUED,
    "worktree": "-b -B",
    "update-ref": "-m",
    "patch": "-i --input",
    "fetch": "--depth -j --jobs",
    "merge": "-m -s -X",
}
_IGNORED = frozenset({"ignored"})
_UNSTAGED = frozenset({"unstaged"})


class _Call(NamedTuple):
    given: Arguments
    folder: str
    place: Place
    earlier: Earlier
    step: ShellStep


def git(step: ShellStep, place: Place, earlier: Earlier) -> Iterator[Stake]:
    """Examine one git command. One whose folder is not known is taken to run in the line's."""
    subcommand, arguments, folder = git_call(step)
    folder = folder or place.folder
    if subcommand == "push":
        stakes = push(arguments, folder, "" if step.elsewhere else earlier.branches.get(folder, ""))
        yield from (stake for stake in stakes if not (step.elsewhere and stake.question))
    elif subcommand in _SUBCOMMANDS and not step.elsewhere:
        given = Abbreviated(arguments, _VALUED.get(subcommand, ""))
        # For a commit, a patch or a fetch, these letters ask for no dry run and no dialogue.
        if subcommand in ("commit", "apply", "patch", "fetch") or not given.has(
            "-n --dry-run -p --patch -i --interactive"
        ):
            yield from _SUBCOMMANDS[subcommand](_Call(given, folder, place, earlier, step))


def _pathspecs(words: Sequence[str]) -> tuple[str, ...]:
    """Paths that are only known at run time could be any, and no pathspec stands for all."""
    return () if any("$" in word for word in words) else tuple(words)


def _likelihood(paths: Sequence[str]) -> Held:
    return "on_surprise" if paths and all(map(is_output, paths)) else "on_loss"


def _discard(
    call: _Call, paths: Sequence[str], states: frozenset[str] = CHANGED, *, commits_count: bool = True
) -> Iterator[Stake]:
    question = Question(
        "discard", call.folder, _pathspecs(paths), CHANGED if call.earlier.has_unstaged else states
    )
    yield Stake(*DISCARD, call.earlier.narrowed(question, commits_count=commits_count), _likelihood(paths))


def _check_out(call: _Call, revision: str, paths: Sequence[str] = ()) -> Iterator[Stake]:
    """Ask what else goes when a revision's files are forced into the tree, besides the changes."""
    question = Question(
        "collision", call.folder, _pathspecs(paths), UNCOMMITTED - CHANGED, options=(revision,)
    )
    yield Stake(*DISCARD, call.earlier.narrowed(question), "on_surprise")
    if not call.given.has("--no-recurse-submodules"):
        setting = None if call.given.has("--recurse-submodules") else ("submodule.recurse", True)
        question = Question("submodules", call.folder, _pathspecs(paths), CHANGED, setting=setting)
        yield Stake(*DISCARD, call.earlier.narrowed(question), "on_surprise")


def _commits(call: _Call, branches: list[str], kept: list[str]) -> Iterator[Stake]:
    kept = [*kept, *(name for _, name in sorted(call.earlier.kept) if _COMMIT_ID.fullmatch(name))]
    yield Stake(*COMMITS, Question("commits", call.folder, tuple(branches), kept=tuple(kept)))


def _reset(call: _Call) -> Iterator[Stake]:
    given, earlier = call.given, call.earlier
    target = [word for word in given.operands[:1] if word not in ("HEAD", "@")]
    leaves_commits = bool(target) and call.folder not in earlier.marked
    if given.has("--hard"):
        # A commit that the line has just made is no refuge if the branch then moves away from it.
        yield from _discard(call, [], commits_count=not leaves_commits or call.folder in earlier.branches)
        yield from _check_out(call, "".join(target) or "HEAD")
    elif given.has("--merge"):
        yield from _discard(call, [], frozenset({"staged"}))
    if leaves_commits and given.has("--hard --merge --keep"):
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
        if revisions and operands:
            yield from _check_out(call, operands[0], operands[revisions:])
    else:
        yield from _switch(call)


def _is_path(word: str, call: _Call) -> bool:
    return bool(_LOOKS_LIKE_PATH.search(word) or call.place.look(absolute(word, call.folder)))


def _switch(call: _Call) -> Iterator[Stake]:
    if call.given.has("-f --force --discard-changes"):
        yield from _discard(call, [])
        yield from _check_out(call, "".join(call.given.operands[:1]) or "HEAD")
    else:
        yield from _over_ignored(call, "until_copied")
        if call.place.look(f"{call.place.root}/.env"):
            yield from _over_ignored(call, "on_surprise", ":/.env")
    if replaced := call.given.values("-B -C --force-create"):
        yield from _commits(call, replaced, call.given.operands[:1] or ["HEAD"])


def _restore(call: _Call) -> Iterator[Stake]:
    staged = call.given.has("-S --staged")
    if call.given.has("-W --worktree") or not (staged or call.given.has("--ours --theirs")):
        yield from _discard(call, call.given.operands, CHANGED if staged else _UNSTAGED)
        for revision in call.given.values("-s --source"):
            yield from _check_out(call, revision, call.given.operands)


def _rm(call: _Call) -> Iterator[Stake]:
    if call.given.has("--cached"):
        return
    if call.given.has("-f --force"):
        yield from _discard(call, call.given.operands)
    yield from _empty_submodules(call, call.given.operands, "on_surprise")


def _empty_submodules(call: _Call, paths: Sequence[str], held: Held) -> Iterator[Stake]:
    # Without --force git refuses to lose changes, but it still deletes ignored files.
    states = UNCOMMITTED if call.given.has("-f --force") else _IGNORED
    question = Question("submodules", call.folder, _pathspecs(paths), states)
    yield Stake(*DISCARD, call.earlier.narrowed(question), held)


def _submodule(call: _Call) -> Iterator[Stake]:
    action, *paths = call.given.operands or [""]
    if action == "deinit":
        yield from _empty_submodules(call, paths, "on_loss")
    elif action == "update" and call.given.has("-f --force"):
        question = Question("submodules", call.folder, _pathspecs(paths), CHANGED)
        yield Stake(*DISCARD, call.earlier.narrowed(question))


def _sparse_checkout(call: _Call) -> Iterator[Stake]:
    action, *folders = call.given.operands or [""]
    if action in ("set", "init") and not call.given.has("--no-cone"):
        question = Question("sparse", call.folder, _pathspecs(folders), _IGNORED)
        yield Stake(*CLEAN, call.earlier.narrowed(question))


def _apply(call: _Call) -> Iterator[Stake]:
    """Examine a patch that is reversed: the line's own `git diff`, or one over files that have uncommitted work."""
    given = call.given
    if not given.has("-R --reverse") or given.has("--check --stat --cached --dry-run"):
        return
    if diffed := call.earlier.diffed:
        yield from _discard(call._replace(folder=diffed.folder), diffed.paths, diffed.states)
    elif names := _patched_files(call):
        # A patch of git's gives its paths from the top of the repository.
        paths = [name if call.place.look(absolute(name, call.folder)) else f":/{name}" for name in names]
        states = (CHANGED if given.has("--index -3 --3way") else _UNSTAGED) | {"untracked"}
        question = Question("discard", call.folder, tuple(paths), states)
        yield Stake(*DISCARD, call.earlier.narrowed(question))


def _patched_files(call: _Call) -> list[str]:
    """List the files that a call's patches name, where the line has their text or says which files have it."""
    step, earlier = call.step, call.earlier
    files = [absolute(word, call.folder) for word in (*call.given.operands, *call.given.values("-i --input"))]
    files += [absolute(target, step.folder) for how, target in step.redirects if how == "<"]
    texts = [
        earlier.written.get(file) or call.place.read(file)
        for file in (*files[:_MOST_PATCHES], *earlier.piped)
    ]
    names = _PATCHED.findall("\n".join([step.command.stdin, *texts]))
    return sorted({name for name in names if not name.startswith("/")})


def _fetch(call: _Call) -> Iterator[Stake]:
    """Examine the refspecs that force a local branch to where another is."""
    remote, *refspecs = call.given.operands or [""]
    for refspec in refspecs:
        source, _, target = refspec.removeprefix("+").partition(":")
        branch = target.removeprefix("refs/heads/")
        is_forced = refspec.startswith("+") or call.given.has("-f --force")
        if is_forced and branch and not branch.startswith("refs/"):
            # A wildcard, like a variable, could be any branch.
            yield from _commits(call, [branch.replace("*", "$")], [source] if remote == "." else [])


def _merge(call: _Call) -> Iterator[Stake]:
    """A merge does not write every file that the revision has, so a copy is enough."""
    return _over_ignored(call, "until_copied")


def _over_ignored(call: _Call, held: Held, *paths: str) -> Iterator[Stake]:
    """Git refuses to write a revision's file over an untracked one, but not over one that it ignores."""
    if call.given.operands and not call.given.has("--no-overwrite-ignore"):
        question = Question("collision", call.folder, paths, _IGNORED, options=(call.given.operands[0],))
        yield Stake(*OVERWRITE, call.earlier.narrowed(question), held)


def _overwrite_all(call: _Call) -> Iterator[Stake]:
    if call.given.has("--reset") and call.given.has("-u"):
        yield from _check_out(call, "".join(call.given.operands[:1]) or "HEAD")
        yield from _discard(call, [])
    elif call.given.has("-f --force"):
        yield from _discard(call, [])


def _clean(call: _Call) -> Iterator[Stake]:
    given = call.given
    states = {"ignored"} if given.has("-X") else {"untracked"}
    if given.has("-x"):
        states.add("ignored")
    force = ["-f"] * (
        given.counts.get("-f", 0) + len(given.options.get("--force", ())) or given.has("--force")
    )
    options = [*force[:2], *(option for option in ("-d", "-x", "-X") if given.has(option))]
    options += [f"--exclude={pattern}" for pattern in given.values("-e --exclude") if "$" not in pattern]
    names = _pathspecs(given.operands)
    if given.operands and not names:
        options.append("-d")
    setting = None if force else ("clean.requireforce", False)
    question = Question(
        "clean", call.folder, names, frozenset(states), options=tuple(options), setting=setting
    )
    yield Stake(*CLEAN, call.earlier.narrowed(question), _likelihood(names) if force else "on_surprise")


def _commit(call: _Call) -> Iterator[Stake]:
    if call.given.has("--dry-run"):
        return
    earlier = call.earlier
    taken = tuple(earlier.taken_by(call.given, call.folder))
    ignored = [
        f"{posixpath.dirname(path)}/**/{pattern.strip('/').rpartition('/')[2]}"
        for path, text in earlier.written.items()
        if path.endswith("/.gitignore")
        for pattern in text.split()
    ]
    question = Question("secrets", call.folder, saved=taken, kept=(*earlier.left_out, *ignored))
    names_one = any(is_precious(path) and ".env" in path for each in taken for path in each.paths)
    yield Stake(*SECRET, question, "on_loss" if names_one else "on_surprise")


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
    elif given.has("-M -C") or (forced and given.has("-m -c --move --copy")):
        yield from _commits(call, names[-1:], names[:-1] or ["HEAD"])
    elif forced:
        yield from _commits(call, names[:1], names[1:2] or ["HEAD"])


def _update_ref(call: _Call) -> Iterator[Stake]:
    names = call.given.operands[:1]
    if call.given.has("-d") and names == ["refs/stash"]:
        yield Stake(*STASH, Question("stashes", call.folder))
    elif names and names[0].startswith(("refs/heads/", "HEAD")):
        kept = [] if call.given.has("-d") else call.given.operands[1:2]
        # What is only known at run time is most often a new commit on top.
        if not any("$" in each for each in kept):
            yield from _commits(call, [names[0].removeprefix("refs/heads/")], kept)


def _worktree(call: _Call) -> Iterator[Stake]:
    action, *names = call.given.operands or [""]
    if action == "add" and (replaced := call.given.values("-B")):
        yield from _commits(call, replaced, names[1:2] or ["HEAD"])
    if action == "remove" and names:
        # Without --force git refuses to lose changes, but it still deletes ignored files.
        question = Question("worktree", call.folder, tuple(names))
        if not call.given.has("-f --force"):
            question = question._replace(states=_IGNORED)
        yield Stake(*WORKTREE, call.earlier.narrowed(question))


_SUBCOMMANDS: dict[str, Callable[[_Call], Iterator[Stake]]] = {
    "reset": _reset,
    "checkout": _checkout,
    "switch": _switch,
    "restore": _restore,
    "rm": _rm,
    "read-tree": _overwrite_all,
    "checkout-index": _overwrite_all,
    "submodule": _submodule,
    "sparse-checkout": _sparse_checkout,
    "apply": _apply,
    "patch": _apply,
    "fetch": _fetch,
    "pull": _fetch,
    "merge": _merge,
    "rebase": _merge,
    "cherry-pick": _merge,
    "commit": _commit,
    "clean": _clean,
    "stash": _stash,
    "branch": _branch,
    "update-ref": _update_ref,
    "worktree": _worktree,
}
