"""What the projects that an action touches add to the standing: terms, patterns, and whether they are off."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from dialectic_mcp.project import controls, git_changes
from dialectic_mcp.project.controls import Controls
from dialectic_mcp.project.passes import Passes
from dialectic_mcp.project.roots import Root, folders_around, roots_of
from dialectic_mcp.rules.agents import wording
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.conditions.prohibitions import changed_by_action, edited_by, forbids
from dialectic_mcp.rules.decision import Policy
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.masking import mask_path
from dialectic_mcp.rules.observation import invocations
from dialectic_mcp.rules.observation.actions import Action, Edit, Shell, ToolCall
from dialectic_mcp.rules.observation.edits import is_temporary
from dialectic_mcp.rules.observation.model import Facts, QuotedTerm
from dialectic_mcp.rules.shell import places, roles
from dialectic_mcp.rules.shell.paths import git_call
from dialectic_mcp.rules.shell.steps import ShellStep, steps
from dialectic_mcp.store.last_seen import LastSeen
from dialectic_mcp.worktree.surroundings import real

if TYPE_CHECKING:
    from dialectic_mcp.project.rules_file import ProjectRules


class Projects:
    """The projects on this machine, as one event or one replay sees them. Each file is read at most once.

    Without a `controls_file` nothing is loosened. Without a `last_seen_folder`, passes are kept in memory.
    Only one that `writes` keeps a copy of the rules that it reads.
    """

    def __init__(
        self,
        last_seen_folder: str = "",
        controls_file: Path | None = None,
        home: str = "",
        started_in: str = "",
        *,
        writes: bool = False,
    ) -> None:
        self._copies = LastSeen(last_seen_folder, "projects") if last_seen_folder else None
        self._passes = Passes(last_seen_folder)
        self._controls_file, self._home, self._started_in, self._writes = (
            controls_file,
            home,
            started_in,
            writes,
        )
        self._roots: dict[str, list[Root]] = {}
        self._real = cache(real)
        self._rules: dict[str, ProjectRules] = {}
        # One for each file that was needed, and did not load.
        self.warnings: list[str] = []

    def around(self, *folders: str) -> list[tuple[Root, "ProjectRules"]]:
        """List the projects around these folders that have a file, with its rules."""
        roots = dict.fromkeys(root for folder in folders for root in self._roots_of(folder) if root.file)
        return [(root, self._rules_of(root)) for root in roots]

    def files_around(self, folder: str) -> list[str]:
        """List the files of rules that bind an agent in this folder, and those that they are links to."""
        files = [root.file for root in self._roots_of(folder) if root.file]
        return list(dict.fromkeys([*files, *map(real, files)]))

    def git_changes_rules(self, action: Shell) -> bool:
        """Say whether a git command of a line would stash, discard or replace a file of rules."""
        for step in _steps(action):
            subcommand, _, folder = git_call(step)
            if step.program == "git" and subcommand in git_changes.SUBCOMMANDS and not step.elsewhere:
                files = (root.file for root in self._roots_of(folder) if root.file)
                if any(git_changes.changes(step, file) for file in files):
                    return True
        return False

    def touched_by(self, action: Action) -> list[tuple[Root, "ProjectRules"]]:
        """List those in which an action runs or changes a file, by the paths as spelled and with links followed."""
        folders = [*_runs_in(action), *_changes(action)]
        return self.around(*folders, *map(self._real, folders))

    def policy_over(self, policy: Policy, action: Action) -> Policy:
        """Add the patterns that hold for an action. Those that exempt it must hold wherever it runs."""
        touched = self.touched_by(action)
        held = [each for _, rules in touched for each in rules.high_stakes]
        before = [each for _, rules in touched for each in rules.before]
        exempt = set.intersection(*map(self._allowed_in, _runs_in(action) or [action.folder]))
        return replace(
            policy,
            high_stakes=(*policy.high_stakes, *held),
            allow=(*policy.allow, *sorted(exempt)),
            before=(*policy.before, *before),
        )

    def term_against(self, action: Action) -> QuotedTerm | None:
        """Find a standing term that forbids an action."""
        touched = dict(self.touched_by(action))
        # A term of the agent's own project may name a path outside it.
        for root, rules in (touched | dict(self.around(action.folder))).items():
            spellings = list(_spellings(action, root.folder)) if rules.terms else []
            is_touched = root in touched
            for term in rules.terms:
                for reading in term.readings:
                    applies = reading.quantity == "no_edit" or is_touched
                    if applies and any(forbids(reading, each) for each in spellings):
                        return QuotedTerm(term.text, _shown(root.file), reading.first)
        return None

    def briefing(self, folder: str) -> str | None:
        """Tell an agent in this folder the standing terms, if there are any."""
        lead = "calls against these standing terms of {} are always denied. They are quoted, and ask nothing more:"
        told = [
            wording.of_terms(lead.format(_shown(root.file)), [each.text for each in rules.terms])
            for root, rules in self.around(folder) or self.around(self._real(folder))
            if rules.terms
        ]
        return "\n".join(told) or None

    def is_off(self, action: Action) -> bool:
        """Say whether the user has switched off every project that an action touches, and it touches nothing else."""
        if not any(each.is_off for each in self._controls.values()):
            return False
        changed = [each for each in _changes(action) if not self._is_scratch(each, action)]
        return all(map(self.is_off_in, [*_runs_in(action), *changed] or [action.folder]))

    def is_off_in(self, folder: str) -> bool:
        """Say whether the user has switched off a project that this folder lies in."""
        return any(each.is_off for each in self._controls_of(folder))

    def stays_in_project(self, action: Action) -> bool:
        """Say whether all that an action runs is in the project of the agent's own folder."""
        roots = self._roots_of(self._real(action.folder))
        top = next((each.folder for each in roots if each.is_tree), self._real(action.folder))
        is_project = top in folders_around(top, self._home)
        return is_project and all(places.within(self._real(each), top) for each in _runs_in(action))

    def have_passed(self, keys: frozenset[str], folder: str) -> bool:
        """Say whether these commands have passed in a folder's working tree since its last edit."""
        return self._passes.have_passed(self._trees_of(folder)[0], keys)

    def note_run(self, action: Action, facts: Facts) -> None:
        """Note, in their order, what a finished call has edited and which of its commands passed."""
        if isinstance(action, Edit):
            self._note_edits(_changes(action))
        elif isinstance(action, Shell):
            for step in _steps(action):
                self._note_edits(edited_by(step, action))
                key = invocations.key_of(step.command) if facts.passed or facts.failed else ""
                if key in (*facts.passed, *facts.failed):
                    tree = self._trees_of(step.folder or action.folder)[0]
                    self._passes.note(tree, key, passed=key in facts.passed)
        else:
            for part in action.parts:
                self.note_run(part, facts)

    def _is_scratch(self, path: str, action: Action) -> bool:
        """Say whether a path is temporary, and in no project or home that happens to lie in a temporary folder."""
        is_at_home = bool(self._home) and places.within(path, places.normal(self._home))
        return is_temporary(path, action.root or action.folder) and not (is_at_home or self._roots_of(path))

    def _note_edits(self, paths: Iterable[str]) -> None:
        for tree in {tree for path in paths for tree in self._trees_of(places.fixed_part(path))}:
            self._passes.note_edit(tree)

    def _trees_of(self, folder: str) -> list[str]:
        """List the working trees that a folder lies in, nearest first. Outside git, a project stands for one."""
        roots = self._roots_of(self._real(folder))
        trees = [each.folder for each in roots if each.is_tree] or [each.folder for each in roots]
        return trees or [self._real(self._started_in)]

    def _roots_of(self, folder: str) -> list[Root]:
        if folder not in self._roots:
            self._roots[folder] = roots_of(folder, self._home, self._started_in)
        return self._roots[folder]

    def _rules_of(self, root: Root) -> "ProjectRules":
        if root.file not in self._rules:
            from dialectic_mcp.project import rules_file

            self._rules[root.file], warning = rules_file.load(root.file, self._copies, keep=self._writes)
            self._warn(warning)
        return self._rules[root.file]

    def _allowed_in(self, folder: str) -> set[str]:
        """Collect the user's own patterns for a folder's projects, and the projects' own where those are trusted."""
        allowed = {pattern for each in self._controls_of(folder) for pattern in each.allow}
        for root, rules in self.around(self._real(folder)) if self._controls else ():
            if self._controls.get(root.name, Controls()).trusted == rules.allow:
                allowed.update(rules.allow)
        return allowed

    def _controls_of(self, folder: str) -> list[Controls]:
        if not self._controls:
            return []
        roots = self._roots_of(self._real(folder))
        names = [root.name for root in roots] or folders_around(self._real(folder), self._home)
        return [self._controls[name] for name in names if name in self._controls]

    @cached_property
    def _controls(self) -> dict[str, Controls]:
        try:
            return controls.read(self._controls_file) if self._controls_file else {}
        except Refusal as fault:
            self._warn(f"Dialectic ignores what you have trusted, allowed or switched off: {fault.message}")
            return {}

    def _warn(self, warning: str) -> None:
        if warning:
            self.warnings.append(printable(warning[:2000], " "))


def _shown(file: str) -> str:
    return printable(mask_path(file))


def _steps(action: Shell) -> list[ShellStep]:
    return steps(action.line[:LONGEST], action.folder, action.home, powershell=action.powershell)


def _runs_in(action: Action) -> list[str]:
    """List the folders in which an action runs anything. An edit runs nowhere."""
    if isinstance(action, Edit):
        return []
    if isinstance(action, ToolCall):
        return [action.folder, *(folder for part in action.parts for folder in _runs_in(part))]
    return _line_runs_in(action)


@lru_cache(maxsize=4)
def _line_runs_in(action: Shell) -> list[str]:
    working = (each for each in _steps(action) if roles.role(each.command) != "glue")
    folders = (action.folder if each.elsewhere else git_call(each)[2] or action.folder for each in working)
    return list(dict.fromkeys(folders)) or [action.folder]


def _changes(action: Action) -> list[str]:
    return list(dict.fromkeys(places.fixed_part(each.path) for each in changed_by_action(action)))


def _spellings(action: Action, root: str) -> Iterator[Action]:
    """Yield an action as a project's terms see it: from that root, and also with its links followed."""
    if isinstance(action, ToolCall):
        yield replace(action, parts=())
        for part in action.parts:
            yield from _spellings(part, root)
        return
    spelled = replace(action, root=root)
    followed = replace(spelled, folder=real(action.folder))
    if isinstance(followed, Edit):
        followed = replace(followed, path=real(places.absolute(followed.path, action.folder)))
    # A spelling that does not lead through the root would seem to lie outside every path of an `edit only`.
    inside = [each for each in (spelled, followed) if places.within(_place_of(each), root)]
    yield from dict.fromkeys(inside or [spelled])


def _place_of(action: Shell | Edit) -> str:
    return places.absolute(action.path if isinstance(action, Edit) else ".", action.folder)
