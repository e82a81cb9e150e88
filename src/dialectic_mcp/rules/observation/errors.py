"""The lines of a failed command's output that name the error, and what makes two errors the same.

Every line gets a role from one table of patterns. `error_lines` keeps the most telling roles that fit,
`headline` picks one line of those, and `error_signature` leaves out whatever differs between two runs or
with a flag. The last two see only what the first kept, so they also work on a stored excerpt.
"""

import re
from enum import IntEnum
from functools import cache
from itertools import groupby, pairwise

from dialectic_mcp.rules.observation.noise import denoise
from dialectic_mcp.rules.observation.reports.text import compiled, plain, unprefixed

MOST_BYTES = 2000
_LINE_BYTES = 400
_HEADLINE_CHARACTERS = 200
_TAIL_LINES = 15
_MOST_MENTIONS = 6
# How many lines after an error its details may come, and how many of them are kept.
_DETAIL_REACH = 20
_MOST_DETAILS = 6


class _Role(IntEnum):
    """What a line is to a reader who looks for the error. A lower one is more telling."""

    CAUSE = 0  # an exception, a diagnostic, a failed assertion
    TEST = 1  # the name of a failing test
    DETAIL = 2  # belongs to a cause nearby: the values compared, the place
    MENTION = 3  # speaks of trouble in no known form
    OTHER = 4
    GENERIC = 5  # says that something failed, but not what: counts, a wrapper's line
    NOISE = 6  # passing tests, quoted source, progress


_TROUBLE = (
    r"(?i:\b(?:errors?|fail(?:s|ed|ure)?|fatal|cannot|can't|could ?n[o']t|unable to|not found|no such|denied"
    r"|refused|invalid|unknown|unexpected|unrecogni[sz]ed|missing|timed out|timeout|rejected|forbidden|conflict"
    r"|unauthori[sz]ed|not (?:a|allowed|permitted|supported|defined)|does not|already (?:exists|in use)|killed"
    r"|aborted|segmentation fault)\b)"
)
_EXCEPTION = r"[\w.$:]{0,120}(?:Error|Exception|Exit|Interrupt|NotExist|Violation)(?: \[\w++\])?"
_PLACE = r"(?:[A-Za-z]:)?+[^\s:(]++(?::\d++(?::\d++)?+|\(\d++,\d++\)|:\[\d++,\d++\])"
_FRAME = r"at \S.*:(?:line )?\d++\)?$|[❯#] (?:\S++ )?\S+:\d++|\S++ \+0x[0-9a-f]++$"
_COUNT = (
    r"\d++ (?:passed|failed|failing|fail|errors?|skipped|problems?|issues?|examples?|runs|tests?|files?)\b"
)

# Matched from the start of a line without its prefix and indentation. The first role that fits decides.
_ROLES = (
    (_Role.NOISE, (
        # Passing tests
        r"[\W_]*+$|[✓✔√↓○ℹ]|\((?:pass|skip|todo)\) |PASS\b|ok\b|\? .*\[no test|--- (?:PASS|SKIP)|\d++ pass(?:ing)?\b",
        r"\S++ (?:PASSED|SKIPPED|XFAIL)\b|(?:\[ *+\d++%\] )?(?:PASSED|SKIPPED) |.* \.\.\. (?:ok|ignored|skipped.*+)$",
        # Quoted source, and echoed commands
        r"(?:> *+)?\d*+ *+[|│]|\d++ [+-] |Failure/Error: |[>$] |\S++\$ ",
        # Progress and headings
        r"(?:Finished|Done) in |(?:Duration|Start at|Time:) |(?:Compiling|Checking|Downloading|Running|RUN|Finished) ",
        r"(?:\S++ )?[.sxFE]++ ++\[ *+\d++%\]$|[=_⎯!-]{3} (?!FAIL: |\d)|g?make\S*+ (?:Entering|Leaving) |Node\.js v\d",
        r'\{"Time":"[^"]++","Action":|yarn run v|Scope: \d|#\d++ (?:DONE|CACHED)|Shell cwd was reset',
        # Warnings, logs and advice
        r"(?:\S++ )?(?i:warn(?:ing)?|note|help|hint|info|debug):|\S++ - (?:warning|information)",
        r"(?:[\d/:.,TZ-]++ ){0,2}(?:<\d>)?\[?(?:INFO|DEBUG|WARN(?:ING)?)\b|(?:\d++:\d++ )?(?:warning|info) |= \w++: ",
        r"npm (?:warn|WARN|notice) |npm (?:error|ERR!)(?:$| (?:A complete|To see|npm|path|location|workspace) )",
        r"\[ERROR\](?:$| -> | To see | Re-run | For more | \[Help| Please refer)|For more information",
        # Frames that are not the project's
        r"at .*(?:node:|node_modules|<anonymous>\)?$|\borg\.junit|\bjava\.base|/rustc/)|\.\.\. \d++ more",
        r"❯ .*node_modules|\S*/src/(?:runtime|testing|reflect)/\S++ \+0x",
    )),
    (_Role.TEST, (
        r"--- FAIL: |(?:FAILED|ERROR) [^\s:]++(?:::|(?<=\.py))|(?:FAIL|ERROR): \w++ \(|FAIL \S.*(?: > | \[ )",
        r"● (?!Console$)|\(fail\) |not ok \d|test .* \.\.\. FAILED$|rspec \S++ # |\d++\) \S|FAIL \[|✖ .*ms\)$",
        r"\d++ - \S++ \((?:Failed|Timeout|SEGFAULT)\)",
        r"[\w.$]++ > .* FAILED$|Failed \S.* \[[^\[]*s\]$|(?!.*Tests run).*Time elapsed: [^<,]++<<< (?:FAILURE|ERROR)!$",
    )),
    (_Role.GENERIC, (
        # Wrappers and exit codes
        r"(?:Error: )?(?i:(?:(?:process|command) \w++ with exit|exit(?:ed with)?) (?:code|status)):? -?\d++\.?$",
        r"(?:\[[^\]]++\] |mise )?ERROR task failed|g?make(?:\[\d++\])?: \*\*\* (?:\[|Waiting)|ninja: build stopped",
        r"\[?(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_\w*FAIL)|npm (?:error|ERR!) (?:code|errno|command|Lifecycle|Exit|Test) ",
        r"(?i:error:? (?:command failed with|script \"|recipe `|could not compile|aborting due|test (?:run )?failed))",
        r"ERROR:? (?:run failed|command finished)|Failed: \S+#|task: Failed to run|(?:\S++ ){1,3}exited with ",
        r"(?:\[\w++\] |FAILURE: )?(?i:build failed|build failure)(?:\.?$| in | with )|> Task \S++ FAILED|collect2: ",
        # Verdicts and counts
        r"FAIL(?:ED|URES!)?(?:$| \S++(?: [\d(\[]|$)| \()|(?i:failed|failures:|error|failed examples:)$|✖ failing",
        rf"(?:[=!✖] *+|Found |DONE |Ran |Interrupted: |Tests?(?: Files| Suites)?:? |Errors |Summary: )*+{_COUNT}",
        r"test result: |# (?:fail|tests) \d|(?:\[\w++\] )?Tests run: |Tests: \d|Failed! |Summary \[|\* [\w-]++: \d++$",
        r"Failed to compile|> Build failed|[✗x] Build failed|webpack \S++ compiled |× Some errors |error during build",
        r"\[ERROR\] (?:Failures:|Errors:|COMPILATION)|There w(?:as|ere) \d++ |ImportError while importing test",
        r"Traceback \(most|During handling|The above exception",
        # What a verbose flag repeats
        r"[×✕✘❯] .*(?:\d ?ms\)?|\ds\))$|[^\s:]++::\S.*? (?:FAILED|ERROR)\b|\[ *+\d++%\] |\S++ \(\S++\) \.\.\. ",
        r"=== FAIL: |\S+\.py:\d++: \w++$",
    )),
    (_Role.DETAIL, (
        r"(?:[-+] )?(?i:expected|received|actual|got|want|left|right|but was)\b[\w ]{0,20}+(?::|$)",
        rf"{_FRAME}|--> \S|(?:symbol|Messages|file): |(?:have|want) \(|{_PLACE}:?$",
    )),
    (_Role.CAUSE, (
        # Exceptions and assertions
        rf"E \S|(?:Uncaught |Caused by: |Exception in thread \S++ )?{_EXCEPTION}(?::| at \S++$|$)",
        r"thread '.*panicked|(?i:assertion .*failed)|Failed asserting |Assert\.\w++\(|expect\(.*\)\.",
        # Diagnostics
        r"(?:[\w./+-]++: ){0,2}(?i:(?:fatal |parse |type |syntax )?error|fatal|panic)(?:\[\w++\]| [A-Z]++\d++)?: ",
        rf"(?:vet: |e: |\[ERROR\] )?{_PLACE}(?:: (?!in \S++$)| - error| (?:lint|parse)\b| (?<=\] )\w)",
        r"\d++:\d++ (?:error |Error: )|\^-*+\^? SC\d|[A-Z]{1,4}\d{3,4} (?:\[\*\] )?[A-Z`]|[✘X] \[ERROR\]|[×✖] ",
        r"Module not found|\[vite\S*+ |Could not resolve |Cannot find module |unformatted: ",
        # Other programs
        r"(?:\S++ )?(?i:(?:unknown|invalid|unrecogni[sz]ed) (?:flag|option|command|argument))",
        r"npm (?:error|ERR!) |\[?ERR_[A-Z_]++|g?make\S*+ \*\*\* |CONFLICT |! \[|curl: \(\d|HTTP(?:/[\d.]++)? [45]\d\d",
        r".*(?:command not found|(?i:no such file or directory|permission denied)|undefined reference to)",
    )),
    # Not in code, comments or Markdown.
    (_Role.MENTION, (rf"(?![-*#] |##|//|\*\*|.*[{{;]$).*?{_TROUBLE}",)),
)  # fmt: skip

# The first line of a block that is noise whatever it says, and the first line after it.
_QUIET_BLOCKS = (
    (r"std(?:out|err) \| |console\.(?:log|error|warn|info)$", r"$"),
    (r"--- Captured |=== warnings summary", r"[=_]{3} "),
    (r"Pending: \(", r"Failures:|Finished in "),
)
# Lines that say where the errors after them are.
_LOCATION = (
    r'File "[^"]++", line \d|In \S++ line \d++:$|ERROR\S*+ in \S'
    r"|(?:[A-Za-z]:\\|\.?/)\S+\.[a-z]{1,6}(?::\d++)*+$"
)
# Lines after which the next one has the message.
_CONTINUED = r".*:$|● |\d++\) [\w\\]++::"
_DIFF_HEADING = r"(?i)[-+]++ (?:expected|actual|received)\b"
_UNDERLINE = r"[~^][~^ -]*+(?:$|SC\d)"
_RULER = r"(?<!\S)([=_⎯─━!-])\1{3,}+(?!\S)"
_GO_HEADING = r"(?:=== (?:RUN|CONT|NAME|(?:FAIL|SKIP): \S++)|--- (?:FAIL|PASS|SKIP):) (\S++)"
_GO_HARMLESS = r"(?:=== SKIP: \S++|--- (?:PASS|SKIP):) (\S++)"
_GO_MESSAGE = r"\w++\.go:\d++:(?: |$)"
_GO_COMPLAINT = rf"(?i:\b(?:want|got|expected|should|must|mismatch)\b)|{_TROUBLE}"
_PYTEST_SUMMARY = r"((?:FAILED|ERROR) [^\s\[]++(?:\[.*?\](?= |$))?) - (.*)"
_CONTROL = r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
# Cut off from its first line, a private key could not be masked afterwards.
_KEY_LINE = r"[A-Za-z0-9+/]{40,}+=*+$"

_DURATION = r"(?:\d++[hm])?\d++(?:\.\d++)?+ ?(?:[mnuµ]?s|sec(?:ond)?s?|min(?:ute)?s?)\b"
# What differs between two runs of the same error, and what stands in for it. Applied in this order.
# What `denoise` leaves, and an error still differs by. It has put ~ in place of what it took.
_VOLATILE = (
    (r"(?<![\w:])\d\d?:\d\d:\d\d(?:[.,]\d++)?|\b1[6-9]\d{8}(?:\d{3}){0,3}\b|\b[1-9]\d{10,}+\b", "~"),
    (r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b0x[0-9a-fA-F]{6,}+|(?<=\+)0x[0-9a-f]++", "~"),
    # Hashes have digits and letters. Random ids are longer, or follow a label.
    (r"(?<![A-Za-z0-9])(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{7,}+(?![A-Za-z0-9])", "~"),
    (r"(?<![A-Za-z0-9])(?=(?:[A-Za-z]*+\d++(?=[A-Za-z])){3})[A-Za-z0-9]{12,}+", "~"),
    (r"\b([a-z]{2,8}_(?=\w{12})|(?:req|trace|span|txn|job|run)-)(?=[A-Za-z]*+\d)[A-Za-z0-9]++\b", r"\1~"),
    (r"(?i)((?:\b|_)(?:id|trace|p?pid|process|thread|goroutine|seed|port|line|column|col|attempt|job|run|request)"
     r"[\"']?[ :=#]{1,3}[\"']?)(?=[A-Za-z_-]{0,40}+\d)[\w-]++", r"\1~"),
    (r"(?<=[a-z] )(?:#\d++|\d{4,}+)(?= (?:not found|does not exist|already|failed|was |could not|timed out))", "~"),
    (r"(\(node:|' \(|\w\[(?=\d{3,}+\]:)|\bgw|/proc/|\bpytest-)\d++(?=[)\]/])", r"\1~"),
    (r"/var/folders/[^/\s]++/[^/\s]++/T/|\\Temp\\", "/tmp/"),
    (r"(?<=[/\\])\.?tmp[.-]?\w{6,}+", "~"),
    (r"(/tmp/[A-Za-z_]*+)(?:(?:[.-]\d|\d{3})[\w-]*+|[.-][\w-]{6,}+(?=/))", r"\1~"),
    (r"\b(?:\d{1,3}\.){3}\d{1,3}\b(?::[\d~]++|', [\d~]++)?|(?:\blocalhost|\[?::1\]?|::):[\d~]++", "~"),
    (r"(://[\w.-]++):[\d~]++", r"\1"),
    (r"(\.[A-Za-z]\w{0,7}+|file|>)(?:(?::\d++){1,2}+|\(\d++,\d++\)|:\[\d++,\d++\])", r"\1"),
    (r" - (?=error TS)", ": "),
    (r"^\d++:\d++ |^\d++\) |(?<=^not ok )\d++|\(\d++/\d++\) |\[ *+[\d.]++s\] | [─━]++$", ""),
    (rf" ?[(\[](?:{_DURATION}|~)[)\]]", ""),
    (rf"((?:\b(?:in|after|took|elapsed|duration|time)[:=]?) ?){_DURATION}|(?<![\w.])\d++\.\d++ ?[mµn]?s\b", r"\1~"),
    (r"\b\d++ (?=pass(?:ed|ing)\b)", ""),
)  # fmt: skip

_DIAGNOSTIC = rf"(?:--> |\[ERROR\] |e: )?{_PLACE}(?!:? (?:- )?(?:warning|note))|\d++:\d++ ++error "
_NO_MODULE = r"ModuleNotFoundError: |Error: Cannot find module "
_PASSED_TEST = r"\S++ PASSED(?: ++\[[ \d/%]++\])?$| *+[✓✔√] |test \S++ \.\.\. ok$"
_UNRECOGNISED = (_Role.MENTION, _Role.OTHER)
_Line = tuple[_Role, str]


def error_lines(output: str, *, or_tail: bool = True) -> str:
    """Return the lines that name the error, in order. Where none is recognised, `or_tail` gives the last ones.

    The result has at most `MOST_BYTES` of UTF-8. A long line is cut at white space, so that a secret in it
    is either whole, and can be masked, or gone.
    """
    texts = _tidy(_without_passed_tests(output))
    lines = _in_context(texts)
    roles = {role for role, _ in lines}
    if _Role.CAUSE in roles:
        return _fit(
            [line for line in lines if line[0] in (_Role.CAUSE, _Role.TEST, _Role.DETAIL, _Role.GENERIC)]
        )
    if _Role.MENTION in roles or _Role.TEST in roles:
        # A program says last why it gives up. Earlier mentions may be any text that it printed.
        mentions = [line for line in lines if line[0] is _Role.MENTION]
        left_out = set(mentions) - set(mentions[-_MOST_MENTIONS:])
        return _fit([line for line in lines if line[0] is not _Role.OTHER and line not in left_out])
    if not or_tail:
        return _fit([line for line in lines if line[0] is _Role.GENERIC])
    tail = [text for _, text in lines] or [text for text in texts if text]
    newest_first = _fit([(_Role.OTHER, text) for text in reversed(tail[-_TAIL_LINES:])])
    return "\n".join(reversed(newest_first.split("\n")))


def headline(lines: str) -> str:
    """Return the most telling line of what `error_lines` kept, in at most 200 characters."""
    ranked = [(_role(text), text) for text in _tidy(lines) if text]
    if not ranked:
        return ""
    best = min(role for role, _ in ranked)
    candidates = [at for at, (role, _) in enumerate(ranked) if role is best]
    # The first error tends to cause the others. But Python prints the decisive exception last,
    # and a program that gives up says why at the end.
    at = candidates[-1] if best >= _Role.MENTION or "Traceback (most" in lines else candidates[0]
    if at - 1 in candidates and ranked[at - 1][1].endswith(":"):
        at -= 1
    # Some lines say little without the next ones.
    words = [ranked[at][1].removeprefix("E ")]
    if words[0].endswith(":"):
        words += [text for _, text in ranked[at + 1 : at + 2]]
    elif "expect(" in words[0]:
        words += [text for _, text in ranked[at + 1 : at + 3] if text.startswith(("Expected", "Received"))]
    return _cut(" ".join(words), _HEADLINE_CHARACTERS)


def error_signature(lines: str) -> str:
    """Return a text that is equal for the same error, or "" if `lines` names none in particular.

    It is the sorted set of the causes, their details and the failing tests, so that neither the order of
    parallel tests nor a more verbose flag changes it. It quotes the error: hash it before storing it.
    """
    ranked = [(_role(text), text) for text in _tidy(lines) if text]
    has_cause = any(role is _Role.CAUSE for role, _ in ranked)
    if any(compiled(_NO_MODULE).match(text) for _, text in ranked):
        # It is missing whichever file imports it.
        ranked = [(role, text) for role, text in ranked if not text.startswith(('File "', "at "))]
    parts = set()
    after_pytest_error = False
    for role, text in ranked:
        # How much pytest explains after an assertion's first line depends on its flags.
        explains = after_pytest_error and not compiled(rf"E (?:assert |{_EXCEPTION})").match(text)
        after_pytest_error = text.startswith("E ")
        if role >= _Role.GENERIC or (explains and after_pytest_error):
            continue
        if role is _Role.TEST and (summary := compiled(_PYTEST_SUMMARY).match(text)):
            text = summary[1]
            # pytest repeats the message here, cut to the terminal's width.
            if not has_cause:
                parts.add(_steady(summary[2]))
        parts.add(_steady(text))
    return "\n".join(sorted(parts))


def count_diagnostics(output: str) -> int:
    """Count the lines of a whole output that start with a place in a file, as a compiler's errors do."""
    lines = {unprefixed(line[:_LINE_BYTES]).strip() for line in plain(output).split("\n")}
    return sum(bool(compiled(_DIAGNOSTIC).match(line)) for line in lines)


def _without_passed_tests(output: str) -> str:
    """Drop the lines that list a passing test, which are most of a verbose log and never name its error."""
    kept = [line for line in output.split("\n") if not compiled(_PASSED_TEST).match(line)]
    return "\n".join(kept) if any(kept) else output


def _tidy(output: str) -> list[str]:
    """Split an output into short lines without colours, prefixes, control characters and repeats."""
    text = compiled(_CONTROL).sub("", plain(output))
    texts: list[str] = []
    for line, _repeats in groupby(text.split("\n")):
        line = _cut(" ".join(unprefixed(line).split()), _LINE_BYTES)
        if line.startswith("-----END") and texts:
            texts.pop()
        if not compiled(_KEY_LINE).match(line):
            texts.append(compiled(_RULER).sub(r"\1\1\1", line))
    return texts


def _cut(text: str, most_bytes: int) -> str:
    """Drop the words of a line that do not fit. A first word that is too long leaves nothing."""
    data = text.encode()
    if len(data) <= most_bytes:
        return text
    return data[: most_bytes + 1].rpartition(b" ")[0].decode()


def _role(text: str) -> _Role:
    for role, patterns in _ROLES:
        if _any_of(patterns).match(text):
            return role
    return _Role.OTHER


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _in_context(texts: list[str]) -> list[_Line]:
    """Give each line its role, corrected by the lines around it, and leave out the noise."""
    known = {text: _role(text) for text in set(texts)}
    roles = [known[text] for text in texts]
    _drop_quoted(texts, roles)
    _sort_go_messages(texts, roles)
    _attach_messages(texts, roles)
    _attach_details(texts, roles)
    _attach_locations(texts, roles)
    return [(role, text) for role, text in zip(roles, texts, strict=True) if role is not _Role.NOISE]


def _drop_quoted(texts: list[str], roles: list[_Role]) -> None:
    """Mark as noise what tests printed on their way, and the source lines that have no gutter."""
    for start, end in _QUIET_BLOCKS:
        starts, ends = compiled(start).match, compiled(end).match
        inside = False
        for at, text in enumerate(texts):
            inside = not ends(text) if inside else bool(starts(text))
            if inside:
                roles[at] = _Role.NOISE
    for at, (before, text) in enumerate(pairwise(texts)):
        if compiled(_UNDERLINE).match(text) and not compiled(_PLACE).match(before):
            roles[at] = _Role.NOISE
        elif before.startswith('File "') and roles[at + 1] in _UNRECOGNISED:
            roles[at + 1] = _Role.NOISE


def _sort_go_messages(texts: list[str], roles: list[_Role]) -> None:
    """Keep the complaints of Go's failing tests, which look just like any test's log lines."""
    harmless = {match[1] for text in texts if (match := compiled(_GO_HARMLESS).match(text))}
    test = ""
    messages: dict[str, list[int]] = {}
    for at, text in enumerate(texts):
        if heading := compiled(_GO_HEADING).match(text):
            test = heading[1]
        elif text.startswith(("FAIL", "PASS", "ok ", "panic: ", "# ", "DONE ")):
            test = ""
        elif test in harmless:
            roles[at] = _Role.NOISE
        elif test and compiled(_GO_MESSAGE).match(text):
            roles[at] = _Role.OTHER
            messages.setdefault(test, []).append(at)
    for places in messages.values():
        complaints = [at for at in places if compiled(_GO_COMPLAINT).search(texts[at])]
        for at in complaints or places[-1:]:
            roles[at] = _Role.CAUSE


def _attach_messages(texts: list[str], roles: list[_Role]) -> None:
    """Keep the line after an error that only announces its message."""
    filled = [at for at, text in enumerate(texts) if text]
    for before, at in pairwise(filled):
        if roles[at] not in _UNRECOGNISED or not compiled(_CONTINUED).match(texts[before]):
            continue
        if roles[before] <= _Role.TEST:
            roles[at] = _Role.CAUSE
        elif roles[before] is _Role.MENTION:
            roles[at] = _Role.MENTION


def _attach_details(texts: list[str], roles: list[_Role]) -> None:
    """Keep a detail only shortly after its error, and of a stack only the innermost frame."""
    reach = -1
    room = 0
    has_frame = in_diff = False
    for at, text in enumerate(texts):
        if roles[at] <= _Role.TEST:
            reach, room, has_frame, in_diff = at + _DETAIL_REACH, _MOST_DETAILS, False, False
        elif compiled(_DIFF_HEADING).match(text):
            roles[at], in_diff = _Role.NOISE, True
        elif roles[at] is _Role.DETAIL or (in_diff and roles[at] in _UNRECOGNISED and text[0] in "+-"):
            is_frame = bool(compiled(_FRAME).match(text))
            if at > reach or not room or (is_frame and has_frame):
                roles[at] = _Role.OTHER
            else:
                roles[at], room, has_frame = _Role.DETAIL, room - 1, has_frame or is_frame


def _attach_locations(texts: list[str], roles: list[_Role]) -> None:
    """Keep the last line before a cause that says where it is, such as a traceback's innermost frame."""
    location = None
    for at, text in enumerate(texts):
        if roles[at] is _Role.CAUSE and location is not None:
            if at - location <= _DETAIL_REACH:
                roles[location] = _Role.DETAIL
            location = None
        elif roles[at] in _UNRECOGNISED and compiled(_LOCATION).match(text):
            location = at


def _fit(lines: list[_Line]) -> str:
    """Join the distinct lines in order. If they do not all fit, the more telling and earlier ones stay."""
    distinct = list({text: (role, text) for role, text in lines}.values())
    # Without a share of their own, the first error's details would lose against the hundredth error.
    seen = dict.fromkeys(_Role, 0)
    priority = []
    for at, (role, _) in enumerate(distinct):
        priority.append((seen[role] + 2 * role, at))
        seen[role] += 1
    kept = []
    room = MOST_BYTES + 1
    for _, at in sorted(priority):
        size = len(distinct[at][1].encode()) + 1
        if size > room:
            break
        room -= size
        kept.append(at)
    return "\n".join(distinct[at][1] for at in sorted(kept))


def _steady(text: str) -> str:
    """Leave out of a line what differs between two runs of the same error."""
    # pytest puts either "E" or the place in front of a message, by the style of its tracebacks.
    text = compiled(rf"^E |^\S+\.py:\d++: (?=assert |{_EXCEPTION}:)").sub("", text)
    text = denoise(text.replace("AssertionError: assert ", "assert "))
    for pattern, stand_in in _VOLATILE:
        text = compiled(pattern).sub(stand_in, text)
    return text
