"""What one call puts at stake: the work that it would lose, the copy of that, and the rule that holds it."""

from collections.abc import Mapping
from dataclasses import replace

from dialectic_mcp.hook.surroundings import Surroundings, version_of
from dialectic_mcp.rules.gate.harms.own_files import ALWAYS_GUARDED, OWN_FILES
from dialectic_mcp.rules.gate.loss import Loss, LossList
from dialectic_mcp.rules.gate.model import Weighed
from dialectic_mcp.rules.observation.actions import Shell
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.model import Stakes
from dialectic_mcp.worktree.surroundings import place_of
from dialectic_mcp.worktree.weighing import LineAtStake, loss_of_write, root_for_names, weigh, weigh_edit


class CallAtStake:
    """A call in the folder where it would run. Its line is read once, and its loss is found at most once."""

    def __init__(self, call: HostCall, folder: str, around: Surroundings) -> None:
        self._call, self._folder, self._around = call, folder, around
        self._line: LineAtStake | None = None
        if around.live and call.command and not call.replacement:
            place = place_of(folder, around.own, around.project, around.home)
            self._line = LineAtStake(call.command, place, powershell=call.powershell)
        self._loss: Loss | None = None
        # Why not, for each path or commit that could not be copied.
        self._uncopied: Mapping[str, str] = {}

    def copy(self) -> str:
        """Have what the call would lose copied, and return what a prompt says of the copy."""
        if self._around.copier is None:
            return "None is kept, since [undo] days is 0."
        loss = self.loss()
        if not (loss.files or loss.commits):
            return "None is kept of what this would destroy."
        self._uncopied = self._around.copier(self._call, loss)
        if self._uncopied or loss.unknown or loss.others:
            return (
                "Not of everything. `dialectic undo` brings back only the files and commits that were copied."
            )
        return "Kept. `dialectic undo` brings these files and commits back."

    def stakes(self, allow: tuple[str, ...]) -> Stakes | None:
        """Say why a built-in rule holds the call, if one does."""
        if harm := self._call.harm:
            return Stakes(harm.why, True, harm.safe_way)
        found = self._weigh(allow)
        if self._git_changes_rules():
            found = replace(found or Weighed(*OWN_FILES), rule=OWN_FILES.id, named_files=())
        if found is None:
            return None
        versions = tuple(version_of(path, content) for path, content in found.named_files)
        guarded = found.rule in ALWAYS_GUARDED
        return Stakes(found.why, True, found.safe_way, found.lost, versions, found.depends, guarded=guarded)

    def loss(self) -> Loss:
        """Return all that the call would lose, whichever rule holds it."""
        if self._loss is None:
            self._loss = self._find_loss()
        return self._loss

    def listed_loss(self) -> LossList:
        """List that loss as an approver is shown it."""
        loss = self.loss().marked(self._uncopied)
        return loss.listed(root_for_names(self._folder, self._around.project) if loss else "")

    def _find_loss(self) -> Loss:
        if self._line:
            return self._line.loss()
        texts = self._call.replacement
        if self._around.live and texts and texts.whole and texts.before is None:
            return loss_of_write(self._call.path, self._folder, project=self._around.project)
        return Loss()

    def _weigh(self, allow: tuple[str, ...]) -> Weighed | None:
        call, folder, around = self._call, self._folder, self._around
        if self._line:
            return self._line.weigh(allow, self._uncopied)
        if texts := call.replacement:
            return weigh_edit(
                call.path,
                texts.before,
                texts.after,
                folder,
                around.own,
                read_files=around.live,
                uncopied=self._uncopied,
            )
        if not call.command:
            return None
        return weigh(
            call.command,
            folder,
            around.own,
            allow,
            powershell=call.powershell,
            ask_git=False,
            project=around.project,
        )

    def _git_changes_rules(self) -> bool:
        call, around = self._call, self._around
        if not (self._line and "git" in call.command):
            return False
        line = Shell(call.command, call.powershell, folder=self._folder, home=around.home)
        return around.projects.git_changes_rules(line)
