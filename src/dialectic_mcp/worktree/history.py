"""The commits, stashes and shared branches that a command would lose, each as a short line."""

import re

from dialectic_mcp.rules.gate.harms.pushes import is_shared
from dialectic_mcp.rules.gate.model import Question
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.surroundings import branches_of, look, top_of

_MOST_FILES = 200


def commits(question: Question, git: Git) -> list[str]:
    """List the commits that no branch, tag or remote would have once these branches have moved or gone."""
    folder = question.folder
    listed = git.attempt(folder, "for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", "refs/heads") or ""
    branches = {line[1:]: line[0] == "*" for line in listed.splitlines()}
    current = [name for name, is_current in branches.items() if is_current]
    going = [name for name in question.names if name in branches]
    if any("$" in name for name in question.names):
        going = [name for name in branches if name not in current]
    tips = [f"refs/heads/{name}" for name in going]
    if "HEAD" in question.names and branches:
        going, tips = [*going, *current], [*tips, "HEAD"]
    if not tips:
        return []
    # A revision that is only known at run time keeps nothing for certain.
    kept = [each for each in question.kept if "$" not in each and not each.startswith("-")]
    others = [*(f"--exclude={name}" for name in going), "--branches", "--remotes", "--tags", *kept]
    printed = git.ask(folder, "rev-list", "--ignore-missing", "--format=%h %s", *tips, "--not", *others, "--")
    return [f"commit {line}" for line in printed.split("\n")[1::2]]


def stashes(question: Question, git: Git) -> list[str]:
    """List the stashes that would go, but for one whose changes are all in the working tree."""
    printed = git.attempt(question.folder, "rev-list", "--walk-reflogs", "--format=%H %s", "refs/stash", "--")
    entries = (printed or "").split("\n")[1::2]
    numbers = [re.fullmatch(r"(?:stash@\{)?(\d{1,9})\}?", name) for name in question.names]
    wanted = {int(number[1]) for number in numbers if number} if numbers and all(numbers) else None
    lost = []
    for number, entry in enumerate(entries):
        commit, _, subject = entry.partition(" ")
        if wanted is None or (number in wanted and not _is_applied(commit, top_of(question.folder), git)):
            lost.append(f"stash@{{{number}}}: {subject}")
    return lost


def pushed(question: Question, git: Git) -> list[str]:
    """List the shared branches among those that a forced push would go to."""
    default, current = branches_of(question.folder)
    if "HEAD" in question.names and not current and top_of(question.folder):
        current = (git.attempt(question.folder, "symbolic-ref", "--short", "HEAD") or "").strip()
    names = [current if name == "HEAD" else name for name in question.names]
    return [f"the remote's branch {name}" for name in names if name and is_shared(name, default)]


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
