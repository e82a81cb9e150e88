"""What the hook finds out on the agent's machine: the project's root, what a call would lose, what it edits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from dialectic_mcp.project.bearing import Projects
from dialectic_mcp.rules.conditions.prohibitions import changed_by_action
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.gate.harms.own_files import ALWAYS_GUARDED, OWN_FILES
from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.gate.loss import Loss, LossList
from dialectic_mcp.rules.gate.model import OwnFiles, Weighed
from dialectic_mcp.rules.observation.actions import Shell
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.edits import is_temporary
from dialectic_mcp.rules.observation.model import FileState, Stakes
from dialectic_mcp.rules.observation.observe import worktree_by_name
from dialectic_mcp.rules.observation.shell_line import ShellLine
from dialectic_mcp.rules.shell import places
from dialectic_mcp.worktree import memory
from dialectic_mcp.worktree.surroundings import is_linked, look, real, top_of
from dialectic_mcp.worktree.weighing import (
    loss_of_line,
    loss_of_write,
    risks_nothing,
    root_for_names,
    weigh,
    weigh_edit,
)

# Of a line that writes more files, the rest are never known as the agent's own.
MOST_FILES = 8


@dataclass(frozen=True)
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
    # That answer, for the call that is being read.
    uncopied: Mapping[str, str] = field(default_factory=dict)
    # What a prompt says of that call's copy.
    about_copy: str = "None is kept, since [undo] days is 0."
    # That call, if its line was found to risk nothing, so that it is not weighed again.
    riskless: HostCall | None = None

    def after_copying(self, call: HostCall, folder: str) -> "Surroundings":
        """Have what a call would lose copied. Every action gets its copy here, before anything is decided."""
        if self.copier is None:
            return self
        riskless = call if self._risks_nothing(call, folder) else None
        loss = Loss() if riskless else self.loss(call, folder)
        if not (loss.files or loss.commits):
            return replace(self, about_copy="None is kept of what this would destroy.", riskless=riskless)
        uncopied = self.copier(call, loss)
        about = "Kept. `dialectic undo` brings these files and commits back."
        if uncopied or loss.unknown or loss.others:
            about = (
                "Not of everything. `dialectic undo` brings back only the files and commits that were copied."
            )
        return replace(self, uncopied=uncopied, about_copy=about)

    def _risks_nothing(self, call: HostCall, folder: str) -> bool:
        if not (self.live and call.command) or call.replacement:
            return False
        return risks_nothing(
            call.command, folder, self.own, powershell=call.powershell, project=self.project, home=self.home
        )

    def root_of(self, folder: str) -> str:
        """Find the root of the project that a folder is in: git's, or else the host's. It may be unknown."""
        return (self.live and folder and top_of(places.normal(folder))) or self.project

    def worktree_of(self, path: str) -> str:
        """Find the linked worktree in which a path lies. In any other tree, or in none, it is empty."""
        top = top_of(places.normal(path)) if self.live else ""
        if not top:
            return worktree_by_name(path)
        return real(top) if is_linked(top) else ""

    def stakes(self, call: HostCall, folder: str, allow: tuple[str, ...]) -> Stakes | None:
        """Say why a built-in rule holds the call, if one does."""
        if call.harm:
            return Stakes(call.harm.why, True, call.harm.safe_way)
        found: Weighed | None = None
        if texts := call.replacement:
            found = weigh_edit(
                call.path,
                texts.before,
                texts.after,
                folder,
                self.own,
                read_files=self.live,
                uncopied=self.uncopied,
            )
        elif call.command:
            if call is not self.riskless:
                found = weigh(
                    call.command,
                    folder,
                    self.own,
                    allow,
                    powershell=call.powershell,
                    ask_git=self.live,
                    project=self.project,
                    home=self.home,
                    uncopied=self.uncopied,
                )
            line = Shell(call.command, call.powershell, folder=folder, home=self.home)
            if self.live and "git" in call.command and self.projects.git_changes_rules(line):
                found = (
                    Weighed(*OWN_FILES)
                    if found is None
                    else replace(found, rule=OWN_FILES.id, named_files=())
                )
        if found is None:
            return None
        versions = tuple(_version(path, content) for path, content in found.named_files)
        return Stakes(
            found.why,
            True,
            found.safe_way,
            found.lost,
            versions,
            found.depends,
            guarded=found.rule in ALWAYS_GUARDED,
        )

    def loss(self, call: HostCall, folder: str) -> Loss:
        """Find all that a call would lose, whichever rule holds it."""
        if not self.live:
            return Loss()
        if call.replacement:
            is_whole = call.replacement.whole and call.replacement.before is None
            return loss_of_write(call.path, folder, project=self.project) if is_whole else Loss()
        return loss_of_line(
            call.command, folder, powershell=call.powershell, project=self.project, home=self.home
        )

    def listed_loss(self, call: HostCall, folder: str) -> LossList:
        """List that loss as an approver is shown it."""
        loss = self.loss(call, folder).marked(self.uncopied)
        return loss.listed(root_for_names(folder, self.project) if loss else "")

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
                _version(each, memory.fingerprint(each)),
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
    return fingerprint and _version(path, fingerprint)


def _version(path: str, fingerprint: str) -> str:
    return digest(f"{path}\0{fingerprint}")
