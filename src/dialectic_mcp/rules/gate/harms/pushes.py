"""Pushes that rewrite or delete what other people build on."""

from collections.abc import Iterator, Sequence

from dialectic_mcp.rules.gate.model import Question, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Abbreviated

SHARED_BRANCH = Rule(
    "shared-branch",
    "It rewrites or deletes a shared branch, and other people's commits may go with it.",
    "Push to a branch of your own, or undo commits with `git revert`.",
)
TAG = Rule(
    "published-tag",
    "It moves or deletes the tag of a published release.",
    "Tag a newer version.",
)

_VERSION = regex(r"refs/tags/.+|v\d+(?:\.\d+)+(?:-[\w.]+)?|\d+\.\d+\.\d+")


def is_shared(branch: str) -> bool:
    """Whether others build on a branch of this name, in any repository."""
    return branch in ("main", "master", "develop", "*") or branch.startswith("release")


def onto(branch: str, folder: str) -> Stake:
    """Make the stake of rewriting a remote's branch. By another name, it may still be the default branch."""
    if is_shared(branch):
        return Stake(*SHARED_BRANCH)
    return Stake(*SHARED_BRANCH, Question("push", folder, (f":{branch}",)), "on_surprise")


def push(arguments: Sequence[str], folder: str, current: str) -> Iterator[Stake]:
    """Examine the arguments of `git push`. `current` is the branch that the line has switched to, if any."""
    given = Abbreviated(arguments, "-o --push-option --repo --receive-pack --exec")
    if given.has("-n --dry-run"):
        return
    forced = given.has("-f --force --force-with-lease")
    deletes = given.has("-d --delete")
    every_branch = given.has("--all --branches") or any("heads/*" in word for word in given.operands)
    if given.has("--mirror") or (every_branch and (forced or given.has("--prune"))):
        yield Stake(*SHARED_BRANCH)
    if forced and given.has("--tags"):
        yield Stake(*TAG)
    for refspec in given.operands[1:] or [""]:
        if not (forced or deletes or refspec.startswith(("+", ":"))):
            continue
        _, colon, target = refspec.lstrip("+").rpartition(":")
        target = target.removeprefix("refs/heads/")
        if target in ("", "HEAD", "@") or target.startswith("$"):
            if deletes or refspec.startswith(":"):
                continue
            if not current:
                yield Stake(*SHARED_BRANCH, Question("push", folder, ("HEAD" if target else "",)))
                continue
            target = current
        if _VERSION.fullmatch(target):
            yield Stake(*TAG)
        elif colon or deletes or is_shared(target):
            yield onto(target, folder)
        else:
            yield Stake(*SHARED_BRANCH, Question("push", folder, (target,)), "on_surprise")
