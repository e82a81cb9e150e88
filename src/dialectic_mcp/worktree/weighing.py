"""Whether the built-in rules hold a call: the rules' stakes, settled by what is on the disk."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dialectic_mcp.rules.gate.builtin import examine, examine_edit
from dialectic_mcp.rules.gate.model import OwnFiles, Place, Stake, Weighed
from dialectic_mcp.rules.shell.places import absolute, same
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.losses import described, fingerprinted, loss_of
from dialectic_mcp.worktree.surroundings import branches_of, guessed_place, place_of, real

_LARGEST_SETTINGS = 1 << 20


def weigh(
    line: str,
    folder: str,
    own_files: OwnFiles,
    allow: Iterable[str],
    *,
    powershell: bool = False,
    ask_git: bool = True,
    project: str = "",
    home: str = "",
) -> Weighed | None:
    """Say why a shell line is held, or None to let it through.

    The project is the working tree around `project`, or else around `folder`. Without `ask_git` no file
    is touched: that folder itself is taken as the root, and an answer that needs git has `depends` set.
    """
    place = (
        place_of(folder, own_files, project, home) if ask_git else guessed_place(folder, own_files, project)
    )
    if ask_git and ("push" in line or "refs/heads" in line):
        default, current = branches_of(place.folder)
        place = place._replace(default_branch=default, current_branch=current)
    stakes = examine(line, place, powershell=powershell, allow=allow)
    if not stakes:
        return None
    for stake in stakes:
        if stake.question is None:
            return _held(stake)
    if not ask_git:
        return Weighed(stakes[0].rule, stakes[0].why, stakes[0].safe_way, depends=True)
    return _asked(stakes, place)


def weigh_edit(
    path: str, before: str | None, after: str, folder: str, own_files: OwnFiles, *, read_files: bool = True
) -> Weighed | None:
    """Say why a file tool may not replace `before` with `after`, or None to let it through.

    `before` is None where the whole file is written. Without `read_files` no file is touched.
    """
    place = place_of(folder, own_files) if read_files else guessed_place(folder, own_files)
    path = absolute(place.home + path[1:] if path.startswith("~/") else path, place.folder)
    if read_files:
        own = place.own
        path = real(path)
        place = place._replace(
            own=OwnFiles(real(own.config), real(own.database), tuple(map(real, own.hook_files)))
        )
        if any(same(path, each) for each in place.own.hook_files):
            before, after = _whole_texts(Path(path), before, after)
    stakes = examine_edit(path, before, after, place)
    return _held(stakes[0]) if stakes else None


def _whole_texts(file: Path, before: str | None, after: str) -> tuple[str | None, str]:
    """The file as it is and as it would be, where that can be worked out."""
    try:
        if not file.exists():
            return before or "", after
        if not file.is_file() or file.stat().st_size > _LARGEST_SETTINGS:
            return before, after
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return before, after
    if before is None:
        return text, after
    return (text, text.replace(before, after)) if before and before in text else (before, after)


def _asked(stakes: Sequence[Stake], place: Place) -> Weighed | None:
    git = Git()
    losing = []
    stake = stakes[0]
    try:
        for stake in stakes:
            loss = loss_of(stake.question, git) if stake.question else None
            if loss and (loss.files or loss.others):
                losing.append((stake, loss))
        if not losing:
            return None
        stake, losses = losing[0][0], [loss for _, loss in losing]
        lost, named = described(losses, place.root), fingerprinted(losses, git)
    except Unanswered as cause:
        lost, named = (f"unknown, because {cause}",), ()
    return Weighed(stake.rule, stake.why, stake.safe_way, lost=lost, named_files=named)


def _held(stake: Stake) -> Weighed:
    return Weighed(stake.rule, stake.why, stake.safe_way)
