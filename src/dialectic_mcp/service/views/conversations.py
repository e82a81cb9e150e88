"""What a person knows a conversation by: its first request, and its project. A subagent has its conversation's."""

from collections.abc import Iterable
from pathlib import PureWindowsPath

from dialectic_mcp.rules.agents.names import head_of
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries

LONGEST_TITLE = 80


@immutable
class Label:
    """A conversation's title, for as long as excerpts are kept, and the folder in which it began."""

    title: str | None = None
    project: str | None = None


def labels(work: Work, names: Iterable[str]) -> dict[str, Label]:
    """Label these agents, by name."""
    heads = {name: head_of(name) for name in names}
    found = {}
    for head, first, cwd in agent_list_queries.beginnings(work.tx, work.kept, list(set(heads.values()))):
        found[head] = Label(_title(first.request), first.folder or cwd) if first else Label(project=cwd)
    return {name: found.get(head, Label()) for name, head in heads.items()}


def label(work: Work, name: str) -> Label:
    """Label one agent."""
    return labels(work, [name])[name]


def project_name(folder: str) -> str:
    """Return the last part of a project's folder, which may be written with either kind of slash."""
    return PureWindowsPath(folder).name or folder


def called(name: str, title: str | None) -> str:
    """Say what to call an agent: by its conversation's title if it has one, and a subagent by its own name too."""
    if title is None:
        return name
    own_part = name.removeprefix(head_of(name)).removeprefix("/")
    return f"{title} (subagent {own_part})" if own_part else title


def _title(request: str | None) -> str | None:
    """Put the start of a request on one line, cut between words."""
    text = " ".join((request or "").split())
    if len(text) <= LONGEST_TITLE:
        return text or None
    start = text[: LONGEST_TITLE - 1]
    return f"{start.rpartition(' ')[0] or start}…"
