"""What the record keeps as text. Every text is masked first and cut afterwards, so no cut hides a secret."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.gate.tools.spelling import call_in, text_of
from dialectic_mcp.rules.masking import (
    mask,
    mask_arguments,
    mask_command,
    mask_path,
    mask_request,
    secrets_in,
)
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.errors import MOST_BYTES, headline
from dialectic_mcp.rules.observation.model import Excerpt, TestRun
from dialectic_mcp.rules.observation.shell_line import ShellLine
from dialectic_mcp.rules.regexes import regex

LONGEST_COMMAND = 2000
# Of a tool's call that somebody is to approve: in its review, and with its denial.
LONGEST_ACTION, LONGEST_HELD = 2**20, 100_000
LONGEST_NAME = 300
LONGEST_REQUEST = 500
# How much of a longer text is masked at all. It is far more than is kept.
_MASKED = 20_000
_HERE_STRING = regex(r"@'\r?\n(?:(?!'@).*+\n)*+(?:'@|.*+\Z)")
_WRITES_IN_POWERSHELL = regex(r"\b(?:Set-Content|Add-Content|Out-File)\b", re.IGNORECASE)
_EVALUATES = regex(r"\b(?:iex|Invoke-Expression)\b", re.IGNORECASE)
_UNSTORABLE = regex("[\0\ud800-\udfff]")


def of_call(call: HostCall, folder: str, line: ShellLine | None = None) -> Excerpt:
    """Keep a call's command or path, and its folder. `line` is its command, if that is already read."""
    command = None
    if call.given is not None:
        command = clipped(
            _masked_call(call.tool, call.given, LONGEST_COMMAND - LONGEST_NAME), LONGEST_COMMAND
        )
    elif call.command:
        command = _masked_command(_start(_without_file_content(call, line)))
    return Excerpt(tool=_name(call.tool), command=command, path=_name(call.path), folder=_name(folder))


# One request needs it several times, also while it holds the write lock, and a long action takes seconds.
@lru_cache(maxsize=2)
def masked_action(text: str) -> str:
    """Mask the text by which a review names an action. A tool's call is cut only past `LONGEST_ACTION`."""
    tool, arguments = call_in(text) or ("", None)
    return mask_command(text) if arguments is None else _masked_call(tool, arguments, LONGEST_ACTION)


def with_whole(excerpt: Excerpt, action: str) -> Excerpt:
    """Add a held call's whole text if its command may be cut, since the end may be why it is held."""
    if "…" not in (excerpt.command or ""):
        return excerpt
    text, half = masked_action(action), LONGEST_HELD // 2
    if len(text) > LONGEST_HELD:
        text = f"{text[:half]} [{len(text) - LONGEST_HELD:,} characters are not shown] {text[-half:]}"
    return replace(excerpt, whole_command=text)


def _masked_call(tool: str, arguments: Mapping[str, object], most: int) -> str:
    return _UNSTORABLE.sub("?", text_of(masked_name(tool), mask_arguments(tool, arguments, most)))


def with_loss(excerpt: Excerpt, lost: Sequence[str], project: str, *, powershell: bool) -> Excerpt:
    """Add the lines that name what a call would lose, and what it was weighed with."""
    names = tuple(map(masked_name, lost))
    return replace(excerpt, lost=names or None, project=_name(project), powershell=powershell or None)


def with_result(excerpt: Excerpt, call: HostCall, error: str, tests: TestRun | None) -> Excerpt:
    """Add the lines that name the error, and a test run. A secret of the call is masked where they echo it."""
    if not (error or tests):
        return excerpt
    known = _secrets_of(call) if error or (tests and tests.failing) else []
    if tests:
        tests = replace(
            tests, failing=tuple(clipped(mask(_start(name), known), LONGEST_NAME) for name in tests.failing)
        )
    # A mask can be longer than what it hides.
    error = mask(_start(error), known).encode()[:MOST_BYTES].decode(errors="ignore")
    return replace(excerpt, error=error or None, headline=headline(error) or None, tests=tests)


def _secrets_of(call: HostCall) -> list[str]:
    if call.given is None:
        return secrets_in(_start(call.command or call.arguments))
    return secrets_in(_start(call.command)) + secrets_in(_start(text_of("", call.given)))


def of_notice(notice: str, folder: str) -> Excerpt:
    """Keep the start of what the user was told."""
    return Excerpt(
        summary=clipped(mask(notice.removeprefix("Dialectic: ")), LONGEST_REQUEST), folder=_name(folder)
    )


def of_request(prompt: str, folder: str) -> Excerpt:
    """Keep the start of what the user asked for."""
    return Excerpt(
        request=clipped(mask_request(_start(prompt.strip())), LONGEST_REQUEST), folder=_name(folder)
    )


def _without_file_content(call: HostCall, line: ShellLine | None) -> str:
    """Leave out each here-document that the line writes to a file, and PowerShell's form of one."""
    command = call.command
    if call.powershell and _WRITES_IN_POWERSHELL.search(command) and not _EVALUATES.search(command):
        command = _HERE_STRING.sub(r"@'\n[content left out]\n'@", command)
    if "<<" not in command:
        return command
    for part, role in (line or ShellLine(command[: 5 * _MASKED])).parts[:100]:
        if (role == "edit" or part.program == "tee") and "\n" in part.stdin:
            command = command.replace(part.stdin, "[content left out]\n", 1)
    return command


@lru_cache(maxsize=4)
def _masked_command(line: str) -> str:
    """A command is kept before its call and after."""
    return clipped(mask_command(line), LONGEST_COMMAND)


def masked_name(text: str) -> str:
    """Keep a path, or another short text."""
    return clipped(mask_path(_start(text)), LONGEST_NAME)


def _name(text: str) -> str | None:
    return masked_name(text) or None


def _start(text: str) -> str:
    return _UNSTORABLE.sub("?", text[:_MASKED])
