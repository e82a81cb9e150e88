"""What the hook would make of a command or a tool's call, for `dialectic gate`. It opens no database."""

from typing import Literal

from dialectic_mcp.hook import keeping, senders
from dialectic_mcp.hook.config import settings_of
from dialectic_mcp.hook.options import Options
from dialectic_mcp.hook.reading import intent_of
from dialectic_mcp.hook.stakes import CallAtStake
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.hosts.host import HostEvent
from dialectic_mcp.hosts.other_tools import served_call
from dialectic_mcp.project import rules_file
from dialectic_mcp.rules.decision import Policy, Standing, decide, is_listed
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.tools import spelling
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import mask_path
from dialectic_mcp.rules.observation.actions import Sealed
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.worktree.weighing import root_for_names


@immutable
class Explanation:
    """The answer to a command in a folder, for an agent with no pause, term or approval. Secrets are masked."""

    command: str
    folder: str
    answer: Literal["pass", "hold", "operator_only"]
    why: str
    built_in: bool = False
    # The user's patterns that match.
    patterns: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    safe_way: str | None = None
    # It passes for an agent that alone has changed the files in `lost`.
    unless_own_files: bool = False


def explain(
    options: Options, command: str, folder: str, *, powershell: bool = False, whole: bool = False
) -> Explanation:
    """Say what the hook would answer, and why; with `whole`, name all that would be lost.

    Refuses an empty command, and a config that does not load.
    """
    if not command.strip():
        raise Refusal("invalid_argument", "the command is empty. Give it as one argument, in quotes.")
    settings = settings_of(options)
    policy = Policy.of(settings)
    made_up = _call_of(command, powershell)
    event = HostEvent("", "before", folder=folder, calls=(made_up,))
    around = senders.surroundings_of(options, HOSTS["claude-code"], event, writes=False)
    call = intent_of(made_up, event, policy, keeping.foreseeing(around, settings.undo), "")
    # Here a file that does not load is an error, since this is how one is tried.
    assert not isinstance(call.action, Sealed)
    files = {root.file: rules_file.read(root.file) for root, _ in around.projects.touched_by(call.action)}
    decision = decide(Standing(policy), call)

    shown, folder = call.excerpt.command or "", call.excerpt.folder or ""
    if decision.ground == "operator":
        return Explanation(shown, folder, "operator_only", "It is one of the operator's own commands.")
    if decision.answer == "pass" and call.off:
        return Explanation(shown, folder, "pass", "This project is switched off, until `dialectic on`.")
    if term := call.standing_term:
        return Explanation(shown, folder, "hold", term.why)
    if decision.answer == "pass":
        rules = "No built-in rule holds it" if policy.builtin else "The built-in rules are off"
        return Explanation(shown, folder, "pass", f"{rules}, and it is not on the high-stakes list.")
    if decision.ground == "unreviewed":
        return Explanation(
            shown, folder, "hold", "It pushes changes, which is held until reviews cover them."
        )
    assert call.stakes
    listed = [each for rules in files.values() for each in rules.high_stakes]
    lost = call.stakes.lost
    if whole:
        root = root_for_names(event.folder, around.project)
        lost = tuple(map(mask_path, CallAtStake(made_up, event.folder, around).loss().lines(root, most=None)))
    return Explanation(
        shown,
        folder,
        "hold",
        call.stakes.why,
        built_in=call.stakes.built_in,
        patterns=tuple(each for each in (*policy.high_stakes, *listed) if is_listed(call.action, [each])),
        lost=lost,
        safe_way=call.stakes.safe_way or None,
        unless_own_files=bool(call.stakes.versions),
    )


def _call_of(text: str, powershell: bool) -> HostCall:
    if found := spelling.checked_call_in(text):
        return served_call("", *spelling.parts_of(found[0]), found[1])
    return HostCall("", "PowerShell" if powershell else "Bash", "shell", text, powershell=powershell)
