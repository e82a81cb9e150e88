"""A line as a list of words, each with a tag and perhaps the check that it names."""

from functools import cache
from typing import NamedTuple

from dialectic_mcp.rules.observation.claims import words
from dialectic_mcp.rules.observation.reports.text import compiled
from dialectic_mcp.rules.shell.checks import Subject

_TOKEN = (
    r"`[^`]{1,200}+`"  # a code span
    r'|"[^"]{1,200}+"|“[^”]{1,200}+”|(?<!\w)\'[^\']{1,200}+\'(?!\w)|~~[^~]{1,200}+~~'  # quoted or struck out
    r"|\d++ (?:out )?of (?:the )?\d++|\d++ / \d++|\d{1,3}(?:,\d{3})++(?!/)"  # a ratio, or 1,024
    r"|[^\W_]\w*+(?:(?:[-'./]|::?)\w++)*+%?"  # a word, a path or a task's name
    r"|\./\.\.\."  # all packages of Go
    r"|->|--|[-—–·•,:;.!?…|=→()&+✅✓✔☑🟢❌✗✘🔴]"
)
_RATIO = r"(\d{1,9})(?: ?/ ?| (?:out )?of (?:the )?)(\d{1,9})"
# test_cart.py, cart_test.go, cart.spec.ts, tests/cart, TestCart, CartTest.
_TEST_NAME = r"(?:^|[/:])(?:test_|tests?/|Test[A-Z_])|[_.](?:test|spec)\.|[a-z]Tests?\b"
# An argument that picks tests: a filter, a file, or a folder other than all of them.
_SELECTION = (
    r" (?:-k|-t|-run|-p|--filter|--grep)\b|::|\w/\w|\w\.(?:py|[jt]sx?|rb|go)\b|[:-](?:unit|integration|e2e)"
)


class TaggedWords(NamedTuple):
    """Words and their tags, place by place. Words are in lower case, except in code spans."""

    tags: str
    words: list[str]

    def subject(self, place: int) -> Subject | None:
        """Tell which check the word at a place names."""
        if self.tags[place] == "t":
            return "tests"
        if self.tags[place] == "C":
            return _command_subject(self.words[place])
        return _subjects().get(self.words[place])

    def has(self, listed: str, start: int, end: int) -> bool:
        """Tell whether a word of a list in `words.py` stands between two places."""
        return not word_set(listed).isdisjoint(self.words[start:end])


@cache
def word_set(listed: str) -> frozenset[str]:
    """Split a list of words."""
    return frozenset(word.replace("_", " ") for word in listed.split())


def tagged(text: str) -> TaggedWords:
    """Split a line into words and tag them. Emphasis and unknown symbols are dropped."""
    known = _tags()
    text = text.replace("’", "'").replace("with code 0", "0").replace("with exit code 0", "successfully")
    tags: list[str] = []
    found: list[str] = []
    for token in compiled(_TOKEN).findall(text):
        word = _usual(token.lower())
        # Quotation marks only play a fault down, as in: the 2 "errors".
        if known.get(word.strip('"“”')) == "E":
            word = word.strip('"“”')
        if word == "./...":
            continue
        if found and (phrase := f"{found[-1]} {word}") in known:
            tags[-1], found[-1] = known[phrase], phrase
        elif word in known:
            tags.append(known[word])
            found.append(word)
        elif token[0] == "`":
            tags.append(_code_tag(token[1:-1]))
            found.append(token[1:-1])
        elif "/" in word and all(part in _subjects() for part in word.split("/")):
            for part in word.replace("/", " & ").split():
                tags.append(known.get(part, "x"))
                found.append(part)
        else:
            tags.append(_shape_tag(token))
            found.append(word)
    return TaggedWords("".join(tags), found)


def selects_tests(command: str) -> bool:
    """Tell whether a command runs some tests only."""
    return bool(compiled(_SELECTION).search(command.rpartition("bin/")[2]))


def _usual(word: str) -> str:
    """Read "suite's", as in "the suite's green", as "suite", and any linter such as "hadolint" as one."""
    if word.endswith("'s") and _tags().get(word[:-2], "x") in "TVK":
        return word[:-2]
    return "linter" if word.endswith("lint") and word.isalpha() and word not in _tags() else word


def _shape_tag(token: str) -> str:
    """Tag a word that is in no list."""
    if token[0] in "\"“'~":
        return "c"
    if token[0].isdigit():
        ratio = compiled(_RATIO).fullmatch(token)
        if ratio and int(ratio[1]) < int(ratio[2]):
            return "R"
        return "9"
    if token.lower() in word_set(words.NUMBERS):
        return "9"
    if ("est" in token or "spec" in token) and compiled(_TEST_NAME).search(token):
        return "t"
    if token.startswith(("test:", "lint:", "build:")):
        return "C"
    return "x"


def _code_tag(code: str) -> str:
    """Tag a code span as a check's command, a test's name, or other code."""
    parts = [part for part in code.split() if "=" not in part]
    if not parts:
        return "c"
    program = parts[0].removeprefix("./").rpartition("bin/")[2].partition(":")[0]
    if program in _subjects() and program not in ("type", "types", "spec", "typing"):
        return "C"
    names_check = any(part in _subjects() for part in code.replace(":", " ").replace("bin/", " ").split())
    if program in word_set(words.RUNNERS) and (names_check or word_set(words.TASKS) & set(parts)):
        return "C"
    if len(parts) > 1 and parts[1] in _subjects() and program not in word_set(words.HANDLERS):
        return "C"
    if len(parts) == 1 and compiled(_TEST_NAME).search(code):
        return "t"
    return "c"


def _command_subject(command: str) -> Subject | None:
    """Tell which check a command runs. A chain of different checks has no one subject."""
    found: set[Subject] = set()
    for step in command.split("&&"):
        parts = step.replace(":", " ").replace("bin/", " ").split()
        named = [_subjects()[part] for part in parts if part in _subjects()]
        if parts[:2] == ["cargo", "check"]:
            named = ["build"]
        elif parts[1:3] == ["build", "test"]:
            named = ["tests"]
        found.update(named[:1])
    return found.pop() if len(found) == 1 else None


@cache
def _tags() -> dict[str, str]:
    return {word: tag for tag, listed in words.TAGS.items() for word in word_set(listed)}


@cache
def _subjects() -> dict[str, Subject]:
    return {word: subject for subject, listed in words.SUBJECTS.items() for word in word_set(listed)}
