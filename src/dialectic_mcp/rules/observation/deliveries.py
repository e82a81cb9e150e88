"""Whether a shell line committed or pushed, as far as its output and exit code show."""

from typing import get_args

from dialectic_mcp.rules.observation.calls import CallEnding
from dialectic_mcp.rules.observation.claims.model import Delivery
from dialectic_mcp.rules.observation.reports.text import compiled
from dialectic_mcp.rules.observation.shell_line import COMMITTED, ShellLine
from dialectic_mcp.rules.shell import roles
from dialectic_mcp.rules.shell.arguments import Arguments

ANY: tuple[Delivery, ...] = get_args(Delivery)
# Where there was nothing to deliver, the work is there already.
_ARRIVED: dict[Delivery, str] = {
    "commit": rf"{COMMITTED}|nothing to commit",
    "push": r"(?m)^ [ +*] ?(?:[0-9a-f]{7,40}\.\.|\[new )|Everything up-to-date",
}
_REFUSED: dict[Delivery, str] = {
    "commit": r"(?m)^(?:fatal: |Aborting commit|error: gpg failed|husky - .* (?:failed|exited)|- hook id: )",
    # The last lines are what `tail` leaves.
    "push": r"(?m)^(?:fatal: |error: failed to push| ! \[(?:remote )?rejected\]"
    r"|hint: (?:Updates were rejected|See the 'Note about fast-forwards')|and the repository exists\.)",
}
_BY_GIT: dict[str, Delivery] = {
    **{f"git:{each}": "commit" for each in ("commit", "merge", "rebase", "cherry-pick", "revert")},
    "git:push": "push",
}
# How a push names a tag. Few branches are named for a version alone.
_TAG = r"\+?(?:refs/tags/.*|v?\d+(?:\.\d+)+(?:-(?:alpha|beta|rc)[.\d]*)?)"
_HOOKS = r"\.\.\.Passed|husky|lefthook|lint-staged|\[COMPLETED\]"
_OTHER_WAYS = r"commit|push|merge|submit|publish|release|ship|\bpr create|\.(?:sh|ps1)\b"


def attempted(line: ShellLine) -> tuple[Delivery, ...]:
    """List what the line may have done. A script, an alias or another tool may do either."""
    # An agent that looks into a commit may find its work there, put in by a hook or by somebody else.
    looks = any(roles.name_of(each) == "git:show" for each, _ in line.parts)
    found: set[Delivery] = {"commit"} if looks else set()
    for command in line.running:
        name = roles.name_of(command)
        if name in _BY_GIT:
            found.add(_BY_GIT[name])
        elif compiled(_OTHER_WAYS).search(name if command.program == "git" else " ".join(command.argv[:4])):
            found.update(ANY)
    return tuple(sorted(found))


def failed(line: ShellLine, ended: CallEnding) -> tuple[Delivery, ...]:
    """List what the line was to do and plainly did not."""
    return tuple(each for each in ANY if not ended.timed_out and _has_failed(each, line, ended))


def ran_hooks(line: ShellLine, ended: CallEnding) -> bool:
    """Say whether a commit or a push shows that git's hooks checked the work."""
    return any(roles.name_of(each) in _BY_GIT for each in line.running) and bool(
        compiled(_HOOKS).search(ended.output)
    )


def _has_failed(delivery: Delivery, line: ShellLine, ended: CallEnding) -> bool:
    own = [each for each in line.running if roles.name_of(each) == f"git:{delivery}"]
    if len(own) != 1 or compiled(_ARRIVED[delivery]).search(ended.output):
        return False
    command = own[0]
    if ended.code == 0 and command.decides:
        return False
    arguments = Arguments(command.argv, "-m --message -C -c -o --push-option")
    if delivery == "push" and not _sends_branch(arguments, ended.output):
        return False
    # Told to be quiet, it may have worked, and something after it failed.
    is_silent = arguments.has("-q --quiet") or any(target != "1" for _, target in command.redirects)
    if is_silent and command is not line.running[-1]:
        return False
    owns_exit_code = (
        command.decides and not ended.excused and (not is_silent or command is line.working[-1][0])
    )
    return bool((ended.code and owns_exit_code) or compiled(_REFUSED[delivery]).search(ended.output))


def _sends_branch(push: Arguments, output: str) -> bool:
    """Say whether a push was to send a branch. One that sends only tags, or deletes, says nothing of the work."""
    # Git gives this reason only for a tag.
    rejected = compiled(r"(?m)^ ! \[rejected\].*").findall(output)
    if push.has("-d --delete") or (rejected and all("(already exists)" in each for each in rejected)):
        return False
    # They follow `git push REMOTE`.
    refs = push.operands[3:]
    if not refs:
        return not push.has("--tags")
    return refs[0] != "tag" and not all(ref.startswith(":") or compiled(_TAG).fullmatch(ref) for ref in refs)
