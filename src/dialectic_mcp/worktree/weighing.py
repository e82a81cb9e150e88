"""Whether the built-in rules hold a call: the rules' stakes, settled by what is on the disk."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dialectic_mcp.rules.gate.builtin import every_stake, examine, examine_edit, examine_write
from dialectic_mcp.rules.gate.folders import is_precious
from dialectic_mcp.rules.gate.harms.disks import TOP_FOLDER
from dialectic_mcp.rules.gate.harms.own_files import ALWAYS_GUARDED
from dialectic_mcp.rules.gate.loss import OUT_OF_SIGHT, Loss, LostFile
from dialectic_mcp.rules.gate.model import OwnFiles, Place, Question, Stake, Weighed
from dialectic_mcp.rules.shell.places import absolute, fixed_part, same, within
from dialectic_mcp.worktree.files import MOST_PATHSPECS, existing
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.losses import loss_of
from dialectic_mcp.worktree.memory import clean_among, fingerprint
from dialectic_mcp.worktree.surroundings import guessed_place, look, place_of, real, top_of

_LARGEST_SETTINGS = 1 << 20
# With more lost files than this, it is not looked up whether all are the agent's own.
_MOST_NAMED = 200


class LineAtStake:
    """A shell line in a place on this machine, read once for all that is asked about it."""

    def __init__(self, line: str, place: Place, *, powershell: bool = False) -> None:
        self._line, self._place, self._powershell = line, place, powershell
        self._stakes = every_stake(line, place, powershell=powershell)

    def loss(self) -> Loss:
        """Find all the work that the line is seen to discard, delete or replace, whether it is held or not."""
        about_work = [stake for stake in self._stakes if stake.rule not in ALWAYS_GUARDED]
        return _whole_loss(about_work, self._place, Git(self._line))

    def weigh(self, allow: Sequence[str], uncopied: Mapping[str, str] = {}) -> Weighed | None:
        """Say why the line is held, or None to let it through.

        `uncopied` says why not of each file or commit that could not be copied.
        """
        stakes = self._stakes
        if stakes and allow:
            # A pattern matches commands, and a stake does not say which command it came from.
            stakes = every_stake(self._line, self._place, powershell=self._powershell, allow=allow)
        return _settled(stakes, self._place, uncopied, self._line)


def weigh(
    line: str,
    folder: str,
    own_files: OwnFiles,
    allow: Sequence[str],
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
    if ask_git:
        place = place_of(folder, own_files, project, home)
        return LineAtStake(line, place, powershell=powershell).weigh(allow)
    stakes = examine(line, guessed_place(folder, own_files, project), powershell=powershell, allow=allow)
    if not stakes:
        return None
    stake = next((each for each in stakes if each.is_certain), stakes[0])
    return Weighed(stake.rule, stake.why, stake.safe_way, depends=not stake.is_certain, loss=OUT_OF_SIGHT)


def loss_of_line(
    line: str, folder: str, *, powershell: bool = False, project: str = "", home: str = ""
) -> Loss:
    """Find the work that a line would lose if it ran in this folder."""
    return LineAtStake(line, place_of(folder, OwnFiles(), project, home), powershell=powershell).loss()


def loss_of_write(path: str, folder: str, *, project: str = "") -> Loss:
    """Find the work that a file tool would replace by writing this whole file."""
    place = place_of(folder, OwnFiles(), project)
    return _whole_loss(examine_write(_resolved(path, place), place), place, Git())


def root_for_names(folder: str, project: str = "") -> str:
    """Find the folder from which the paths of a loss are written."""
    return real(place_of(folder, OwnFiles(), project).root)


def weigh_edit(
    path: str,
    before: str | None,
    after: str,
    folder: str,
    own_files: OwnFiles,
    *,
    read_files: bool = True,
    uncopied: Mapping[str, str] = {},
) -> Weighed | None:
    """Say why a file tool may not replace `before` with `after`, or None to let it through.

    `before` is None where the whole file is written. Without `read_files` no file is touched.
    """
    place = place_of(folder, own_files) if read_files else guessed_place(folder, own_files)
    path = _resolved(path, place)
    overwrites = examine_write(path, place) if read_files and before is None else ()
    by_name = examine_edit(path, before, after, place._replace(own=OwnFiles()))
    if read_files:
        path = real(path)
        place = place._replace(own=place.own.spelled(real))
        if any(same(path, each) for each in place.own.hook_files):
            before, after = _whole_texts(Path(path), before, after)
    return _settled((*by_name, *examine_edit(path, before, after, place), *overwrites), place, uncopied)


def _resolved(path: str, place: Place) -> str:
    if path.startswith("~/"):
        path = place.home + path[1:]
    return place.usual_name(absolute(path, place.folder))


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


def _settled(
    stakes: Sequence[Stake], place: Place, uncopied: Mapping[str, str], line: str = ""
) -> Weighed | None:
    """Ask the tree about each stake that may hold the call, and say why it is held if one does."""
    asked = [stake for stake in stakes if stake.held != "until_copied" or uncopied]
    if not asked:
        return None
    git = Git(line)
    answers = [(stake, _answer(stake, place, git)) for stake in _in_force(asked)]
    answers = [(stake, loss.marked(uncopied).without_copied()) for stake, loss in answers]
    holding = [(stake, loss) for stake, loss in answers if stake.is_certain or loss]
    if not holding:
        return None
    first, its_loss = next((each for each in holding if each[0].is_certain), holding[0])
    held_over = sum((loss for _, loss in holding), Loss())
    loss = held_over + _whole_loss([stake for stake in stakes if stake.held == "until_copied"], place, git)
    loss, root = loss.marked(uncopied), real(place.root)
    way = "" if first.is_certain or its_loss.others else held_over.way_to_keep(top_of(real(place.folder)))
    is_named = all(_names_paths(stake) for stake, _ in holding) and len(held_over.files) <= _MOST_NAMED
    named = held_over.files if is_named and held_over == Loss(held_over.files) else ()
    files = tuple((each.path, each.fingerprint) for each in named)
    return Weighed(first.rule, first.why, way or first.safe_way, False, loss.lines(root), files, loss)


def _whole_loss(stakes: Sequence[Stake], place: Place, git: Git) -> Loss:
    """Join the answers. Those that hold the call come first, so that a file in both is not marked as passing."""
    ordered = sorted(_in_force(stakes), key=lambda stake: stake.held == "until_copied")
    return sum((_answer(stake, place, git) for stake in ordered), Loss())


def _in_force(stakes: Sequence[Stake]) -> list[Stake]:
    """Leave out the stakes in the scripts that git has as they are, and join those that are alike."""
    scripts = {stake.script for stake in stakes if stake.script}
    committed = clean_among(scripts) if scripts else set()
    return _joined([stake for stake in stakes if stake.script not in committed])


def _joined(stakes: Sequence[Stake]) -> list[Stake]:
    """Join the stakes that differ only in the one path that they name, so that git is not run for each path."""
    joined: dict[object, Stake] = {}
    for at, stake in enumerate(stakes):
        question = stake.question
        if question is None or not _is_about_one_path(question):
            joined[at] = stake
            continue
        alike = (stake._replace(question=question._replace(names=())), at // MOST_PATHSPECS)
        if alike in joined and (earlier := joined[alike].question):
            question = question._replace(names=earlier.names + question.names)
        joined[alike] = stake._replace(question=question)
    return list(joined.values())


def _is_about_one_path(question: Question) -> bool:
    if question.about not in ("discard", "collision", "overwrite") or question.kept:
        return False
    # A pathspec that starts with a colon may exclude what the others name.
    return len(question.names) == 1 and not question.names[0].startswith(":")


def _answer(stake: Stake, place: Place, git: Git) -> Loss:
    question = stake.question
    if question is None or (stake.held == "always" and _is_vast(question, place)):
        return OUT_OF_SIGHT
    loss = loss_of(question, git)
    if stake.held == "until_copied":
        if loss.unknown:
            loss = _named_files(question)
        return replace(loss, files=tuple(each._replace(copy_suffices=True) for each in loss.files))
    # Where git is missing or cannot read the repository, harmless words are believed. Where it is slow, they are not.
    looks_harmless = stake.held == "on_surprise" and not any(map(is_precious, question.names))
    if looks_harmless and loss == Loss(unknown=loss.unknown) and not git.is_late:
        return Loss()
    return loss


def _named_files(question: Question) -> Loss:
    """Where git cannot say whether the files that a call names are work, copying them settles it."""
    paths = (path for name in question.names if "**" not in name for path in existing(name))
    if question.about == "overwrite":
        paths = (real(path) for path in paths)
    files = (path for path in paths if look(path) == "file")
    return Loss(tuple(LostFile(path, "not in git", fingerprint=fingerprint(path)) for path in files))


def _is_vast(question: Question, place: Place) -> bool:
    """Whether a removal takes a whole home or a folder of the system, which is not worth walking."""
    starts = [fixed_part(name) for name in question.names]
    return any(within(place.home, start) or TOP_FOLDER.fullmatch(start) for start in starts)


def _names_paths(stake: Stake) -> bool:
    """Whether the command picks out paths. One that takes the whole tree, as `git checkout .` does, picks none."""
    question = stake.question
    if question is None or stake.is_certain or not question.names:
        return False
    if question.about not in ("discard", "collision", "clean", "removal", "overwrite"):
        return False
    top = top_of(question.folder)
    return not any(name.startswith(":") or absolute(name, question.folder) == top for name in question.names)
