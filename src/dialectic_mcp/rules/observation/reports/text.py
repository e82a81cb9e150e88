"""A command's output without what terminals and wrappers add to it."""

import re
from functools import cache

# Colours and cursor movements, then titles and links. `gh run view --log` spells the escape as "^[".
_ESCAPE = r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[()][A-Z0-9]|[=>78M])"
_SPELLED_COLOUR = r"\^\[\[[0-9;]*+m"
_GO_EVENT = r'\{"(?:Time|Action|ImportPath)":[^\n{]{0,1000}?"Output":"((?:[^"\\\n]++|\\.)*+)"[^\n{}]*+\}'
_JSON_ESCAPES = {
    r"\n": "",
    r"\t": "\t",
    r"\"": '"',
    r"\u003c": "<",
    r"\u003e": ">",
    r"\u0026": "&",
    "\\\\": "\\",
}

_TIMESTAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d++)?(?:Z|[+-]\d\d:?\d\d)?"
_SCRIPT = r"(?:pre|post)?(?:test|build|lint|check|type|tsc|e2e|ci|coverage|compile|verify|format)[\w:.-]*+"
_PREFIXES = (
    rf"(?:[^\t]{{1,100}}+\t[^\t]{{1,100}}+\t)?\ufeff?{_TIMESTAMP}(?: |$)",  # CI logs
    # grep -n, but not a date, a time, or ESLint's line and column.
    r"\d{1,7}[:-](?!\d\d-\d\d|\d\d:\d\d|\d++ ++(?i:error|warning):? (?!in \d))",
    # mise, concurrently. A log level stays, and so does the name of a task that mise says has failed.
    r"\[(?!(?:[A-Z_]{4,}+|error|warn)\])[\w@/][\w@:./ -]{0,80}+\](?: |$)(?! *+ERROR task failed)",
    rf"[\w@./-]{{1,80}}+ {_SCRIPT}(?<=:)(?: |$)",  # pnpm -r, bun --filter
    r"[\w@./-]{1,80}+:[a-z][\w-]*+(?::[a-z][\w-]*+){0,3}:(?: |$)",  # turbo
    r"@[\w.-]++/[\w.-]++:(?: |$)",  # lerna
    r"[a-z][\w.-]{0,60}+(?<=\d) ++\|(?: |$)",  # docker compose
    r"#\d++ \d++\.\d++(?: |$)",  # docker build
    r"##\[error\]",  # GitHub Actions
)
_PREFIX = f"(?:{'|'.join(_PREFIXES)}){{1,4}}+"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use. Compiling them all would take longer than reading most outputs."""
    return re.compile(pattern)


def without_colours(output: str) -> str:
    """Remove colours and the other sequences that steer a terminal."""
    if "\x1b" in output:
        output = compiled(_ESCAPE).sub("", output)
    if "^" in output and "^[[" in output:
        output = compiled(_SPELLED_COLOUR).sub("", output)
    return output


def plain(output: str) -> str:
    """Remove colours, end every line with a line feed, and unwrap the events of `go test -json`."""
    output = without_colours(output)
    if "\r" in output:
        output = output.replace("\r\n", "\n").replace("\r", "\n")
    if "{" in output and '"Output":"' in output:
        output = compiled(_GO_EVENT).sub(_event_output, output)
    return output


def unprefixed(line: str) -> str:
    """Remove what wrappers put in front of a line, such as `[test] ` or a timestamp, and trailing space."""
    prefix = compiled(_PREFIX).match(line)
    if prefix:
        line = line[prefix.end() :]
    return line.rstrip()


def _event_output(event: re.Match[str]) -> str:
    text = event[1]
    for escape, character in _JSON_ESCAPES.items():
        text = text.replace(escape, character)
    return text
