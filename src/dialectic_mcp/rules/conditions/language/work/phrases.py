"""Finding the phrases that forbid something or name what must pass, and putting a marker for each."""

import re

from dialectic_mcp.rules.conditions.language.tokens import About, Tag, Token
from dialectic_mcp.rules.conditions.language.vocabulary import wording, wordings
from dialectic_mcp.rules.conditions.language.work.subjects import CommandOrPath, Subjects
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import mask_command, mask_path

MARKER = "work_term_"


@immutable
class HiddenPhrase:
    """The token that a marker stands for, and the words that it replaced."""

    token: Token
    words: str


class Phrases:
    """A text as a `line` in which a marker stands in for each phrase about the work."""

    def __init__(self, text: str) -> None:
        self.found: dict[str, HiddenPhrase] = {}
        self._subjects = Subjects(text)
        self.line = wording("request").sub(r"please \1", self._subjects.line)
        if self._subjects.found and MARKER not in text.lower():
            self._mark_denials()
            self._mark_other_prohibitions()
            self._mark_withouts()
            self._mark_what_passes()
        self.line = self._subjects.restored(self.line)

    def restored(self, stretch: str) -> str:
        """Put the writer's own words back into a stretch of the line."""
        return re.sub(rf"{MARKER}\d+", lambda marker: self.found[marker[0]].words, stretch)

    def _mark_denials(self) -> None:
        """Mark each denial with all that it covers: "never run A or edit B"."""
        for denial in reversed(list(wording("denial").finditer(self.line))):
            about, end = self._denied_from(denial.end())
            if about:
                self._mark(Tag.BAN, about, denial.start(), end)

    def _mark_withouts(self) -> None:
        """Mark "without editing A". After a prohibition or another denial it is an exception, and stays."""
        without = wording("without").search(self.line)
        if not without or self.found or wording("denial").search(self.line, 0, without.start()):
            return
        about, end = self._denied_from(without.end())
        # A deadline after it belongs to what came before.
        if about and not self.line[end:].lstrip(", ").lower().startswith(("within", "in ", "by ")):
            self._mark(Tag.BAN, about, without.start(), end, lead=" and ")

    def _denied_from(self, start: int) -> tuple[About, int]:
        """Read the list of things denied that starts here, and find its end."""
        about: About = ()
        denied = (about, start)
        is_surely_denied = True
        while found := self._first_denied(start):
            about += found[0]
            if is_surely_denied:
                denied = (about, found[1])
            further = wording("further_denial").match(self.line, found[1])
            if not further:
                break
            # In "don't run A, run B" the denial stops at the comma. Only a later "or" carries it on.
            is_surely_denied = bool(further["or"])
            start = further.end()
        return denied

    def _first_denied(self, start: int) -> tuple[About, int] | None:
        for phrase in wordings("denied"):
            found = phrase.match(self.line, start)
            if found and (about := self._about(found)):
                return about, found.end()
        return None

    def _mark_other_prohibitions(self) -> None:
        if not wording("subject").search(self.line) or not wording("hint_of_prohibition").search(self.line):
            return
        for phrase in wordings("prohibitions"):
            for found in reversed(list(phrase.finditer(self.line))):
                if about := self._about(found):
                    self._mark(Tag.BAN, about, *found.span())

    def _mark_what_passes(self) -> None:
        """Mark the commands and test files that are left. The grammar then looks for a word such as "pass"."""
        for phrase in wordings("passing"):
            for found in reversed(list(phrase.finditer(self.line))):
                about = self._about(found)
                if not about:
                    continue
                if succeeds := wording("succeeds").match(self.line, found.end()):
                    self._mark(Tag.TESTS, about, found.start(), succeeds.end(), tail=" passes")
                else:
                    self._mark(Tag.TESTS, about, *found.span())

    def _mark(self, tag: Tag, about: About, start: int, end: int, lead: str = "", tail: str = "") -> None:
        """Put a marker for a part of the line, between `lead` and `tail`."""
        if tag is Tag.BAN and (emphasis := wording("at_all").match(self.line, end)):
            end = emphasis.end()
        if tag is Tag.BAN and (future := wording("going_to").search(self.line, 0, start)):
            start = future.start()
        marker = f"{MARKER}{len(self.found)}"
        words = self._subjects.restored(self.line[start:end])
        self.found[marker] = HiddenPhrase(Token(tag, "", marker, about=about), words)
        self.line = f"{self.line[:start]}{lead}{marker}{tail}{self.line[end:]}"

    def _about(self, phrase: re.Match[str]) -> About:
        """Give what a phrase promises, or nothing if one of its subjects is not of the sort that it needs."""
        group = phrase.lastgroup or ""
        about: list[About] = []
        for stand_in in wording("subject").finditer(self.line, *phrase.span(group)):
            subject = self._subjects.found[stand_in[0]]
            about.append(_promised(group, subject, self._is_called_folder(stand_in)))
        if not all(about):
            return ()
        promises = [(quantity, _masked(quantity, text)) for each in about for quantity, text in each]
        if group == "edit_only":
            return (("edit_only", "\n".join(sorted({glob for _, glob in promises}))),)
        return tuple(promises)

    def _is_called_folder(self, stand_in: re.Match[str]) -> bool:
        before = wording("before_folder").search(self.line, 0, stand_in.start())
        return bool(before or wording("after_folder").match(self.line, stand_in.end()))


def _promised(group: str, subject: CommandOrPath, called_folder: bool) -> About:
    """Give what is promised of one subject, by the name of the group of `work.toml` that it stands in."""
    if group == "command":
        return _must_pass(subject)
    if (group == "no_call" and subject.is_tool()) or (
        group in ("no_run", "no_use") and subject.is_surely_tool()
    ):
        return (("no_call", subject.text),)
    if group == "no_run" and subject.is_command():
        return (("no_run", subject.text),)
    # "Avoid `lodash`" may be about a library.
    if group in ("no_use", "no_call") and subject.is_surely_command():
        return (("no_run", subject.text),)
    glob = subject.as_glob(called_folder=called_folder)
    if glob is None or group in ("no_run", "no_use", "no_call"):
        return ()
    if group == "tests":
        # An empty subject, or a lone star, would say something else of tests.
        return (("tests", glob),) if glob.strip("*") else ()
    if group == "no_edit":
        return (("no_edit", glob),)
    return (("edit_only", glob),)


def _must_pass(subject: CommandOrPath) -> About:
    """Give what it is for a subject to pass. A bare "pytest" means the tests, as "`tests`" does."""
    text = subject.text
    if wording("is_test_file").fullmatch(text) and not text.endswith(".sh"):
        return (("tests", subject.as_glob(called_folder=False) or text),)
    if subject.typed == "pytest" or wording("is_no_command").fullmatch(text) or not subject.is_command():
        return ()
    is_one_word = len(text.split()) == 1
    if is_one_word and not subject.is_surely_command() and not wording("is_lone_command").fullmatch(text):
        return ()
    return (("command", text),)


def _masked(quantity: str, subject: str) -> str:
    if quantity in ("no_edit", "edit_only"):
        return mask_path(subject)
    return mask_command(subject, whole_paths=True)
