"""Matching a shell line against the user's high-stakes patterns."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from dialectic_mcp.gate.limits import LONGEST, unquoted
from dialectic_mcp.shell.commands import Command, commands
from dialectic_mcp.shell.syntax import Reader
from dialectic_mcp.shell.wrappers import GIT_OPTIONS, program_name, skip_options

# A pattern may name a wrapper ("sudo *"). This many layers are tried besides the innermost.
_LAYERS = 8

_WILDCARD = re.compile(r"\[[^\]]+\]|[*?\s]")


def high_stakes(command: str, patterns: Iterable[str]) -> bool:
    """Whether a glob matches the whole line, or a command or chain of commands that it would run."""
    globs = [" ".join(pattern.split()) for pattern in patterns if pattern.strip()]
    if not globs:
        return False
    if len(command) > LONGEST:
        bare = unquoted(command)
        return any(_in_order(_WILDCARD.split(unquoted(glob)), bare) for glob in globs)
    line = " ".join(command.split())
    parts = [(_spellings(part), part.after) for part in commands(command)]
    return any(
        fnmatchcase(line, glob) or _runs([({glob}, "")], parts) or _runs(_links(glob), parts)
        for glob in globs
    )


def _runs(chain: list[tuple[set[str], str]], parts: list[tuple[set[str], str]]) -> bool:
    """Whether consecutive parts match the chain's globs and are joined by its operators."""
    return bool(chain) and any(
        all(
            after in ("", parts[at][1]) and any(fnmatchcase(text, g) for g in globs for text in parts[at][0])
            for at, (globs, after) in enumerate(chain, first)
        )
        for first in range(len(parts) - len(chain) + 1)
    )


def _links(glob: str) -> list[tuple[set[str], str]]:
    """The glob read as shell, so that its own quoting, spacing and directory do not matter either."""
    if re.search(r"[()`#{]|<<", glob):
        return []
    links = []
    for node in Reader(glob).nodes:
        words, redirects = node.words, _redirections(node.redirects)
        globs = {_spell([*words, *redirects])}
        if words and (name := program_name(words[0]))[:1].isalnum():
            globs.add(_spell([name, *words[1:], *redirects]))
        links.append((globs, node.after))
    return links


def _spellings(command: Command) -> set[str]:
    """The command from each of its layers inward, with and without directory and redirections."""
    redirects = _redirections(command.redirects)
    forms: list[Sequence[str]] = []
    for start in {*command.starts[:_LAYERS], command.starts[-1]}:
        words = command.words[start:]
        forms += [words, (program_name(words[0]), *words[1:])] if words else [words]
    if command.program == "git":
        forms.append(("git", *command.argv[skip_options(command.argv, 1, GIT_OPTIONS) :]))
    return {_spell([*words, *tail]) for words in forms for tail in ([], redirects)}


def _redirections(redirects: Iterable[tuple[str, str]]) -> list[str]:
    return [word for redirect in redirects for word in redirect]


def _spell(words: Iterable[str]) -> str:
    return " ".join(" ".join(words).split())


def _in_order(words: list[str], text: str) -> bool:
    at = 0
    for word in words:
        if (at := text.find(word, at)) < 0:
            return False
        at += len(word)
    return True
