"""The commits, stashes and shared branches that a command would lose."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.gate.harms.pushes import is_shared
from dialectic_mcp.rules.gate.loss import LostCommit
from dialectic_mcp.rules.gate.model import Question
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.surroundings import look, top_of

_MOST_FILES = 200
_KEEPERS = ("--branches", "--remotes", "--tags")


def commits(question: Question, git: Git) -> list[LostCommit]:
    """List the commits that no branch, tag or remote would have once these branches have moved or gone."""
    top = top_of(question.folder)
    branches, current = _branches(top, git)
    going = [name for name in question.names if name in branches]
    if any("$" in name for name in question.names):
        going = [name for name in branches if name != current]
    tips = [f"refs/heads/{name}" for name in going]
    if "HEAD" in question.names and branches:
        going, tips = [*going, *filter(None, [current])], [*tips, "HEAD"]
    if not tips:
        return []
    # A revision that is only known at run time keeps nothing for certain.
    kept = [each for each in question.kept if "$" not in each and not each.startswith("-")]
    return _listed(top, git, *tips, "--not", *(f"--exclude={name}" for name in going), *_KEEPERS, *kept)


def unpushed(top: str, git: Git) -> list[LostCommit]:
    """List the commits and stashes of a repository that no remote has."""
    return [*_stashes(top, git), *_listed(top, git, "--exclude=refs/stash", "--all", "--not", "--remotes")]


def detached(top: str, git: Git) -> list[LostCommit]:
    """List the commits that only this worktree's HEAD leads to."""
    return _listed(top, git, "HEAD", "--not", *_KEEPERS)


def stashes(question: Question, git: Git) -> list[LostCommit]:
    """List the stashes that would go, but for those that a branch keeps or that the working tree has."""
    top = top_of(question.folder)
    going = _stashes(top, git)
    numbers = [re.fullmatch(r"(?:stash@\{)?(\d{1,9})\}?", name) for name in question.names]
    if numbers and all(numbers):
        wanted = {int(number[1]) for number in numbers if number}
        going = [each for at, each in enumerate(going) if at in wanted and not _is_applied(each.id, top, git)]
    if not going:
        return []
    unkept = {each.id for each in _listed(top, git, *(each.id for each in going), "--not", *_KEEPERS)}
    return [each for each in going if each.id in unkept]


def pushed(question: Question, git: Git) -> Iterator[str]:
    """Name the shared branches that a forced push would go to.

    A name is ":BRANCH" on the remote, a local branch, "HEAD", or empty where the command gives no refspec.
    """
    top = top_of(question.folder)
    remotes = {"origin", *(key[7:-4] for key in git.settings(top) if re.fullmatch(r"remote\..+\.url", key))}
    heads = [
        (git.attempt(top, "symbolic-ref", f"{refs}HEAD") or "").strip().removeprefix(refs)
        for refs in (f"refs/remotes/{remote}/" for remote in sorted(remotes))
    ]
    for name in question.names:
        for target in [name[1:]] if name.startswith(":") else _targets(name, top, git):
            if target and (target in heads or is_shared(target)):
                yield f"the remote's branch {target}"


def _targets(name: str, top: str, git: Git) -> list[str]:
    """The remote's branches that a push of this refspec goes to, by git's settings."""
    branches, current = _branches(top, git)
    if name == "HEAD":
        return [current]
    settings, branch = git.settings(top), name or current
    mode = settings.get("push.default", "").lower()
    mapped = [value.lstrip("+") for key, value in settings.items() if re.fullmatch(r"remote\..+\.push", key)]
    ends = [each.replace("refs/heads/", "").replace("*", branch).partition(":") for each in mapped]
    if targets := [target or source for source, _, target in ends if name in ("", source)]:
        return [current if target == "HEAD" else target for target in targets]
    if mode in ("upstream", "tracking"):
        return [settings.get(f"branch.{branch}.merge", branch).removeprefix("refs/heads/")]
    return branches if mode == "matching" and not name else [branch]


def _branches(top: str, git: Git) -> tuple[list[str], str]:
    """All branches, and the current one if there is one."""
    lines = git.ask(top, "for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", "refs/heads").splitlines()
    return [line[1:] for line in lines], next((line[1:] for line in lines if line[0] == "*"), "")


def _listed(top: str, git: Git, *revisions: str) -> list[LostCommit]:
    printed = git.ask(top, "rev-list", "--ignore-missing", "--format=%H%x00%P%x00%s", *revisions, "--")
    found = [line.split("\0", 2) for line in printed.split("\n")[1::2]]
    parents = {parent for _, listed, _ in found for parent in listed.split()}
    return [LostCommit(top, commit, subject, commit not in parents) for commit, _, subject in found]


def _stashes(top: str, git: Git) -> list[LostCommit]:
    printed = git.ask(
        top, "rev-list", "--ignore-missing", "--walk-reflogs", "--format=%H %s", "refs/stash", "--"
    )
    entries = (line.partition(" ") for line in printed.split("\n")[1::2])
    return [
        LostCommit(top, commit, subject, stash=f"stash@{{{number}}}")
        for number, (commit, _, subject) in enumerate(entries)
    ]


def _is_applied(stash: str, top: str, git: Git) -> bool:
    # A third parent holds untracked files.
    if git.attempt(top, "rev-parse", "--verify", "--quiet", f"{stash}^3"):
        return False
    fields = git.ask(top, "diff-tree", "-r", "-z", "--no-renames", f"{stash}^", stash).split("\0")
    blobs = {path: entry.split()[3] for entry, path in zip(fields[::2], fields[1::2], strict=False)}
    if len(blobs) > _MOST_FILES or any(look(f"{top}/{path}") != "file" for path in blobs):
        return False
    hashes = git.attempt(top, "hash-object", "--no-filters", "--", *blobs) or ""
    return hashes.split() == list(blobs.values())
