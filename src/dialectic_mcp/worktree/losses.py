"""Answering a rule's question from the working tree."""

from collections.abc import Callable, Iterable

from dialectic_mcp.rules.gate.loss import Loss, LostCommit, LostFile
from dialectic_mcp.rules.gate.model import Question
from dialectic_mcp.worktree import discards, files, history, leaks
from dialectic_mcp.worktree.files import Lost, LostRepository, existing
from dialectic_mcp.worktree.git import Git, Unanswered
from dialectic_mcp.worktree.memory import fingerprint
from dialectic_mcp.worktree.surroundings import real, submodules_of, top_of

_ANSWERS: dict[str, Callable[[Question, Git], Iterable[Lost | str]]] = {
    "discard": discards.discarded,
    "collision": discards.collided,
    "submodules": discards.in_submodules,
    "clean": discards.cleaned,
    "sparse": discards.outside_the_cone,
    "worktree": discards.in_worktrees,
    "removal": files.removed,
    "overwrite": files.overwritten,
    "commits": history.commits,
    "stashes": history.stashes,
    "push": history.pushed,
    "secrets": leaks.committed,
}
MOST_LISTED = 10_000


def loss_of(question: Question, git: Git) -> Loss:
    """Find what would be lost. If git cannot say, or there is too much, the loss says so beside what was found."""
    found: dict[Lost | str, None] = {}
    unknown = ""
    try:
        for asked in _in_each_folder(question, git):
            for lost in _ANSWERS[question.about](asked, git):
                git.check_time()
                if len(found) == MOST_LISTED:
                    raise Unanswered(f"more than {MOST_LISTED:,} files or commits would go")
                found[
                    lost._replace(fingerprint=fingerprint(lost.path)) if isinstance(lost, LostFile) else lost
                ] = None
    except Unanswered as cause:
        unknown = str(cause)
    lost_files = tuple(each for each in found if isinstance(each, LostFile))
    commits = tuple(each for each in found if isinstance(each, LostCommit))
    holders = {each.repository for each in lost_files} | {each.repository for each in commits}
    return Loss(
        lost_files,
        commits,
        tuple(each for each in found if isinstance(each, str)),
        unknown,
        tuple(each.top for each in found if isinstance(each, LostRepository) and each.top in holders),
    )


def _in_each_folder(question: Question, git: Git) -> Iterable[Question]:
    """Put the question for each folder that its own stands for, and in which the command would act."""
    if question.about in ("removal", "overwrite"):
        yield question
        return
    for folder in map(real, existing(question.folder)):
        top = top_of(folder)
        if (not top and question.about != "secrets") or (
            question.about == "submodules" and not submodules_of(top)
        ):
            continue
        if question.setting and git.flag(folder, question.setting[0]) != question.setting[1]:
            continue
        # In a loop over folders, what each turn saves is saved in that turn's folder.
        saved = (
            each._replace(folder=folder) if each.folder == question.folder else each
            for each in question.saved
        )
        yield question._replace(folder=folder, saved=tuple(saved))
