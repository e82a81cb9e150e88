"""Pushes that rewrite or delete what other people build on."""

import re
from collections.abc import Iterator, Sequence

from dialectic_mcp.rules.gate.model import Place, Question, Rule, Stake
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

_VERSION = re.compile(r"refs/tags/.+|v\d+(?:\.\d+)+(?:-[\w.]+)?|\d+\.\d+\.\d+")


def is_shared(branch: str, default: str) -> bool:
    """Whether others build on a branch of this name."""
    return branch in ("main", "master", "develop", default or "main") or branch.startswith("release")


def push(arguments: Sequence[str], folder: str, current: str, place: Place) -> Iterator[Stake]:
    """Examine the arguments of `git push`. `current` is the branch in `folder`, if that is known."""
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
    unsure = []
    for refspec in given.operands[1:] or ["HEAD"]:
        if not (forced or deletes or refspec.startswith(("+", ":"))):
            continue
        target = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        if target in ("HEAD", "@") or target.startswith("$"):
            if deletes or refspec.startswith(":"):
                continue
            target = current or "HEAD"
        if is_shared(target, place.default_branch) or target == "*":
            yield Stake(*SHARED_BRANCH)
        elif _VERSION.fullmatch(target):
            yield Stake(*TAG)
        elif target == "HEAD" or folder != place.folder:
            unsure.append(target)
    if unsure:
        yield Stake(*SHARED_BRANCH, Question("push", folder, tuple(unsure)))
