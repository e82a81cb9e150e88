"""What the earlier commands of a line have done by the time that a later one runs."""

from dialectic_mcp.rules.gate.model import CHANGED, UNCOMMITTED, Question, Saved
from dialectic_mcp.rules.shell.arguments import Abbreviated, Arguments
from dialectic_mcp.rules.shell.paths import git_call, replaced_by
from dialectic_mcp.rules.shell.places import absolute, within
from dialectic_mcp.rules.shell.steps import ShellStep

VALUED = "-m --message -F --file --author --date --fixup --trailer -b -B -c -C"
_ADDED = CHANGED | {"untracked"}
# Forgetting a save can only make the gate hold more, and it keeps the work linear.
_MOST = 20
_LONGEST = 10_000
_EXCLUDING = (":!", ":^", ":(exclude)")


class Earlier:
    def __init__(self) -> None:
        self.stashed: list[Saved] = []
        self.committed: list[Saved] = []
        self._added: list[Saved] = []
        # For each folder, the branch that the line has switched to.
        self.branches: dict[str, str] = {}
        # The folders in which the line has put a new branch or tag on the current commit.
        self.marked: set[str] = set()
        # Each branch, with its folder, that the line has merged, pushed, or given another name or a tag.
        self.kept: set[tuple[str, str]] = set()
        # The folders in which it has applied a stash, and those in which it has listed merged branches.
        self.applied: set[str] = set()
        self.listed_merged: set[str] = set()
        # Whether it has taken changes out of the index, and the paths that it keeps out of a commit.
        self.has_unstaged = False
        self.left_out: list[str] = []
        # The states and the pathspecs of the files that its latest `git diff` or `git ls-files` prints.
        self.diffed: Saved | None = None
        self.listed = UNCOMMITTED
        # The text that it has written to each file, where it spells that out.
        self.written: dict[str, str] = {}
        # The files that its latest command puts into a pipe.
        self.piped: tuple[str, ...] = ()
        # The files that it has copied or moved aside.
        self.spared: set[str] = set()
        # The files that it has looked for, each with whether the line goes on only if that is absent.
        self._sought: dict[str, bool] = {}

    def is_guarded(self, path: str, step: ShellStep) -> bool:
        """Whether a step that writes this file loses nothing, as in `[ -f .env ] || cp example .env`."""
        if path in self._sought and self._sought[path] != (step.command.words[:1] == ("else",)):
            return True
        return path in self.spared

    def note(self, step: ShellStep, home: str) -> None:
        """Take in any command that has been examined, for what it does to files."""
        is_piping = step.program == "cat" and step.command.after == "|"
        self.piped = _paths(Arguments(step.arguments).operands, step.folder) if is_piping else ()
        if step.program in ("cp", "mv"):
            self.spared.update(_paths(Arguments(step.arguments).operands[:-1], step.folder))
        if step.program in ("[", "[[", "test", "ls", "stat", "test-path"):
            if_absent = (step.command.after == "||") != ("!" in step.command.words)
            self._sought.update(
                dict.fromkeys(_paths(Arguments(step.arguments).operands, step.folder), if_absent)
            )
        if step.program == "tee" or (step.redirects and step.program in ("cat", "echo", "printf")):
            printed = () if step.program in ("cat", "tee") else Arguments(step.arguments).operands
            text = step.command.stdin or " ".join(printed).replace("\\n", "\n")
            appended = [absolute(target, step.folder) for how, target in step.redirects if how == ">>"]
            self.written.update(dict.fromkeys(replaced_by(step, home), text))
            self.written.update(
                {path: f"{self.written.get(path, '')[-_LONGEST:]}\n{text}" for path in appended}
            )

    def taken_by(self, given: Arguments, folder: str) -> list[Saved]:
        """List what a `git commit` with these arguments takes in."""
        if given.operands:
            return [Saved(folder, _ADDED if self._added else CHANGED, _paths(given.operands, folder))]
        return [*self._added, Saved(folder, CHANGED if given.has("-a --all") else frozenset({"staged"}))]

    def note_git(self, step: ShellStep) -> None:
        """Take in a git command that has been examined."""
        subcommand, arguments, folder = git_call(step)
        given = Abbreviated(arguments, VALUED)
        operands = given.operands
        if given.has("--dry-run --help -p --patch --pathspec-from-file"):
            return
        if subcommand == "commit":
            self.kept.clear()
        elif step.command.after == "&&" and not given.has("-d -D -n --delete --squash --no-commit --list -l"):
            kept = {"merge": operands, "push": operands[1:], "branch": operands[1:2], "tag": operands[1:2]}
            self.kept.update((folder, name) for name in kept.get(subcommand, ()))
        if subcommand == "stash":
            self._stash(given, folder)
        elif subcommand == "add":
            self._add(given, folder)
        elif subcommand == "commit":
            self.committed += self.taken_by(given, folder)
        elif subcommand in ("diff", "ls-files"):
            self._list(subcommand, given, folder)
        elif _unstages(subcommand, given):
            self.has_unstaged = True
            self.left_out += _paths([word for word in operands if word != "HEAD"], folder) or [folder]
        elif subcommand in ("checkout", "switch") and given.dashes is None:
            if names := given.values("-b -B -c -C") or operands:
                self.branches[folder] = "" if len(names) > 1 or names[0][0:1] in "-$." else names[0]
        elif subcommand == "branch" and given.has("--merged"):
            self.listed_merged.add(folder)
        elif (
            subcommand in ("branch", "tag")
            and len(operands) == 1
            and not given.has("-d -D --delete -l --list")
        ):
            self.marked.add(folder)
        for saves in (self.stashed, self.committed, self._added, self.left_out):
            del saves[:-_MOST]

    def _add(self, given: Arguments, folder: str) -> None:
        states = CHANGED if given.has("-u --update") else _ADDED
        if given.has("-f --force"):
            states = UNCOMMITTED
        named = [word for word in given.operands if not word.startswith(_EXCLUDING)]
        excluded = [word.removeprefix(mark) for word in given.operands for mark in _EXCLUDING if mark in word]
        added = _paths(named, folder)
        # What is added again is no longer left out.
        self.left_out = [
            path for path in self.left_out if added and not any(_overlap(path, each) for each in added)
        ]
        self.left_out += _paths(excluded, folder)
        self._added.append(Saved(folder, states, added))

    def _list(self, subcommand: str, given: Arguments, folder: str) -> None:
        self.listed = frozenset() if given.has("-d --deleted") and not given.has("-m -c") else CHANGED
        if subcommand == "ls-files" and given.has("-o --others"):
            self.listed = frozenset({"ignored"}) if given.has("-i --ignored") else UNCOMMITTED - CHANGED
        if subcommand == "diff" and not any(".." in word.replace("../", "") for word in given.operands):
            named = [word for word in given.operands if word != "HEAD"]
            whole = given.has("--cached --staged") or "HEAD" in given.operands
            self.diffed = Saved(folder, CHANGED if whole else frozenset({"unstaged"}), _paths(named, folder))

    def _stash(self, given: Arguments, folder: str) -> None:
        action = given.operands[0] if given.operands and given.dashes != 0 else "push"
        if action in ("pop", "apply"):
            self.stashed.clear()
            if action == "apply":
                self.applied.add(folder)
        elif action in ("push", "save"):
            states = frozenset({"staged"}) if given.has("-S --staged") else CHANGED
            if given.has("-u --include-untracked"):
                states = _ADDED
            if given.has("-a --all"):
                states = UNCOMMITTED
            named = given.operands[given.dashes != 0 :] if action == "push" else []
            self.stashed.append(Saved(folder, states, _paths(named, folder)))

    def narrowed(self, question: Question, *, commits_count: bool = True) -> Question:
        """The question without the work that is saved by now. It has no states if nothing is left to ask."""
        saved = (*self.stashed, *(self.committed if commits_count and not self.left_out else ()))
        states = question.states
        for each in saved:
            if each.folder == question.folder and not each.paths and question.about in ("discard", "clean"):
                states -= each.states
        return question._replace(states=states, saved=saved)


def _unstages(subcommand: str, given: Arguments) -> bool:
    if subcommand == "reset":
        return not given.has("--hard --soft --merge --keep")
    return subcommand in ("rm", "restore") and given.has("--cached -S --staged")


def _overlap(one: str, other: str) -> bool:
    return within(one, other) or within(other, one)


def _paths(words: list[str], folder: str) -> tuple[str, ...]:
    return tuple(absolute(word, folder) for word in words[:_MOST])
