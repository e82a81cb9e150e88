"""What the hook finds out on the agent's machine: the project's root, and the files that a call edits."""

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from typing import TypeVar

from dialectic_mcp.project.bearing import Projects
from dialectic_mcp.rules.conditions.prohibitions import changed_by_action
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.gate.loss import Loss
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.actions import Edit, Shell
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.edits import is_temporary
from dialectic_mcp.rules.observation.model import FileState
from dialectic_mcp.rules.observation.observe import worktree_by_name
from dialectic_mcp.rules.observation.shell_line import ShellLine
from dialectic_mcp.rules.shell import places
from dialectic_mcp.worktree import memory
from dialectic_mcp.worktree.surroundings import is_linked, look, real, top_of

# Of a line that writes more files, the rest are never known as the agent's own.
MOST_FILES = 8

_Local = TypeVar("_Local", Shell, Edit)


@immutable
class Surroundings:
    """The default is for a conversation that is over: nothing is known, and no file is looked at."""

    home: str = ""
    # The folder that the host was started in, if it says.
    project: str = ""
    own: OwnFiles = field(default_factory=OwnFiles)
    # A person is there to answer a prompt.
    attended: bool = False
    live: bool = False
    projects: Projects = field(default_factory=Projects)
    # Copies what a call would lose, and says why not of each path or commit that it could not. None: copies are off.
    copier: Callable[[HostCall, Loss], Mapping[str, str]] | None = None

    def locate(self, action: _Local, folder: str) -> _Local:
        """Give an action the folder in which it is taken, with the home and the project's root."""
        return replace(action, folder=folder, home=self.home, root=self.root_of(folder))

    def root_of(self, folder: str) -> str:
        """Find the root of the project that a folder is in: git's, or else the host's. It may be unknown."""
        return (self.live and folder and top_of(places.normal(folder))) or self.project

    def worktree_of(self, path: str) -> str:
        """Find the linked worktree or other clone in which a path lies. In the project's own, it is empty."""
        top = top_of(places.normal(path)) if self.live else ""
        if not top:
            return worktree_by_name(path)
        if is_linked(top):
            return real(top)
        # A repository inside the project, such as a submodule, is a part of it.
        top, project = real(top), real(self.project) if self.project else top
        return "" if places.within(top, project) or places.within(project, top) else top

    def files(self, call: HostCall, folder: str) -> tuple[FileState, ...]:
        """Look at the project's files that a call writes, before it or after.

        After a line that did more than edit, they show nothing: the user may have saved one meanwhile.
        """
        if not self.live:
            return ()
        if call.replacement:
            paths = [places.absolute(call.path, folder)]
        else:
            changed = changed_by_action(
                Shell(call.command[:LONGEST], call.powershell, folder=folder, home=self.home)
            )
            paths = [each.path for each in changed if each.how == "write" and not places.is_glob(each.path)]
        root = self.root_of(folder) or folder if paths else ""
        paths = [real(each) for each in paths[:MOST_FILES] if each and not is_temporary(each, root)]
        if call.ending and paths and call.command and not ShellLine(call.command[:LONGEST]).only_edits:
            return ()
        clean = memory.clean_among(paths) if paths and not call.ending else set()
        return tuple(
            FileState(
                digest(each),
                version_of(each, memory.fingerprint(each)),
                each in clean,
                _predicted(each, call),
            )
            for each in paths
            if look(each) != "folder"
        )


def _predicted(path: str, call: HostCall) -> str:
    """Work out the version that an editing tool is about to leave. It is empty if that is not known."""
    texts = call.replacement
    if call.ending or texts is None or texts.deletes:
        return ""
    if texts.whole:
        fingerprint = memory.fingerprint_of_text(texts.after)
    else:
        fingerprint = memory.fingerprint_after(path, texts.before or "", texts.after)
    return fingerprint and version_of(path, fingerprint)


def version_of(path: str, fingerprint: str) -> str:
    """Name a file with this content, without showing either."""
    return digest(f"{path}\0{fingerprint}")
