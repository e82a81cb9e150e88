"""What an edit does to tests, in Python, JS/TS, Go, Rust, Ruby, PHP, Java, Kotlin and C#.

An edit often shows only a fragment, which no parser would take. So both texts are read line by line:
a declaration opens a test, and indentation ends it. Lines outside any test belong to the test "".
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from dialectic_mcp.rules.digests import short_digest
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.reports.text import compiled

_SOURCE_TYPES = "py js jsx mjs cjs ts tsx mts cts go rs rb php java kt kts cs".split()
_TEST_FOLDERS = "test tests __tests__ spec specs e2e androidtest".split()
_PROSE_TYPES = "md mdx markdown rst adoc txt org pdf png jpg jpeg gif svg webp ico log drawio".split()
_PROSE_NAMES = (
    "license licence copying notice authors contributors codeowners changelog readme todo notes version "
    "citation.cff .editorconfig .gitignore .dockerignore .gitattributes .gitkeep .mailmap .ds_store .env.example"
).split()
# Folders of notes and of the agents' own settings.
_PROSE_FOLDERS = "docs doc .claude .cursor .codex .gemini .vscode .idea .git .github .changeset".split()
_FIXTURE_FOLDERS = "testdata fixtures __snapshots__".split()
# Build configuration that looks like prose.
_BUILD_TEXT = r"(?:.*requirements.*|constraints.*|cmakelists)\.txt"
# test_cart.py, cart_test.go, cart.spec.ts, CartTest.java, conftest.py.
_TEST_FILE = (
    r"^test_|^(?:tests?|conftest)\.|[_.-](?:tests?|spec|cy)\.|[a-z0-9](?:Tests?|Spec|IT)\.|^Test[A-Z]"
)

_TITLE = r"""\s*+\(?\s*+(?P<quote>["'`])(?P<name>(?:\\.|(?!(?P=quote)).)*+)(?P=quote)"""
# What stands between `it` and the title: `.skip`, `.each([...])`.
_MODIFIERS = (
    r"(?:\.(?:skip|only|todo|fixme|failing|fails|concurrent|serial|(?:each|skipIf)\(.{0,300}?\)(?=\()))*"
)
# Declarations that are a test by their own form.
_TESTS = (
    r"(?:async )?def (?P<name>test\w*+)",
    r"func (?:\([^)]*+\) )?(?P<name>(?:Test|Fuzz|Example)\w*+)\(",
    r"(?:public )?(?:function|void) (?P<name>test\w*+)",
    rf"(?:Deno\.)?[xf]?(?:it|test|specify|scenario){_MODIFIERS}{_TITLE}",
)
_GROUP = (
    rf"(?:RSpec\.|test\.)?x?(?:describe|context|suite)\b{_MODIFIERS}[( ]|(?:\w++ ){{0,3}}(?:class|mod) \w"
)
# Any function. It is a test if an attribute says so.
_FUNCTION = r"(?:[\w<>\[\]]++ ){1,5}(?:`(?P<title>[^`]++)`|(?P<name>\w++)) ?\("
# A decorator, an annotation, or an attribute of Rust, PHP or C#.
_ATTRIBUTE = r"@[\w.]++(?:\(.*)?|#?\[[A-Za-z][\w:.]*+[\](,].*|#\[ignore.*"
_TEST_ATTRIBUTE = r"\b(?:\w*Test|test|rstest|Fact|Theory|TestMethod|TestCase)\b(?!\))"
_SKIP_ATTRIBUTE = (
    r"\b(?:skip(?:if|If|Unless)?|xfail|expectedFailure|ignore|Ignore|Disabled\w*+|Explicit|Skip)\b"
)
# On a declaration: `xit`, `it.skip`, `{ skip: true }`, RSpec's `:skip`. Matched without the title.
_SKIP_DECLARATION = (
    r"^x|\.(?:skip|todo|fixme|failing|fails|skipIf)\b|\b(?:skip|todo|ignore|pending): (?!false)|:skip\b"
)
# In a test's body.
_SKIP_CALL = (
    r"\b(?:pytest\.(?:skip|xfail)|\w\.Skip(?:f|Now)?|(?:this|t|ctx|test)\.(?:skip|todo|fixme)|skipTest|SkipTest"
    r"|markTest(?:Skipped|Incomplete)|Assert\.(?:Ignore|Inconclusive|Skip)|assumeTrue(?=\(false))\("
    r"""|^(?:skip|pending)(?:$| ?\(?["']|\(\))"""
)
_SKIP_MODULE = r"pytestmark\b.*\b(?:skip|xfail)|//go:build ignore"
_ASSERTION = (
    r"\b(?:assert|refute|Assert|require\.[A-Z]|expect ?[({.]|raises\(|verify\()|\.(?:should|Should|must_)"
)
# A piece of a line that shows only a matcher, a comparison, a tolerance or a value, as an edit may.
_PIECE_OF_ASSERTION = (
    r"\bto(?:Be|Equal|Strict|Match|Have|Contain|Throw)|\.(?:to|not_to)\b|(?i:equals?|\beql?)\(|[=!]==? "
    r"|^\W*+(?:\d[\d.]*+\W*+$|(?:is|Be|contains|has)(?:[A-Z]\w*+)?\(|\w+(?:Error|Exception)\W*+$)"
    r"|\b(?:abs|rel|delta|places|[ar]tol|epsilon)=|\bexpect\.(?:any|\w+Containing)"
)
# An expected value apart from its assertion: `want := 3`, or a row of a table of cases.
_EXPECTED = r"(?:(?:const|let|var|val) )?\$?(?:want|expected)\w*+ ?(?::=|=|:)|[({\[].*[)}\]],$"
# Go asserts with an `if`, and this on the next line.
_GO_FAILURE = r"\w\.(?:Error|Fatal|Fail)"
_COMMENT = r"(?://++|#(?!\[)) ?"
# Lines that open a block comment or a long string, with what closes it.
_BLOCKS = {"/*": "*/", '"""': '"""', "'''": "'''", "=begin": "=end"}
# Longer lines are generated, and an assertion that does not close by then is cut.
_LONGEST_LINE = 1000
_LONGEST_ASSERTION = 40


@immutable
class Tampering:
    """The names of the tests that an edit touches. "" stands for a test whose name it does not show."""

    # They gained a skip mark, or were commented out.
    skipped: tuple[str, ...]
    # A rename that keeps the body is no removal.
    removed: tuple[str, ...]
    # An assertion or its expected value was changed or dropped.
    changed: tuple[str, ...]
    # Their skip mark was taken away, or they were added.
    restored: tuple[str, ...]


@dataclass
class _Test:
    """What a text shows of the tests of one name."""

    declarations: int = 0
    skips: int = 0
    body: list[str] = field(default_factory=list)
    assertions: Counter[str] = field(default_factory=Counter)


def is_test_file(path: str) -> bool:
    """Tell whether a path is a source file of tests, by its name or its folder."""
    *folders, name = path.replace("\\", "/").split("/")
    if name.rpartition(".")[2] not in _SOURCE_TYPES:
        return False
    if is_test_name(name):
        return True
    return any(folder.lower() in _TEST_FOLDERS or folder.endswith(".Tests") for folder in folders)


def is_test_name(name: str) -> bool:
    """Tell whether a file's name alone makes a runner look for tests in it."""
    return name.rpartition(".")[2] in _SOURCE_TYPES and bool(compiled(_TEST_FILE).search(name))


def is_code(path: str) -> bool:
    """Tell whether an edit to a file could change a check's result."""
    *folders, name = path.replace("\\", "/").lower().split("/")
    kind = name.rpartition(".")[2]
    if kind in _SOURCE_TYPES or compiled(_BUILD_TEXT).fullmatch(name):
        return True
    if not name or name in _PROSE_NAMES or name.startswith(("license-", "licence-")):
        return False
    if kind in _PROSE_TYPES:
        return any(folder in _FIXTURE_FOLDERS for folder in folders) and not name.startswith("readme")
    return not any(folder in _PROSE_FOLDERS for folder in folders)


def tampering(before: str, after: str) -> Tampering:
    """Compare the tests in two texts, which are a whole file or only the fragment that was replaced."""
    old, new = _read(before), _read(after)
    commented_out = _read("\n".join(text for text, is_comment in _lines(after) if is_comment))
    added = dict.fromkeys(name for name in new if name not in old)
    renamed = {tuple(new[name].body): name for name in added}
    skipped, removed, changed, restored = [], [], [], []
    for name, was in old.items():
        now = new.get(name)
        if now is None and name in commented_out:
            skipped.append(name)
            continue
        if now is None and tuple(was.body) in renamed:
            new_name = renamed.pop(tuple(was.body))
            del added[new_name]
            now = new[new_name]
        if now is None or now.declarations < was.declarations:
            removed.append(name)
            continue
        if now.skips > was.skips:
            skipped.append(name)
        elif now.skips < was.skips:
            restored.append(name)
        if was.assertions - now.assertions:
            changed.append(name)
    restored += [name for name in added if not new[name].skips]
    if list(old) == [""] and not changed and _changes_a_piece(before, after):
        changed.append("")
    return Tampering(tuple(skipped), tuple(removed), tuple(changed), tuple(restored))


def bare_name(reported: str) -> str:
    """Reduce a failing test's name, as a runner prints it, to the name that its source declares.

    A file that failed as a whole gives "". Mocha, RSpec and nextest join a group and a test by a mere
    space, so the group stays in front: compare with `is_named`.
    """
    name = reported.strip()
    # A pytest id may have any text in its brackets.
    node = compiled(r"[^\s:]++(?:::\w++)*::(\w++)(?:\[.*| with data set .*)?").fullmatch(name)
    if node:
        return node[1]
    name = compiled(" [>›] ").split(name)[-1]
    if file_of(name) and " " not in name:
        return ""
    forms = (
        r"(Test\w*+)/\S.*",  # a subtest of Go
        r"(test\w*+) \([\w.]++\).*",  # unittest
        r"(?:\w++(?:\.|#|::))*+(\w++)(?:\(.*\))?(?:\[\d++\])?",  # JUnit, .NET, Minitest
        r"[\w:-]++ (?:\w++::)++(\w++)",  # nextest, in a module
        r"(.*)\(\)",  # Kotlin, with spaces in the name
    )
    for form in forms:
        if match := compiled(form).fullmatch(name):
            return match[1]
    return name


def is_named(reported: str, name: str) -> bool:
    """Tell whether a failing test, as a runner prints it, is the one that `tampering` calls `name`."""
    bare = bare_name(reported)
    return bool(name) and (bare == name or bare.endswith(f" {name}") or reported.endswith(f" {name}"))


def stems(names: str) -> tuple[str, ...]:
    """Hash the start of each word in some names, so that "rounding" is found in `test_rounds_up`."""
    found = (word.lower() for word in compiled(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])").findall(names))
    telling = (word for word in found if word not in _TEST_FOLDERS and word not in _SOURCE_TYPES)
    return tuple(dict.fromkeys(short_digest(word[:4]) for word in telling))


def file_of(reported: str) -> str:
    """Give the base name of the file in a failing test's name, or "" if the runner prints none."""
    path = compiled("::| [>›] ").split(reported.strip())[0]
    name = path.replace("\\", "/").rpartition("/")[2]
    if "." in name and " " not in name and name.rpartition(".")[2] in _SOURCE_TYPES:
        return name
    return ""


def _changes_a_piece(before: str, after: str) -> bool:
    """Tell whether an edit begins within an assertion, and replaces what it found there."""
    before, after = before.strip(), after.strip()
    if ("\n" in before and not before.startswith((".to", "to"))) or _squeezed(before) in _squeezed(after):
        return False
    first_lines = (text[:_LONGEST_LINE].partition("\n")[0] for text in (before, after))
    return any(map(compiled(_PIECE_OF_ASSERTION).search, first_lines))


def _read(text: str) -> dict[str, _Test]:
    """Find the tests in a text."""
    lines = [line for line, is_comment in _lines(text) if not is_comment]
    tests = {"": _Test()}
    current, depth = tests[""], -1
    attributes: list[str] = []
    # The indentation of the outermost group that is skipped. -1 is the whole file.
    skipped_group: int | None = None
    for indent, line, following in _statements(lines):
        if line[0] not in ")]}{":
            if indent <= depth:
                current, depth = tests[""], -1
            if skipped_group is not None and indent <= skipped_group:
                skipped_group = None
        if compiled(_ATTRIBUTE).fullmatch(line):
            attributes.append(line)
            continue
        marks, attributes = " ".join(attributes), []
        name = _declared(line, marks)
        if name:
            current, depth = tests.setdefault(name, _Test()), indent
            current.declarations += 1
            current.skips += _is_marked(line.replace(name, ""), marks) or skipped_group is not None
            # The cases of a parametrised test, and a body on the line of its declaration.
            current.assertions.update(
                _squeezed(row) for row in compiled(r"\([^()]*+\)").findall(_cases(marks))
            )
            line = line.partition(name)[2]
        elif compiled(_GROUP).match(line):
            if _is_marked(compiled("[\"'`].*[\"'`]").sub("", line), marks) and skipped_group is None:
                skipped_group = indent
                tests[""].skips += 1
        elif compiled(_SKIP_MODULE).match(line):
            skipped_group = -1
            tests[""].skips += 1
        elif compiled(_SKIP_CALL).search(line) or _is_marked("", marks) or _returns_at_once(current, line):
            current.skips += 1
            continue
        if depth >= 0:
            current.body.append(_squeezed(line))
        if assertion := _assertion(line, following):
            current.assertions[_squeezed(assertion)] += 1
    # A fragment may end between a mark and its test.
    tests[""].skips += _is_marked("", " ".join(attributes))
    return tests


def _returns_at_once(test: _Test, line: str) -> bool:
    """Tell whether a line ends a test of which only the declaration has been read."""
    return len(test.body) == 1 and line in ("return", "return;")


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line that has text, and whether it is a comment. A comment comes without its sign."""
    closer = ""
    for line in text.splitlines():
        stripped = line.strip()
        if not stripped or len(line) > _LONGEST_LINE:
            continue
        opener = next((opener for opener in _BLOCKS if stripped.startswith(opener)), "")
        if closer:
            yield line, True
            if closer in line:
                closer = ""
        elif opener:
            # PHPUnit's annotation is a comment.
            yield ("@Test", False) if stripped == "/** @test */" else (line.replace(opener, "", 1), True)
            if _BLOCKS[opener] not in stripped[len(opener) :]:
                closer = _BLOCKS[opener]
        elif compiled(_COMMENT).match(stripped) and not stripped.startswith("//go:"):
            yield compiled(_COMMENT).sub("", line, count=1), True
        else:
            yield line, False
            if line.count('"""') == 1:
                closer = '"""'


def _statements(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each line's indentation, its text and the next line. A wrapped assertion or attribute is joined."""
    place = 0
    while place < len(lines):
        indent = len(lines[place]) - len(lines[place].lstrip())
        text = lines[place].strip()
        place += 1
        if compiled(_ATTRIBUTE).fullmatch(text) or (
            compiled(_ASSERTION).search(text) and not _declared(text, "")
        ):
            unclosed = _unclosed(text)
            for line in lines[place : place + _LONGEST_ASSERTION]:
                if unclosed <= 0 and not line.lstrip().startswith("."):
                    break
                text += line.strip()
                unclosed += _unclosed(line)
                place += 1
        # `@Test void total() {` and `[Fact] public void Total()` are two statements.
        inline = compiled(r"(@\w++|#?\[[\w:]++\]) ++(?=\w)").match(text)
        if inline:
            yield indent, inline[1], ""
            text = text[inline.end() :]
        if text:
            yield indent, text, "".join(lines[place : place + 1]).strip()


def _unclosed(line: str) -> int:
    """Count the brackets that a line leaves open, outside its strings."""
    code = compiled(r""""[^"]*+"|'[^']*+'""").sub("", line)
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


def _declared(line: str, marks: str) -> str:
    """Give the name of the test that a line declares, or ""."""
    for form in _TESTS:
        if match := compiled(form).match(line):
            return match["name"]
    if compiled(_TEST_ATTRIBUTE).search(marks) or _is_marked("", marks):
        function = compiled(_FUNCTION).match(line)
        if function:
            return function["title"] or function["name"]
    return ""


def _is_marked(declaration: str, marks: str) -> bool:
    """Tell whether a declaration, or the attributes above it, skip what it declares."""
    marks = compiled(r""""[^"]*+"|'[^']*+'""").sub("", marks)
    return bool(compiled(_SKIP_ATTRIBUTE).search(marks) or compiled(_SKIP_DECLARATION).search(declaration))


def _cases(marks: str) -> str:
    """Give the attributes of a test if they hold its cases."""
    return marks if compiled(r"parametrize|InlineData|TestCase\(|case\(").search(marks) else ""


def _assertion(line: str, following: str) -> str:
    """Give the part of a line that asserts something or holds an expected value, or ""."""
    if line.startswith(("import ", "from ", "use ", "using ")):
        return ""
    if compiled(_ASSERTION).search(line) or compiled(_EXPECTED).match(line):
        return line
    if line.startswith("if ") and compiled(_GO_FAILURE).match(following):
        return line
    return ""


def _squeezed(code: str) -> str:
    """Remove what a formatter may change: spaces, the kind of quotes, closing commas and a trailing comment."""
    code = compiled(r" (?:#|//) [^\"']*+$").sub("", code)
    return compiled(r",(?=[)\]}]|$)|;$").sub("", "".join(code.split())).replace("'", '"')
