"""Tests that were seen to fail: what edits do to them afterwards, and which later run shows that they pass."""

from dataclasses import replace

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.edits import EVERY
from dialectic_mcp.rules.observation.model import Check, Meddling


@immutable
class RedTests:
    """A failing run of tests, and what has since been done to those tests."""

    run: Check
    # Hashes of the failing tests that were skipped or removed, or of their deleted files.
    silenced: tuple[str, ...] = ()
    # The assertions of one of them were changed.
    changed: bool = False
    # What was silenced when git took back all edits. A stash may bring it back.
    undone: tuple[str, ...] = ()

    def after(self, edits: tuple[Meddling, ...]) -> "RedTests":
        """Note what these edits did to the failing tests."""
        silenced, changed, undone = set(self.silenced), self.changed, set(self.undone)
        for edit in edits:
            if edit.file == EVERY:
                both = silenced | undone
                silenced, undone = (set(), both) if edit.restored else (both, set())
                continue
            if edit.deleted and self._lies_in(edit.file):
                silenced.add(edit.file)
            elif EVERY in edit.restored or "" in edit.restored:
                # An edit that only takes a skip mark away does not show which test had it.
                silenced -= self._held_by(edit.file, silenced)
            elif edit.restored:
                silenced -= {*edit.restored, edit.file}
            silenced.update(name or edit.file for name in edit.silenced if self._has(name, edit.file))
            changed = changed or any(self._has(name, edit.file) for name in edit.changed)
        found = replace(self, silenced=tuple(sorted(silenced)), changed=changed, undone=tuple(sorted(undone)))
        return self if found == self else found

    def is_rerun_by(self, check: Check) -> bool:
        """Say whether a run takes in all of these tests. A narrower or an unrelated one does not."""
        red = self.run
        if check.tree != red.tree:
            return False
        if self._is_same_command(check):
            return True
        related = not (red.tools and check.tools) or bool(set(red.tools) & set(check.tools))
        if not related or check.leaves_out:
            return False
        if check.is_full:
            return check.folder == red.folder or not red.is_full
        in_paths = all(set(each.places) & set(check.paths) for each in red.failing) if red.failing else False
        in_paths = in_paths or not check.paths or (bool(red.paths) and set(red.paths) <= set(check.paths))
        if check.names:
            named = bool(red.failing) and all(set(each.names) & set(check.names) for each in red.failing)
            return named or (in_paths and bool(red.names) and set(red.names) <= set(check.names))
        return in_paths

    def lies_outside(self, check: Check) -> bool:
        """Say whether a run selects only files in which none of these tests is.

        That is certain only for pytest. Other runners take a part of a path too, which a hash does not show.
        """
        red = self.run
        if check.tools != ("pytest",) or check.folder != red.folder or not (check.paths and red.failing):
            return False
        is_smaller = (check.passed or 0) <= (red.passed or 0)
        return is_smaller and all(
            each.places and set(each.places).isdisjoint(check.paths) for each in red.failing
        )

    def is_evaded_in(self, check: Check) -> bool:
        """Say whether a run that takes them in passes because they are skipped or gone."""
        red = self.run
        if self.silenced:
            return True
        if red.passed is None:
            return False
        if not self._is_as_wide(check):
            # A part of the tests cannot have more skips than the whole had.
            return red.is_full and (check.skipped or 0) > (red.skipped or 0)
        # A run with one failure may have stopped there, before it came to tests that were always skipped.
        if (red.failed or 0) > 1 and (check.skipped or 0) > (red.skipped or 0):
            return True
        # A file that failed to load counts as one failure, whatever it holds.
        return check.passed is not None and check.passed < red.passed + max(len(red.failing), 1)

    def are_skipped_in(self, check: Check) -> bool:
        """Say whether the counts of a passing run show that these tests were skipped, and did not pass."""
        red = self.run
        if red.passed is None or check.result == "failed" or not self._is_as_wide(check):
            return False
        return (check.skipped or 0) > (red.skipped or 0) and (check.passed or 0) <= red.passed

    def _is_same_command(self, check: Check) -> bool:
        return check.folder == self.run.folder and set(self.run.commands) <= set(check.commands)

    def _is_as_wide(self, check: Check) -> bool:
        """Say whether the two runs select the same tests, so that their counts compare."""
        red = self.run
        same = (red.paths, red.names, red.leaves_out) == (check.paths, check.names, check.leaves_out)
        return same and (red.tools == check.tools or self._is_same_command(check))

    def _lies_in(self, place: str) -> bool:
        """Say whether a failing test is in the file or folder of this name. Unnamed ones may be anywhere."""
        return not self.run.failing or any(place in each.places for each in self.run.failing)

    def _held_by(self, place: str, silenced: set[str]) -> set[str]:
        """Pick the silenced tests and files that may lie in the file or folder of this name."""
        if not self.run.failing:
            return set(silenced)
        inside = (each for each in self.run.failing if place in each.places or not each.places)
        return {place, *(name for each in inside for name in (*each.names, *each.places))}

    def _has(self, name: str, file: str) -> bool:
        """Say whether a test that an edit touched may be a failing one."""
        for each in self.run.failing:
            in_file = not each.places or file in each.places
            if in_file and (name in each.names or not (name and each.names)):
                return True
        return not self.run.failing
