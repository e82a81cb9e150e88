"""Asking git what a line's pushes would send that no remote has.

What any remote has counts as published, so that merging a fork's upstream asks for no review of others' work.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.gate.pushing import Push, pushes
from dialectic_mcp.rules.masking import mask_path
from dialectic_mcp.rules.observation.actions import Shell
from dialectic_mcp.rules.observation.outgoing import Outgoing, OutgoingFile, mark
from dialectic_mcp.rules.review import frozen
from dialectic_mcp.rules.shell.places import within
from dialectic_mcp.rules.shell.steps import steps
from dialectic_mcp.worktree import changes
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.surroundings import real, top_of

_ALONE = "Run the commands before the push first, and then the push by itself, with its folder written out."
_PLAIN_NAME = re.compile(r"\w[\w./-]{0,80}")


def outgoing(action: Shell) -> tuple[Outgoing, ...]:
    """List what each push of the line would send. It is empty if nothing would be."""
    if "git" not in action.line and "gh" not in action.line:
        return ()
    found: list[Outgoing] = []
    line = steps(action.line, action.folder, action.home, powershell=action.powershell)
    for push in dict.fromkeys(pushes(line, action.home, _alias)):
        root = top_of(real(push.folder)) if push.folder else ""
        writes_first = bool(root) and any(within(real(each), root) for each in push.written)
        if push.unforeseeable or writes_first or not push.folder:
            return (Outgoing(unknown=f"the line itself decides that as it runs. {_ALONE}"),)
        elsewhere = "" if root == top_of(real(action.folder)) else _shown(root)
        try:
            found += (replace(each, folder=elsewhere) for each in _of_push(Git(action.line), root, push))
        except (Unanswered, OSError) as error:
            cause = error if isinstance(error, Unanswered) else "a changed file cannot be read"
            return (Outgoing(unknown=f"{cause}. Try once more, and then tell the user."),)
    return tuple(each for each in found if each.sent or each.unknown)


def _alias(folder: str, name: str) -> str:
    """Return what a name stands for in git's settings, if anything."""
    with suppress(Unanswered):
        return Git().settings(folder).get(f"alias.{name.lower()}", "")
    return ""


def _of_push(git: Git, root: str, push: Push) -> Iterator[Outgoing]:
    if not root:
        return
    head = changes.commit_of(git, root, "HEAD")
    for tip, source in _tips(git, root, push.sources, head).items():
        if tip == head:
            yield _difference(git, root, tip, is_head=True, with_tree=push.commits)
        else:
            yield replace(_difference(git, root, tip, is_head=False, with_tree=False), source=_shown(source))


def _tips(git: Git, root: str, sources: tuple[str, ...], head: str | None) -> dict[str | None, str]:
    """Find the commits that these sources name, each with a name for it.

    One that git does not know, such as `$(git branch --show-current)`, is taken for the current branch.
    """
    tips: dict[str | None, str] = {}
    for source in sources:
        if "*" not in source:
            tips[changes.commit_of(git, root, source) or head] = source
            continue
        kind = "tags" if source.startswith("refs/tags/") else "heads"
        unpushed = set(git.ask(root, "rev-list", f"--glob=refs/{kind}/*", "--not", "--remotes").split())
        form = "--format=%(refname:short) %(objectname) %(*objectname)"
        for name, *_, commit in map(
            str.split, git.ask(root, "for-each-ref", form, f"refs/{kind}").splitlines()
        ):
            if commit in unpushed or commit == head:
                tips[commit] = name
    return tips


def _difference(git: Git, root: str, tip: str | None, *, is_head: bool, with_tree: bool) -> Outgoing:
    """Compare a commit, or the working tree on top of it, with where it parted from the remotes."""
    # After a merge, the nearest base makes the smallest review.
    bases = sorted(_bases(git, root, tip), key=lambda base: len(changes.committed(git, root, base, tip)))
    committed = set.intersection(*(set(changes.committed(git, root, base, tip)) for base in bases))
    if not (committed or with_tree):
        return Outgoing()
    edited = changes.uncommitted(git, root) if is_head else {}
    paths = sorted(committed | edited.keys() if with_tree else committed)
    if len(paths) > frozen.MOST_FILES:
        return Outgoing(
            unknown=f"{len(paths):,} files differ from the remote's, which no review can take. "
            "Review and push fewer commits at a time, or ask the user to push."
        )
    before = [changes.at_commit(git, root, base, paths) if base else {} for base in bases]
    at_tip = changes.at_commit(git, root, tip, paths) if tip else {}
    sent, absent = [], changes.FileSide()
    for path in paths:
        olds, new = [each.get(path, absent) for each in before], at_tip.get(path, absent)
        file = changes.on_disk(git, root, path, olds[0]) if is_head and edited.get(path, True) else absent
        news = [new]
        if with_tree and path in edited:
            news = [file]
        elif path not in edited and file.digest:
            # A review reads the file, whose bytes a filter may change before git stores them.
            news.append(file)
        edited_since = path in edited and not with_tree and file.digest != new.digest
        sent.append(OutgoingFile(_shown(path), _marks(path, olds), _marks(path, news), edited_since))
    return Outgoing(tuple(sent), _name_of(git, root, bases[0]))


def _marks(path: str, sides: list[changes.FileSide]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(mark(changes.name_of(path), each.digest, each.mode) for each in sides))


def _bases(git: Git, root: str, tip: str | None) -> list[str | None]:
    """List the latest commits of a tip's history that a remote has. A merge may have several; None is no commit."""
    if tip is None:
        return [None]
    listed = git.ask(root, "rev-list", "--boundary", tip, "--not", "--remotes", "--").split()
    if not listed:
        return [tip]
    known = [each[1:] for each in listed if each.startswith("-")]
    if known[1:]:
        known = git.ask(root, "merge-base", "--independent", *known).split()
    return [*known] or [None]


def _name_of(git: Git, root: str, base: str | None) -> str:
    """Name a base as a remote's branch if one is there, and else by its id."""
    if base is None:
        return frozen.NO_COMMIT
    names = git.ask(root, "for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", base, "refs/remotes")
    plain = (each for each in names.split() if _PLAIN_NAME.fullmatch(each) and each == mask_path(each))
    return next((each for each in plain if not each.endswith("/HEAD")), base[:12])


def _shown(name: str) -> str:
    return printable(mask_path(changes.name_of(name)))
