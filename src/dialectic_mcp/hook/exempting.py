"""Finding the `dialectic allow` command that would exempt a held call, for the prompt about it."""

import glob
from collections.abc import Iterator
from dataclasses import replace

from dialectic_mcp.hook.stakes import CallAtStake
from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.decision import Policy, stakes_of
from dialectic_mcp.rules.gate.patterns import never_matches
from dialectic_mcp.rules.masking import mask_command
from dialectic_mcp.rules.observation.actions import Action, Shell, ToolCall
from dialectic_mcp.rules.shell import roles
from dialectic_mcp.rules.shell.commands import commands

_MOST_TRIED = 12
_LONGEST_PATTERN = 200


def allow_command(call: CallAtStake, action: Action, policy: Policy, around: Surroundings) -> str | None:
    """Return the narrowest such command. Each pattern is tried, so none is offered that would not help."""
    for pattern in list(dict.fromkeys(_patterns(action)))[:_MOST_TRIED]:
        is_plain = len(pattern) <= _LONGEST_PATTERN and pattern.isprintable() and not never_matches(pattern)
        if not is_plain or mask_command(pattern) != pattern:
            continue
        wider = replace(policy, allow=(*policy.allow, pattern))
        if stakes_of(wider, action, call.stakes(wider.allow)) is None:
            scope = [] if around.projects.stays_in_project(action) else ["--everywhere"]
            return launcher.line(["dialectic", "allow", pattern, *scope])
    return None


def _patterns(action: Action) -> Iterator[str]:
    """Yield a pattern for each command of a line and then for all of it, or for a tool by its name."""
    if isinstance(action, ToolCall):
        yield f"{action.tool}*"
    if not isinstance(action, Shell):
        return
    for command in commands(action.line):
        if roles.role(command) not in ("glue", "read", "question"):
            yield glob.escape(" ".join(command.argv))
    yield glob.escape(" ".join(action.line.split()))
