"""What a shell line does as a whole, from the roles of its commands."""

import posixpath
import re
from functools import cached_property

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell import checks, roles
from dialectic_mcp.rules.shell.checks import Subject
from dialectic_mcp.rules.shell.commands import Command, commands
from dialectic_mcp.rules.shell.roles import Role

# Which role names a line that has several.
_LEADING: tuple[Role, ...] = ("test", "run", "edit", "sleep")
_LOOPS = frozenset({"while", "until", "for"})
# What `gh pr checks` exits with while checks are pending.
_CHECKS_PENDING = 8
# These fetch, show or record things. A report in their output is an old one, or somebody else's.
_REPORTERS = frozenset("git gh glab curl wget journalctl kubectl aws az gcloud kill pkill".split())
_PRINTERS = frozenset(
    "cat head tail less more bat zcat sed awk grep egrep rg jq tac nl get-content type".split()
)
_GIT_PRINTERS = frozenset({"git:show", "git:diff", "git:blame", "git:cat-file"})
# Their first operand is a pattern or a script, not a file.
_SCRIPTED = frozenset("sed awk grep egrep rg jq".split())
_ANY_CHECK = regex(r"\b(?:check|ci|verify|validate|all|qa|precommit|pre-commit)\b")
_TROUBLE = regex(r"error\b|\bfail|traceback|no such file|not found|permission denied", re.IGNORECASE)
_OTHER_COMMITS = frozenset((program, "commit") for program in ("jj", "hg", "sl", "svn"))
COMMITTED = r"(?m)^\[[^\n\]]{1,200} [0-9a-f]{7,40}\] "


class ShellLine:
    """A line that was read once, and the questions that are asked of it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.parts = [(command, roles.role(command)) for command in commands(text)]
        present = {role for _, role in self.parts}
        # None for a line that only reads.
        self.lead = next((role for role in _LEADING if role in present), None)
        # The commands that do anything, and those of them that run a program which is no mere look or edit.
        self.working = [(command, role) for command, role in self.parts if role != "glue"]
        self.running = [command for command, role in self.parts if role in ("test", "run")]

    @cached_property
    def leaders(self) -> list[Command]:
        """The commands that the line is about."""
        return [command for command, role in self.working if self.lead in (None, role)]

    @property
    def only_edits(self) -> bool:
        """Whether it ends as soon as it has edited: it runs no test, and no program beside another step."""
        steps = [role for _, role in self.working if role not in ("read", "question")]
        return steps == ["run"] or all(role == "edit" for role in steps)

    @property
    def doers(self) -> list[Command]:
        """The commands that do the line's work, without the filters that it is piped through."""
        return self.running or self.leaders[:1]

    def start_folder(self, folder: str) -> str:
        """Return where a finished line started. A host names the folder in which a `cd` has left the shell."""
        first = self.parts[0][0] if self.parts else None
        if first and first.program == "cd" and len(first.argv) == 2:
            return folder.removesuffix("/" + first.argv[1].removeprefix("./").strip("/"))
        return folder

    def work_folder(self, folder: str) -> str:
        """Return the folder in which a finished line did its work."""
        folder = self.start_folder(folder)
        for command, role in self.parts:
            if role in ("test", "run"):
                break
            if command.program == "cd" and len(command.argv) == 2:
                folder = posixpath.normpath(posixpath.join(folder, command.argv[1]))
        return folder

    @property
    def may_hide_checks(self) -> bool:
        """Whether it runs a script or a task that could hold any check, such as `mise run ci`."""
        return any(
            each.program.endswith((".sh", ".ps1"))
            or (each.program in checks.RUNNERS and _ANY_CHECK.search(" ".join(checks.goals(each)[:3])))
            for each in self.running
            if not checks.leaves_tests_out(each)
        )

    @property
    def runs_the_code(self) -> bool:
        """Whether it runs anything that could try the project out, which git and its like do not."""
        return any(each.program not in ("git", "gh", "glab") for each in self.running)

    @cached_property
    def checks(self) -> list[tuple[Command, Subject]]:
        """Each command that is a check by its name, with what it checks."""
        return [(command, subject) for command in self.running for subject in checks.subjects(command)]

    @property
    def only_sleeps(self) -> bool:
        others = (each for each, role in self.working if role != "sleep")
        return self.lead == "sleep" and all(each.program == "date" for each in others)

    def waits(self, code: int | None, output: str) -> bool:
        """Say whether the line polls: it ends on a command that waits, or on one that follows a sleep."""
        asks_for_checks = self.running and self.running[-1].argv[:3] == ("gh", "pr", "checks")
        if asks_for_checks and (code == _CHECKS_PENDING or "\tpending\t" in output):
            return True
        if self.lead == "edit":
            return False
        if any(roles.waits(command) for command in self.running[-1:] or self.leaders):
            return True
        slept = [at for at, (_, role) in enumerate(self.parts) if role == "sleep"]
        if not slept:
            return False
        # A sleep inside a loop comes before the next round.
        before = [word for command, _ in self.parts[: slept[0] + 1] for word in command.words[:2]]
        if self.only_sleeps or sum(word in _LOOPS for word in before) > before.count("done"):
            return True
        return any(role not in ("glue", "sleep") for _, role in self.parts[slept[0] :])

    def edits(self, *, failed: bool) -> bool:
        """Say whether the line may have changed the project. A lone edit that failed has not."""
        if failed and len(self.working) == 1:
            return False
        # Beside a program that runs, `tee` only keeps its log.
        editing = (each for each, role in self.parts if role == "edit")
        if any(each.program != "tee" or not self.running for each in editing):
            return True
        return any(roles.changes_files(each) for each in self.running)

    @property
    def overwrites(self) -> tuple[str, str] | None:
        """The file and its new content, if the line's one edit writes a here-document over it."""
        editing = [each for each, role in self.parts if role == "edit"]
        if len(editing) != 1 or editing[0].argv != ("cat",) or not editing[0].stdin:
            return None
        return next(
            ((file, editing[0].stdin) for operator, file in editing[0].redirects if operator == ">"), None
        )

    def commits(self, output: str, *, failed: bool) -> bool:
        """Say whether the line made a commit, even if something after that failed."""
        if not any(
            roles.name_of(each) == "git:commit" or each.argv[:2] in _OTHER_COMMITS for each in self.running
        ):
            return False
        return not failed or bool(re.search(COMMITTED, output))

    @property
    def shows_own_report(self) -> bool:
        """Whether a report in the output comes from a run in this line, and not from an old log."""
        if self.checks and not all(_hides_output(command) for command, _ in self.checks):
            return True
        runs = self.checks or any(_may_check(each) for each in self.running)
        return bool(runs) and not self.prints_a_file

    @cached_property
    def prints_a_file(self) -> bool:
        """Whether it shows a file that it has not just written."""
        written = {target for command, _ in self.parts for target in roles.writes(command)}
        written.update(word for command, _ in self.parts if command.program == "tee" for word in command.argv)
        for command, _ in self.parts:
            if command.program.lower() in _PRINTERS:
                operands = [
                    word for word in command.argv[1:] if word[:1] not in "-+" and not word.isdecimal()
                ]
                files = operands[1:] if command.program in _SCRIPTED else operands
                files += [target for operator, target in command.redirects if operator == "<"]
                if not written.issuperset(files):
                    return True
        return False

    @property
    def prints_from_git(self) -> bool:
        """Whether it has git show what files hold."""
        return any(roles.name_of(command) in _GIT_PRINTERS for command, _ in self.parts)

    def found_nothing(self, code: int, output: str, *, excused: bool) -> bool:
        """Say whether the exit code is a search's "no", and not the failure of something before it."""
        if not self.working:
            return excused
        last, last_role = self.working[-1]
        present = {role for _, role in self.working}
        only_looks = present <= {"question", "read"}
        # As in `ls *.lock 2>/dev/null`: whoever discards the error expects that nothing may be there.
        if only_looks and ("2>", "/dev/null") in last.redirects:
            return True
        silent = not output.strip()
        if not (code == 1 or (code == 123 and "xargs" in last.words and silent)):
            return False
        if not (excused or last_role == "question"):
            # As in `grep x file && cat file`.
            return silent and only_looks and "question" in present
        may_not_have_run = any(command.after == "&&" for command, _ in self.parts if command is not last)
        return not (may_not_have_run and _TROUBLE.search(output))


def _may_check(command: Command) -> bool:
    """Say whether a command that is no check by its name may still run one, as a script or a git hook may."""
    if roles.name_of(command) in ("git:commit", "git:push"):
        return True
    return (
        command.program not in _REPORTERS
        and "logs" not in command.argv[:4]
        and not checks.only_lists(command)
    )


def _hides_output(command: Command) -> bool:
    return any(operator in (">", ">>", "1>", "&>", "&>>") for operator, _ in command.redirects)
