"""The lines of a failed command's output that name the error, and what makes two errors the same.

Every line gets a role from one table of patterns. `error_lines` keeps the most telling roles that fit,
`headline` picks one line of those, and `error_signature` leaves out whatever differs between two runs or
with a flag. The last two see only what the first kept, so they also work on a stored excerpt.
"""

from enum import IntEnum

from dialectic_mcp.observation.reports.text import compiled, plain, unprefixed

MOST_BYTES = 2000
_LINE_BYTES = 400
_HEADLINE_CHARACTERS = 200
_TAIL_LINES = 15
# How many lines after an error its details may come, and how many of them are kept.
_DETAIL_REACH = 12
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
_COUNT = (
    r"\d++ (?:passed|failed|failing|fail|errors?|skipped|problems?|issues?|examples?|runs|tests?|files?)\b"
)

# Matched from the start of a line without its prefix and indentation. The first row that fits decides.
_ROLES = (
    (_Role.NOISE, (
        r"[\W_]*+$|[✓✔√↓○ℹ]|\((?:pass|skip|todo)\) |PASS\b|ok\b|\? .*\[no test|--- (?:PASS|SKIP)|=== [A-Z]{3,5} ",
        r"\S++ (?:PASSED|SKIPPED|XFAIL)\b|(?:\[ *+\d++%\] )?(?:PASSED|SKIPPED) |.* \.\.\. (?:ok|ignored|skipped.*+)$",
        r"(?:> *+)?\d*+ *+[|│]|[>$] |\S++\$ |(?:Finished|Done) in |(?:Duration|Start at|Time:) |\d++ pass(?:ing)?\b",
        r"(?:\S++ )?[.sxFE]++ ++\[ *+\d++%\]$|(?:Compiling|Checking|Downloading|Running|RUN|Finished) ",
        r"(?:\S++ )?(?i:warn(?:ing)?|note|help|hint|info|debug)(?::|\])|\S++ - (?:warning|information)|= \w++: ",
        r"(?:INFO|DEBUG|WARN(?:ING)?)\b|npm (?:warn|WARN|notice) |Node\.js v\d|g?make\S*+ (?:Entering|Leaving) ",
        r"at .*(?:node:|node_modules|<anonymous>\)?$|\borg\.junit|\bjava\.base)|\.\.\. \d++ more",
        r'\{"Time":"[^"]++","Action":|yarn run v|info Visit |Scope: \d|#\d++ (?:DONE|CACHED)',
        # Without its first line, nothing would show that this is part of a private key.
        r"[A-Za-z0-9+/]{40,}+=*+$",
    )),
    (_Role.TEST, (
        r"--- FAIL: |(?:FAILED|ERROR) [^\s:]++(?:::|(?<=\.py))|(?:FAIL|ERROR): \w++ \(|FAIL ++\S.*(?: > | \[ )",
        r"● (?!Console$)|\(fail\) |not ok \d|test .* \.\.\. FAILED$|rspec '?\./|\d++\) \S|FAIL \[|✖ .*ms\)$",
        r"[\w.$]++ > .* FAILED$|Failed \S.* \[[^\[]*s\]$|.*Time elapsed: [^<,]++<<< (?:FAILURE|ERROR)!$",
    )),
    (_Role.GENERIC, (
        r"(?:Error: )?(?i:exit(?:ed with)? (?:code|status)):? -?\d++\.?$|(?:\[[^\]]++\] ++|mise )?ERROR task failed",
        r"g?make(?:\[\d++\])?: \*\*\* \[|ninja: build stopped|\[?(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_(?:RUN_FIRST_)?FAIL)",
        r"npm (?:error|ERR!)(?:$| (?:code|errno|path|command|workspace|location|Lifecycle|A complete|Exit|Test|To see) )",
        r"(?i:error:? )(?:Command failed with|script \"|recipe `|could not compile|aborting due|test (?:run )?failed)",
        r"ERROR:? ++(?:run failed|command finished)|Failed: ++\S++#|task: Failed to run|(?:\S++ ){1,2}exited with ",
        r"(?:Error: )?Process completed with exit code|collect2: |Traceback \(most|During handling|error during build",
        r"FAIL(?:ED|URES!)?(?:$| ++\S++(?: [\d(\[]|$)| \()|Failed$|Failures:$|failures:$|✖ failing|[×✕✘❯] .*(?:ms\)?|s\))$",
        rf"(?:[=!✖] *+|Found |DONE |Ran |Interrupted: |Tests?(?: Files| Suites)?:? ++|Errors  |Summary: )*+{_COUNT}",
        r"test result: |# (?:fail|tests) \d|(?:\[\w++\] )?(?:Tests run: |BUILD FAIL)|Tests: \d|Failed! |Summary \[",
        r"[=_⎯!-]{3,}+ |[^\s:]++::\S.*? (?:FAILED|ERROR)\b|\[ *+\d++%\] |\S++ \(\S++\) \.\.\. |\* [\w-]++: \d++$",
        r"Failed to compile|> Build failed|[✗x] Build failed|Build FAILED|webpack \S++ compiled |× Some errors ",
        r"\[ERROR\](?:$| -> | To see | Re-run | For more | \[Help| Failures:| Errors:| COMPILATION)|For more information",
        r"ImportError while importing test|There w(?:as|ere) \d++ |Failed examples:|\S++ \w++Error$",
    )),
    (_Role.DETAIL, (
        r"(?:[-+] )?(?i:expected|received|actual|got|want|left|right|but was)\b[\w ]{0,20}+(?::|$)",
        r'File "[^"]++", line \d|at \S.*:\d++(?::\d++)?\)?$|--> \S|[❯#] \S++(?<=\d)$|(?:symbol|Messages): ',
        rf"(?:have|want) \(|In \S++ line \d++:$|{_PLACE}:?$",
    )),
    (_Role.CAUSE, (
        rf"E ++\S|(?:Uncaught |Caused by: |Exception in thread \S++ )?{_EXCEPTION}(?::|$)",
        r"(?:[\w./+-]++: ){0,2}(?i:(?:fatal |parse |type |syntax )?error|fatal|panic)(?:\[\w++\]| [A-Z]++\d++)?: ",
        rf"(?:vet: |\[ERROR\] )?{_PLACE}(?:: (?!in \S++$)| - error| (?:lint|parse)\b)|\d++:\d++ ++(?:error |Error: )",
        r"thread '.*panicked|assertion .*failed|Failed asserting |Module not found|[✘X] \[ERROR\]|[×✖] |Assert\.\w++\(",
        r"\^-*+\^? SC\d|[A-Z]{1,4}\d{3,4} (?:\[\*\] )?[A-Z`]|npm (?:error|ERR!) |\[?ERR_[A-Z_]++|CONFLICT |! \[",
        r"curl: \(\d|HTTP(?:/[\d.]++)? [45]\d\d|g?make\S*+ \*\*\* |\[vite\S*+ |Could not resolve |Cannot find module ",
        r".*(?:command not found|(?i:no such file or directory|permission denied)|undefined reference to)",
    )),
    (_Role.MENTION, (rf"(?!.*[{{;]$).*?{_TROUBLE}",)),
)  # fmt: skip

# Causes whose message is on the next line.
_CONTINUED = r"thread '.*:$|.*(?:Error|Exception):$|Error: .*:$|\d++\) [\w\\]++::"
_UNDERLINE = r"\s*+[~^][~^ -]*+(?:$|SC\d)"
_CONSOLE_HEADING = r"std(?:out|err) \| |console\.(?:log|error|warn|info)$"
_GO_HEADING = r"(?:=== (?:RUN|CONT|NAME|(?:FAIL|SKIP): \S++)|--- (?:FAIL|PASS|SKIP):) ++(\S++)"
_GO_MESSAGE = r"\w++(?<=_test)\.go:\d++:|\w++\.go:\d++: "
_GO_COMPLAINT = rf"(?i:\b(?:want|got|expected|should|must|mismatch)\b)|{_TROUBLE}"
_FILE_HEADING = r"(?:[A-Za-z]:)?[\w./\\@\[\]()-]++(?<=[a-z])$"
_CONTROL = r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"

_DURATION = r"(?:\d++[hm])?\d++(?:\.\d++)?+ ?(?:[mnuµ]?s|sec(?:ond)?s?|min(?:ute)?s?)\b"
# What differs between two runs of the same error, and what stands in for it. Applied in this order.
_VOLATILE = (
    (r"\b\d{4}[-/]\d\d[-/]\d\d[T _]\d\d[:_-]\d\d(?:[:_-]\d\d(?:[.,_]\d++)?)?(?:Z|[+-]\d\d:?\d\d)?", "~"),
    (r"(?<![\w:])\d\d?:\d\d:\d\d(?:[.,]\d++)?|\b1[6-9]\d{8}(?:\d{3}){0,3}\b", "~"),
    (r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b0x[0-9a-fA-F]{6,}+|(?<=\+)0x[0-9a-f]++", "~"),
    # Hashes have digits and letters. Random ids are longer, or follow a label.
    (r"(?<![A-Za-z0-9])(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{7,}+(?![A-Za-z0-9])", "~"),
    (r"(?<![A-Za-z0-9])(?=(?:[A-Za-z]*+\d++(?=[A-Za-z])){3})[A-Za-z0-9]{12,}+", "~"),
    (r"(?i)((?:\b|_)(?:id|p?pid|process|thread|goroutine|seed|port|line|column|col|attempt|job|run|request)"
     r"[\"']?[ :=#]{1,3}[\"']?)(?=[A-Za-z_-]{0,40}+\d)[\w-]++", r"\1~"),
    (r"(\(node:|' \(|\w\[|\bgw|/proc/|\bpytest-)\d++(?=[)\]/])", r"\1~"),
    (r"/var/folders/[^/\s]++/[^/\s]++/T/|\\Temp\\", "/tmp/"),
    (r"(/tmp/)(?:tmp|\.tmp)[\w.-]++|(?<![\w-])\.?tmp[.\w]{6,}+", "/tmp/~"),
    (r"(/tmp/[A-Za-z_]*+)(?:[.-]?\d[\w-]*+|[.-][\w-]{6,}+(?=/))", r"\1~"),
    (r"\b(?:\d{1,3}\.){3}\d{1,3}\b(?::\d++|', \d++)?|(?:\blocalhost|\[?::1\]?|::):\d++", "~"),
    (r"(://[\w.-]++):\d++", r"\1"),
    (r"(\.[A-Za-z]\w{0,7}+|file|>)(?:(?::\d++){1,2}+|\(\d++,\d++\)|:\[\d++,\d++\])", r"\1"),
    (r"^\d++:\d++ |^\d++\) |(?<=^not ok )\d++|\(\d++/\d++\) |\[ *+[\d.]++s\] | ─++$", ""),
    (rf" ?[(\[]{_DURATION}[)\]]", ""),
    (rf"((?:\b(?:in|after|took|elapsed|duration|time)[:=]?) ?){_DURATION}|(?<![\w.])\d++\.\d++ ?[mµn]?s\b", r"\1~"),
    (r"\b\d++ (?=pass(?:ed|ing)\b)", ""),
)  # fmt: skip

_Line = tuple[_Role, str]


def error_lines(output: str) -> str:
    """Return the lines that name the error, in order, or the output's tail where none is recognised.

    The result has at most `MOST_BYTES` of UTF-8. A long line is cut at white space, so that a secret in it
    is either whole, and can be masked, or gone.
    """
    texts = _tidy(output)
    lines = _in_context(texts)
    roles = {role for role, _ in lines}
    if _Role.CAUSE in roles:
        return _fit(
            [line for line in lines if line[0] in (_Role.CAUSE, _Role.TEST, _Role.DETAIL, _Role.GENERIC)]
        )
    if _Role.MENTION in roles or _Role.TEST in roles:
        return _fit([line for line in lines if line[0] is not _Role.OTHER])
    tail = [text for _, text in lines] or [text for text in texts if text and not _is_key(text)]
    newest_first = _fit([(_Role.OTHER, text) for text in reversed(tail[-_TAIL_LINES:])])
    return "\n".join(reversed(newest_first.split("\n")))


def headline(lines: str) -> str:
    """Return the most telling line of what `error_lines` kept, in at most 200 characters."""
    ranked = [(_role(text), text) for text in _tidy(lines) if text]
    if not ranked:
        return ""
    best = min(role for role, _ in ranked)
    candidates = [text for role, text in ranked if role is best]
    # The first error tends to cause the others. But Python prints the decisive exception last,
    # and a program that gives up says why at the end.
    if best >= _Role.MENTION or "Traceback (most" in lines:
        candidates.reverse()
    text = next((text for text in candidates if not text.endswith(":")), "")
    if not text:
        texts = [text for _, text in ranked]
        at = texts.index(candidates[0])
        text = " ".join(texts[at : at + 2])
    return _cut(text.removeprefix("E "), _HEADLINE_CHARACTERS)


def error_signature(lines: str) -> str:
    """Return a text that is equal for the same error, or "" if `lines` names none in particular.

    It is the sorted set of the causes, their details and the failing tests, so that neither the order of
    parallel tests nor a more verbose flag changes it. It quotes the error: hash it before storing it.
    """
    ranked = [(_role(text), text) for text in _tidy(lines) if text]
    has_cause = any(role is _Role.CAUSE for role, _ in ranked)
    parts = set()
    after_pytest_error = False
    for role, text in ranked:
        # How much pytest explains after an assertion's first line depends on its flags.
        explains = after_pytest_error and not compiled(rf"E (?:assert |{_EXCEPTION})").match(text)
        after_pytest_error = text.startswith("E ")
        if role >= _Role.GENERIC or (explains and after_pytest_error):
            continue
        if role is _Role.TEST and (summary := compiled(r"((?:FAILED|ERROR) \S.*?) - (.*)").match(text)):
            text = summary[1]
            # pytest repeats the message here, cut to the terminal's width.
            if not has_cause:
                parts.add(_steady(summary[2]))
        parts.add(_steady(text))
    return "\n".join(sorted(parts))


def _tidy(output: str) -> list[str]:
    """Split an output into short lines without colours, prefixes, control characters and extra space."""
    text = compiled(_CONTROL).sub("", plain(output))
    return [_cut(" ".join(unprefixed(line).split()), _LINE_BYTES) for line in text.split("\n")]


def _cut(text: str, most_bytes: int) -> str:
    """Drop the words of a line that do not fit. A first word that is too long leaves nothing."""
    data = text.encode()
    if len(data) <= most_bytes:
        return text
    return data[: most_bytes + 1].rpartition(b" ")[0].decode()


def _is_key(text: str) -> bool:
    return bool(compiled(r"[A-Za-z0-9+/]{40,}+=*+$").match(text))


def _role(text: str) -> _Role:
    for role, patterns in _ROLES:
        if compiled("|".join(patterns)).match(text):
            return role
    return _Role.OTHER


def _in_context(texts: list[str]) -> list[_Line]:
    """Give each line its role, corrected by the lines around it, and leave out the noise."""
    known = {text: _role(text) for text in set(texts)}
    roles = [known[text] for text in texts]
    _drop_quoted(texts, roles)
    _sort_go_messages(texts, roles)
    _attach_details(texts, roles)
    return [(role, text) for role, text in zip(roles, texts, strict=True) if role is not _Role.NOISE]


def _drop_quoted(texts: list[str], roles: list[_Role]) -> None:
    """Mark as noise the source lines that have no gutter, and what JavaScript tests wrote to the console."""
    in_console = False
    for at, text in enumerate(texts):
        in_console = bool(text) and (in_console or bool(compiled(_CONSOLE_HEADING).match(text)))
        if in_console:
            roles[at] = _Role.NOISE
        elif at and compiled(_UNDERLINE).match(text) and not compiled(_PLACE).match(texts[at - 1]):
            roles[at - 1] = _Role.NOISE
        elif at and texts[at - 1].startswith('File "') and roles[at] in (_Role.MENTION, _Role.OTHER):
            roles[at] = _Role.NOISE


def _sort_go_messages(texts: list[str], roles: list[_Role]) -> None:
    """Keep the complaints of Go's failing tests, which look just like any test's log lines."""
    harmless = {text.split()[2] for text in texts if text.startswith(("--- PASS: ", "--- SKIP: "))}
    test = ""
    messages: dict[str, list[int]] = {}
    for at, text in enumerate(texts):
        if heading := compiled(_GO_HEADING).match(text):
            test = heading[1]
        elif text.startswith(("FAIL", "PASS", "ok ", "panic: ", "# ", "DONE ")):
            test = ""
        elif test in harmless:
            roles[at] = _Role.NOISE
        elif compiled(_GO_MESSAGE).match(text) and not compiled(r"\S+?:\d++:\d").match(text) and test:
            roles[at] = _Role.OTHER
            messages.setdefault(test, []).append(at)
    for places in messages.values():
        complaints = [at for at in places if compiled(_GO_COMPLAINT).search(texts[at])]
        for at in complaints or places[-1:]:
            roles[at] = _Role.CAUSE


def _attach_details(texts: list[str], roles: list[_Role]) -> None:
    """Keep a detail only beside its error, and of a stack only the innermost frame."""
    error = -_DETAIL_REACH - 1
    details = 0
    has_frame = False
    python_frame = None
    for at, text in enumerate(texts):
        role = roles[at]
        before = texts[at - 1] if at else ""
        if role <= _Role.TEST:
            error, details, has_frame = at, 0, False
            if python_frame is not None:
                roles[python_frame] = _Role.DETAIL
                python_frame = None
            # ESLint and Next.js name the file on a line of its own.
            if at and roles[at - 1] is _Role.OTHER and _names_file(before, text):
                roles[at - 1] = _Role.DETAIL
        elif text.startswith('File "'):
            roles[at], python_frame = _Role.NOISE, at
        elif role is _Role.DETAIL and not text.startswith("In "):
            is_frame = text.startswith(("at ", "❯ ", "# "))
            if at - error > _DETAIL_REACH or details >= _MOST_DETAILS or (is_frame and has_frame):
                roles[at] = _Role.OTHER
            details += 1
            has_frame = has_frame or is_frame
        elif role in (_Role.MENTION, _Role.OTHER) and at - error <= _DETAIL_REACH:
            if error == at - 1 and compiled(_CONTINUED).match(before):
                roles[at] = _Role.CAUSE
            elif compiled(r"[-+] ?[^\s+-]").match(text) and details < _MOST_DETAILS:
                roles[at] = _Role.DETAIL
                details += 1


def _names_file(before: str, text: str) -> bool:
    return bool(compiled(_FILE_HEADING).match(before) and compiled(r"\d++:\d++ |Module not").match(text))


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
    text = text.removeprefix("E ").replace("AssertionError: assert ", "assert ")
    for pattern, stand_in in _VOLATILE:
        text = compiled(pattern).sub(stand_in, text)
    return text
