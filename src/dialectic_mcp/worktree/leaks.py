"""The secrets that a commit would add to the history."""

import posixpath
from collections.abc import Iterator, Sequence

from dialectic_mcp.rules.gate.model import Question
from dialectic_mcp.rules.gate.secrets import is_private_env, private_keys, secret_values
from dialectic_mcp.rules.shell.places import reaches
from dialectic_mcp.worktree.files import existing, states_of, upwards
from dialectic_mcp.worktree.git import Git
from dialectic_mcp.worktree.surroundings import read, real, top_of

_LONGEST = 1 << 20


def committed(question: Question, git: Git) -> Iterator[str]:
    """Name each file in which the commit would add a secret. The secret itself is never named."""
    top = top_of(question.folder)
    if not top:
        yield from _in_new_repository(question)
        return
    files = _taken(top, question, git)
    folders = {top, *(f"{top}/{each}" for name in files for each in upwards(posixpath.dirname(name)))}
    envs = [path for folder in folders | {question.folder} for path in existing(f"{folder}/.env*")]
    values = {
        value
        for path in envs
        if is_private_env(posixpath.basename(path))
        for value in secret_values(read(path))
    }
    for name, (is_new, is_as_on_disk) in files.items():
        git.check_time()
        text = (
            read(f"{top}/{name}", _LONGEST)
            if is_as_on_disk
            else git.attempt(top, "cat-file", "blob", f":0:{name}")
        )
        if text and is_new and is_private_env(posixpath.basename(name)):
            yield f"the secrecy of {name}"
        elif found := private_keys(text or "") | {value for value in values if value in (text or "")}:
            # A value that the example has too is a default for development.
            known = [
                git.attempt(top, "cat-file", "blob", f"HEAD:{each}") or "" for each in (name, ".env.example")
            ]
            if any(secret not in "".join(known) for secret in found):
                yield f"the secrecy of a key or password in {name}"


def _taken(top: str, question: Question, git: Git) -> dict[str, tuple[bool, bool]]:
    """For each file that the commit takes: whether it is new, and whether it goes in as it is on the disk."""
    states = {state for each in question.saved for state in each.states}
    options = [
        "-uall" if "untracked" in states else "-uno",
        *(["--ignored=matching"] if "ignored" in states else []),
    ]
    taking = [(each.states, [real(path) or top for path in each.paths] or [top]) for each in question.saved]
    left_out = [real(path) for path in question.kept]
    files = {}
    for letters, name in git.status(top, *options):
        git.check_time()
        path = f"{top}/{name}"
        taken = {state for states, paths in taking if _is_among(path, paths) for state in states} & states_of(
            letters
        )
        # `.gitignore` does not keep out what is staged already.
        if taken and not _is_among(path, [each for each in left_out if letters == "??" or "**" not in each]):
            files[name] = (letters[0] in "A?!", taken != {"staged"} or letters[1] == " ")
    return files


def _in_new_repository(question: Question) -> Iterator[str]:
    """Look at a folder that the line is about to make a repository of."""
    path = f"{question.folder}/.env"
    is_added = any(
        "untracked" in each.states and _is_among(path, each.paths or [path]) for each in question.saved
    )
    is_ignored = ".env" in read(f"{question.folder}/.gitignore") or _is_among(path, question.kept)
    if is_added and read(path) and not is_ignored:
        yield "the secrecy of .env"


def _is_among(path: str, globs: Sequence[str]) -> bool:
    return any(reaches(each, path, tree=True) for each in globs)
