"""Text without what differs between two runs of the same thing. Every pattern is linear."""

import re
from zlib import crc32

from dialectic_mcp.rules.observation.reports.text import without_colours
from dialectic_mcp.rules.regexes import regex

# Of a longer text only the ends are cleaned; a checksum stands for the rest.
_LONGEST = 100_000
_END_LINES = 200
_LINE_END = 120

_NUMBER = r"\d++(?:[.,]\d++)?+"
_UNIT = r"(?:[mnuµμ]s|s|m|h|(?:milli|micro|nano)?sec(?:ond)?s?|min(?:ute)?s?|hours?)"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d++)?(?:Z|[ ]?[+-]\d\d:?\d\d|[ ]?[AP]M)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# Each of the next three patterns first looks ahead for the characters that a match can start with, which
# halves its time. Here the label in the first group stays, and the number after it goes.
_LABELLED = regex(
    rf"""(?=[(/degprstu])
    (\b(?:p?pid|tid|process|thread|goroutine|seed|duration(?:_ms)?|elapsed(?:[ ]time)?|took)
        ["']?[ \t:=#(]{{1,8}}
    |\b(?:real|user|sys)[ ](?=\d++\.\d)
    |\btime:[ ]{{1,8}}|\(node:|\bthread[ ]'[^'\n]{{1,200}}'[ ]\(|\bpytest-|\bgw|/proc/)
    (?:\d\d:)?{_NUMBER}(?![\w.,]*[a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
_VOLATILE = regex(
    rf"""(?=[\da-fA-FJMNOSTW])(?:
        (?<![\w.])(?:
            [0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}
            |\d{{4}}[-/]\d\d[-/]\d\d[T _]\d\d[:_-]\d\d(?:[:_-]\d\d(?:[.,_]\d++)?)?(?:Z|[ ]?[+-]\d\d:?\d\d)?
            |(?:[MTWFS][a-z]{{2}},?[ ])?(?:{_MONTH}[ ]{{1,2}}\d\d?|\d\d?[ /]{_MONTH}[ /]\d{{4}})[ :]{_CLOCK}
            |(?<!:){_CLOCK}
            |1[6-9]\d{{8}}(?:\d{{3}}){{0,3}}(?:\.\d++)?\b
            |{_NUMBER}[ ]?(?:[kKMG]i?B|B|it)/s
            |(?:\d++[hm][ ]?){{0,2}}{_NUMBER}[ ]?{_UNIT}\b
            |(?<===)\d++(?===)
            |\d++(?=[ ]{{1,8}}(?:Segmentation[ ]fault|Killed|Aborted|Terminated|Bus[ ]error))
        )
        |(?<=\w\[)\d{{3,7}}(?=\]:[ ])
    )""",
    re.VERBOSE,
)
# In memory, and the ports that the system hands out.
_ADDRESS = regex(
    r"""(?=[\d\]lp])(?:
        (?<![\w.])0x[0-9a-fA-F]{8,}+|(?<=\bat[ ])0x[0-9a-fA-F]++
        |(\blocalhost:|\b(?:\d{1,3}\.){3}\d{1,3}(?::|',[ ])|\]:|\bport[ =])[3-6]\d{4}\b
    )""",
    re.VERBOSE,
)
_MAY_HOLD_ADDRESS = regex(r"[03-6](?:x|\d{4})")
_TEMPORARY = regex(
    r"(?<![\w-])tmp(?:[a-z0-9_]{8}|\.?[A-Za-z0-9]{10})(?![A-Za-z0-9])|\.tmp[A-Za-z0-9]{6}\b"
    r"|\bpip-[a-z-]{3,20}-[a-z0-9_]{8}\b"
)
_IN_TEMPORARY_FOLDER = regex(r"((?:/tmp|/T|\\Temp)[/\\]++)([\w.-]++)")
_RANDOM = regex(r"\d[A-Za-z]|\d{3}|[A-Z]{2}[a-z]|[a-z][A-Z]{2}|[a-z][A-Z][a-z]?[A-Z\d]|[a-z][A-Z]$")
_NUMBERED = regex(r"\d++|[0-9a-f]{6,}+")
# Other lines hold no timing, and are spared the slow patterns.
_LINE_WITH_DIGIT = regex(r"^[^\d\n]*+\d.*", re.MULTILINE)
_PADDING = regex(r"([=_*-])\1{3,}+")


def denoise(text: str) -> str:
    """Leave out colours, spacing, timings, timestamps, addresses, process ids and temporary names."""
    text = without_chance_names(without_colours(bounded(text)))
    text = _LINE_WITH_DIGIT.sub(_without_timings, text)
    # Test runners pad a line to the terminal's width, so the padding changes with the timing in it.
    return " ".join(_PADDING.sub(r"\1\1\1", text).split())


def _without_timings(line: re.Match[str]) -> str:
    return _LABELLED.sub(r"\1~", _VOLATILE.sub("~", line[0]))


def without_chance_names(text: str) -> str:
    """Leave out only addresses and temporary names. In an action, another id or time limit is meant."""
    text = _IN_TEMPORARY_FOLDER.sub(_without_random_parts, bounded(text))
    # Looking for a word is far quicker than a pattern that has to try every place.
    if "tmp" in text or "pip-" in text:
        text = _TEMPORARY.sub("~", text)
    return _ADDRESS.sub(r"\1~", text) if _MAY_HOLD_ADDRESS.search(text) else text


def bounded(text: str) -> str:
    """The text as valid Unicode of a bounded length."""
    data = text.encode(errors="replace")
    text = data.decode()
    if len(text) <= _LONGEST:
        return text
    # Cut by lines and sum without digits, so that a longer timing shifts nothing.
    lines = text.split("\n", _END_LINES)[:_END_LINES] + text.rsplit("\n", _END_LINES)[-_END_LINES:]
    ends = (line if len(line) <= 2 * _LINE_END else line[:_LINE_END] + line[-_LINE_END:] for line in lines)
    return "\n".join([*ends, f"sum{crc32(data.translate(None, b'0123456789=')):x}"])


def _without_random_parts(path: re.Match[str]) -> str:
    if path[2].startswith(("tmp", ".tmp")):
        return f"{path[1]}~"
    parts = re.split(r"([._-])", _TEMPORARY.sub("~", _VOLATILE.sub("~", path[2])))
    return path[1] + "".join("~" if _looks_random(part) else part for part in parts)


def _looks_random(part: str) -> bool:
    return bool(_NUMBERED.fullmatch(part) or (len(part) >= 5 and _RANDOM.search(part)))
