"""The `apply_patch` format of OpenAI's models, read as one edit for each file."""

import re
from dataclasses import dataclass, field, replace

from dialectic_mcp.hosts.payloads import path_in
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall, Replacement

_HEADING = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")


@dataclass
class _Section:
    verb: str
    path: str
    lines: list[str] = field(default_factory=list)
    moved_to: str = ""

    def text(self, sign: str) -> str:
        """Join the lines that stay, and those with this sign."""
        return "\n".join(line[1:] for line in self.lines if line[:1] in (sign, " ", ""))


def edits_in(patch: str, key: str, tool: str, folder: str) -> tuple[HostCall, ...]:
    """List a patch's edits. Each has the call's id, `key`, and its own number."""
    edits = [(section, *edit) for section in _sections(patch, folder) for edit in _edits(section)]
    return tuple(
        HostCall(
            key and f"{key} {number}",
            tool,
            "edit",
            arguments="\n".join([section.verb, path, *section.lines]),
            path=path,
            replacement=texts,
        )
        for number, (section, path, texts) in enumerate(edits)
    )


def ended(calls: tuple[HostCall, ...], ending: CallEnding) -> tuple[HostCall, ...]:
    """Give an event's calls their ending. A patch that fails is one failure, however many files it names."""
    return tuple(replace(call, ending=ending) for call in (calls[:1] if ending.code else calls))


def _sections(patch: str, folder: str) -> list[_Section]:
    sections: list[_Section] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        if line.rstrip() == "*** End Patch":
            break
        # The hosts forgive an indented heading, except within an update, where it is a line that stays.
        stays = line.startswith(" ") and sections and sections[-1].verb == "Update File"
        heading = None if stays else _HEADING.fullmatch(line.strip())
        if heading and heading[1] != "Move to":
            sections.append(_Section(heading[1], path_in(folder, heading[2].strip())))
        elif heading and sections:
            sections[-1].moved_to = path_in(folder, heading[2].strip())
        elif sections:
            sections[-1].lines.append(line)
    return sections


def _edits(section: _Section) -> list[tuple[str, Replacement]]:
    if section.verb == "Add File":
        return [(section.path, Replacement(None, section.text("+"), whole=True))]
    gone = Replacement(None, "", whole=True, deletes=True, moved_to=section.moved_to)
    if section.verb == "Delete File":
        return [(section.path, gone)]
    changed = Replacement(section.text("-"), section.text("+"))
    if section.moved_to not in ("", section.path):
        return [(section.path, gone), (section.moved_to, changed)]
    return [(section.path, changed)]
