"""What the earlier git commands of a line have done by the time that a later one runs."""

from dialectic_mcp.rules.gate.model import CHANGED, UNCOMMITTED, Question, Saved
from dialectic_mcp.rules.shell.arguments import Abbreviated, Arguments
from dialectic_mcp.rules.shell.paths import git_call
from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import Step

_ADDED = CHANGED | {"untracked"}
# Forgetting a save can only make the gate hold more, and it keeps the work linear.
_MOST = 20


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

    def note(self, step: Step) -> None:
        """Take in a git command that has been examined."""
        subcommand, arguments, folder = git_call(step)
        given = Abbreviated(arguments, "-m --message -F --file --author -b -B -c -C")
        operands = given.operands
        if given.has("--dry-run --help -p --patch"):
            return
        if subcommand == "commit":
            self.kept.clear()
        elif step.command.after == "&&" and not given.has("-d -D -n --delete --squash --no-commit --list -l"):
            kept = {"merge": operands, "push": operands[1:], "branch": operands[1:2], "tag": operands[1:2]}
            self.kept.update((folder, name) for name in kept.get(subcommand, ()))
        if subcommand == "stash":
            self._stash(given, folder)
        elif subcommand == "add":
            states = CHANGED if given.has("-u --update") else _ADDED
            self._added.append(Saved(folder, states, _paths(operands, folder)))
        elif subcommand == "commit" and operands:
            self.committed.append(Saved(folder, CHANGED, _paths(operands, folder)))
        elif subcommand == "commit":
            states = CHANGED if given.has("-a --all") else frozenset({"staged"})
            self.committed += [*self._added, Saved(folder, states)]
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
        for saves in (self.stashed, self.committed, self._added):
            del saves[:-_MOST]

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

    def narrowed(self, question: Question, *, commits_count: bool = True) -> Question | None:
        """The question without the work that is saved by now; None if nothing is left to ask."""
        saved = (*self.stashed, *(self.committed if commits_count else ()))
        states = question.states
        for each in saved:
            if each.folder == question.folder and not each.paths and question.about in ("discard", "clean"):
                states -= each.states
        return question._replace(states=states, saved=saved) if states else None


def _paths(words: list[str], folder: str) -> tuple[str, ...]:
    return tuple(absolute(word, folder) for word in words[:_MOST])
