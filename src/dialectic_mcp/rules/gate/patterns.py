"""Matching a shell line or a tool's call against the user's patterns."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from dialectic_mcp.rules.gate.limits import LONGEST, unquoted
from dialectic_mcp.rules.gate.tools import spelling
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.commands import Command, commands
from dialectic_mcp.rules.shell.syntax import Reader
from dialectic_mcp.rules.shell.wrappers import GIT_OPTIONS, SHELLS, program_name, skip_options

# A pattern may name a wrapper ("sudo *"). This many layers are tried besides the innermost.
_LAYERS = 8

_WILDCARD = regex(r"\[[^\]]+\]|[*?\s]")
_SPANS_COMMANDS = regex(r"^\*|^cd |[;&|<>`()]")
_TOOL = regex(r"([A-Z]\w*)\((.*)\)", re.DOTALL)
_SHELL_TOOLS = ("Bash", "PowerShell", "Shell")
# A full name, or a tool's own in snake case, and perhaps a glob for its arguments.
_NAMES_TOOL = regex(r"(mcp__\S+|[\w*?-]*_[\w*?-]*)(?:\s+([*{].*))?", re.DOTALL)
_MISTAKES = [
    (r"[“”‘’]", "it has curly quotes"),
    (r"(?:^|\s)[–—]\w", "it has a long dash where an option has hyphens"),
    (
        r"^\^|\\[sbwd][+*]?(?:\W|$)|\\s[+*]|\w\.[*+] ?-|\w\$$",
        "it is a regular expression, and patterns are globs",
    ),
    (r"^-", "it starts with an option, and a pattern starts with the program or with *"),
    (r"^(?:DROP|TRUNCATE|DELETE FROM)\b", "it is SQL, which a client is given: put * before and after it"),
    (r"^[A-Z]\w*\([^)]*$", "its bracket is never closed"),
]


def high_stakes(command: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches a command, or a chain of commands, that the line would run.

    A pattern that speaks of more than one command is tried on the line as a whole too.
    """
    globs = _globs(patterns)
    if not globs:
        return False
    if len(command) > LONGEST:
        bare = unquoted(command)
        return any(_in_order(_WILDCARD.split(unquoted(glob)), bare) for glob in globs)
    line = " ".join(command.split())
    if any(fnmatchcase(line, glob) for glob in globs if _SPANS_COMMANDS.search(glob)):
        return True
    return bool(matching(commands(command), globs))


def lists_call(text: str, patterns: Iterable[str], *, in_doubt: bool) -> bool:
    """Whether a pattern matches the text of a tool's call. `in_doubt` is as for `spelling.is_named`."""
    name, _, arguments = text.partition(" ")
    forms = filter(None, (_NAMES_TOOL.fullmatch(pattern.strip()) for pattern in patterns))
    return any(
        spelling.is_named(name, form[1], in_doubt=in_doubt)
        and (not form[2] or fnmatchcase("".join(arguments.split()), "".join(form[2].split())))
        for form in forms
    )


def matching(parts: Sequence[Command], patterns: Iterable[str]) -> set[int]:
    """The places of the commands that a pattern matches, alone or as a link of its chain."""
    chains = [chain for glob in _globs(patterns) for chain in ([({glob}, "")], _links(glob))]
    spelled = [(_spellings(part), part.after) for part in parts] if chains else []
    places: set[int] = set()
    for chain in chains:
        for first in range(len(spelled) - len(chain) + 1):
            links = zip(chain, spelled[first : first + len(chain)], strict=True)
            if all(
                wanted in ("", after) and any(fnmatchcase(text, glob) for glob in globs for text in texts)
                for (globs, wanted), (texts, after) in links
            ):
                places.update(range(first, first + len(chain)))
    return places


def never_matches(pattern: str) -> str | None:
    """Say why a pattern cannot match what its author meant, or None if it can."""
    text = pattern.strip()
    if re.match(r"(?i)mcp[_:(]", text) and not re.fullmatch(r"(?s)mcp__[^\s(){}:]+(?:\s+[*{].*)?", text):
        return "a tool is named as mcp__SERVER__TOOL, and a glob for its arguments follows after a space"
    tool = _TOOL.fullmatch(text)
    if tool and tool[1] not in _SHELL_TOOLS:
        return f"it names the tool {tool[1]}, and patterns match only shell commands and other servers' tools"
    text = tool[2].strip() if tool else text
    if not text:
        return "it is empty"
    return next((why for form, why in _MISTAKES if re.search(form, text)), None)


def spelling_key(line: str) -> str:
    """Make a text that is equal for the same command in another spelling.

    Spaces, quotes, redirections of output and a trailing `;` do not count. What a command reads does.
    """
    if spelling.call_in(line):
        return spelling.canonical(line)
    if len(line) > LONGEST:
        return " ".join(unquoted(line).split()).rstrip("; ")
    found = commands(line)
    spelled = []
    for at, part in enumerate(found):
        # The text that goes to a shell is left out: its commands follow.
        words = part.words[: part.starts[-1] + 1] if part.delegates and part.program in SHELLS else part.words
        # Where writing is all that a command does, the file is the point of it.
        only_writes = part.program in ("", ":", "true", "echo", "printf", "cat")
        files = [
            (how, target)
            for how, target in part.redirects
            if how.endswith("<") or (only_writes and target not in ("/dev/null", "1", "2"))
        ]
        after = "" if part.after == ";" or at == len(found) - 1 else part.after
        spelled.append((words, files, part.stdin.strip(), after))
    return repr(spelled)


def _globs(patterns: Iterable[str]) -> list[str]:
    """The globs that the patterns stand for. Claude Code's `Bash(npm publish:*)` gives several."""
    globs = []
    for pattern in patterns:
        glob = " ".join(pattern.split())
        if (tool := _TOOL.fullmatch(glob)) and tool[1] in _SHELL_TOOLS:
            glob = tool[2].strip()
            globs.append(glob.removesuffix(" *"))
        if glob.endswith(":*"):
            globs += [glob[:-2], f"{glob[:-2]} *"]
        globs.append(glob)
    return [glob for glob in dict.fromkeys(globs) if glob.strip()]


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
    """The command from each of its layers inward, with and without directory, redirections and input."""
    redirects = _redirections(command.redirects)
    forms: list[Sequence[str]] = []
    for start in {*command.starts[:_LAYERS], command.starts[-1]}:
        words = command.words[start:]
        forms += [words, (program_name(words[0]), *words[1:])] if words else [words]
    if command.program == "git":
        forms.append(("git", *command.argv[skip_options(command.argv, 1, GIT_OPTIONS) :]))
    tails = [[], redirects, [command.stdin]]
    return {_spell([*words, *tail]) for words in forms for tail in tails}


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
