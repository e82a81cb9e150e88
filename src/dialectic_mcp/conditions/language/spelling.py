"""One spelling for each way of typing a thing: markup, symbols, contractions, numbers and durations."""

import re
from decimal import Decimal

NUMBER = r"-?(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:e[-+]?[0-9]{1,3})?+"

_FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_CHARACTERS = _FULL_WIDTH | {
    ord(character): spelling
    for characters, spelling in {
        "≤⩽≦": "<=",
        "≥⩾≧": ">=",
        "−–‐‑‒": "-",
        "’‘ʼ": "'",
        "∣│": "|",
        '*`"“”$': " ",
        "\u200b\u200c\u200d\u2060\ufeff\ufe0f\u00ad\\": "",
        "👍👌🙏🙂😊🚀💪🤝🎯": " ",
        "→": " to ",
        "½": " and a half ",
        "。": ".",
        "\r\u2028\u2029": "\n",
    }.items()
    for character in characters
}
_BULLET = re.compile(
    r"(?:\s*+(?:[•‣·\u25a0-\u27bf\U0001f300-\U0001faff]|(?!-v\b)[-+#>]++(?=\s*+[a-z|\[_])|[-+](?=\s)|\[[ x]?\]"
    r"|\(?(?:[0-9]{1,2}|[a-d])[.)](?=\s)|[ct][0-9]{1,2}[.:)](?=\s)))++"
)
# A list that runs on in one line.
_FIRST_ITEM = re.compile(r"(?:(?:^[-\s]*+|(?<=: ))\(?[1a]\)|(?<= )(?<!one )\([1a]\)(?= \D)) ")
_LATER_ITEM = re.compile(r"(?<= )(?<!two )(?<!three )(?:\([2-9b-d]\)|(?<=[a-z,;.] )[2-9b-d]\)) (?=\w)")
_SHORT_FORMS = {
    "won't": "will not",
    "can't": "can not",
    "cannot": "can not",
    "shan't": "shall not",
    "dont": "do not",
    # "We" keeps the speaker apart from the metric I.
    "i'll": "we will",
    "i'd": "we would",
    "i'm": "we are",
    "i've": "we have",
    "let's": "we will",
    "it's": "it is",
    "that's": "that is",
    "whilst": "while",
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "have to",
    "lemme": "let me",
    "w/in": "within",
    "half-dozen": "6",
    "half-a-dozen": "6",
    "twice": "2 times",
    "thrice": "3 times",
    "hourly": "every hour",
    "half-hourly": "every 30 minutes",
    "half-hour": "half hour",
    "percent": "%",
    "=<": "<=",
    "+/-": "±",
    "+-": "±",
    "->": "to",
    "--": "—",
    "&&": "and",
    "&": "and",
    "&lt;": "<",
    "&gt;": ">",
    "&lt;=": "<=",
    "&gt;=": ">=",
    "&le;": "<=",
    "&ge;": ">=",
    "&amp;": "and",
}
_ENDINGS = {"n't": " not", "'ll": " will", "'re": " are", "'ve": " have", "'d": " would", "'s": ""}
_WORD = re.compile(
    rf"(?<![\w.%]){NUMBER}(?![./][0-9]|_)(?:-(?=[a-z]))?|[^\W_]++(?:(?:[./'-]|_++)[^\W_]++)*+"
    r"|&[a-z]{2,3};=?|[<>=!]=|=[<>]|-v\b|\+/?-|->|--|&&|[^\s_']|\n"
)
_SEPARATOR = re.compile(r"(?<![0-9.,\[])(?:0,[0-9]++(?!\.[0-9])|[1-9][0-9]{0,2}(?:,[0-9]{3})++)")
_HOURS_AND_MINUTES = re.compile(r"(?<=[0-9])h(?=[0-9]{1,2}m)")
_SUB = re.compile(r"\bsub[- ](?=0?\.?[0-9])")
_PACED = re.compile(r"(?<= )([0-9]++) minute check-?ins(?= (?:for|over) )")
_CHECK_IN = re.compile(r"\bcheck(?:s|ing|ed)?(?: - |[ _-])?ins?(?: \( s \))?(?= )")

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_ORDINAL = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    word: first + step * place
    for words, first, step in (
        (_SMALL, 0, 1),
        (_ORDINAL, 1, 1),
        (_TENS, 20, 10),
        (_TENS.replace("ty", "tieth"), 20, 10),
    )
    for place, word in enumerate(words.split())
}
_ANY_SMALL, _ANY_TENS = _SMALL.replace(" ", "|"), _TENS.replace(" ", "|")
_DIGIT = "|".join(_SMALL.split()[:10])
_RANK = re.compile(
    rf"(?<= )(?:(?:{_ANY_TENS})[ -])?(?:{_ORDINAL.replace(' ', '|')}|{_ANY_TENS.replace('ty', 'tieth')})"
    r"(?= (?:next )?(?:checkin|status|update|report|step))"
)
_CARDINAL = re.compile(
    rf"(?<= )(?:(?:{_ANY_TENS})(?:[ -](?:{_DIGIT}))?|{_ANY_SMALL})(?:-(?=hour|minute|check|half)|(?= ))"
)
_POINT = re.compile(r"(?<= )(?:([0-9]++) )?point ([0-9]++(?: [0-9](?= ))*+)(?= )")
_GROUP = re.compile(
    r"(?<= )(?:((?:a )?half(?: a)?|a|[0-9]) )?(dozen|hundred)(?: (?:and )?([0-9]{1,2})(?= ))?(?= )"
)
_PAIR = re.compile(
    r"(?<= )(?:a |(?<=next ))(?:couple|pair)(?: of)?(?= (?:more )?(?:checkin|hours|minutes|fail|reject|repeat))"
)
_RESTATED = re.compile(r"(?<= )([0-9]++) \( \1 \)")
_NEGATIVE = re.compile(r"(?<= )(?:minus|negative) (?=[0-9.])")

_MINUTES_IN = {
    "s": Decimal(1) / 60,
    "m": Decimal(1),
    "h": Decimal(60),
    "d": Decimal(1440),
    "w": Decimal(10080),
}
_FRACTIONS = (
    (re.compile(r"(?<= )(?:a |1 )?(?:half|1/2) (?:of )?(?:an )?hour(?= )"), "30 minutes"),
    (re.compile(r"(?<= )3 quarters of an hour(?= )"), "45 minutes"),
    (re.compile(r"(?<= )(?:a |1 )?quarter[ -](?:of an )?hour(?= )"), "15 minutes"),
    (
        re.compile(r"(?<= )(?:an |1 |(?<=next )|(?<=coming )|(?<=following ))hour and a half(?= )"),
        "90 minutes",
    ),
    (re.compile(r"(?<= )([0-9]++) and a half(?= )"), r"\1.5"),
    (re.compile(r"(?<= )(?:a|1) half(?= )"), "0.5"),
)
_RATE = re.compile(r"(?<= )([2-6]|10|12) times (?:an|per|every|each) hour(?= )")
_SINGLE_UNIT = re.compile(
    r" (?:an?(?: full| whole)?|(next|coming|following|every|each|per|within the)) (?=(?:hour|minute|day|week) )"
)
_DURATION = re.compile(
    rf"(?<= )({NUMBER}) (?:more |full )?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|days?|weeks?)"
    r"(?:(?: and)? ([0-9]{1,2}) (?:m|mins?|minutes?))?(?= )"
)
# "Within 4 check-ins ... within 8": the only unit in the text is meant again.
_UNIT_LEFT_OUT = re.compile(r" (?:within|for|next) [1-9][0-9]*+(?= (?:[.,;] |and (?![0-9])|$))")


def spell(text: str) -> str:
    """The text as lower-case words, each with a space either side, and every duration in minutes."""
    text = _SEPARATOR.sub(_without_separator, text.translate(_CHARACTERS).lower())
    text = _SUB.sub("under ", _HOURS_AND_MINUTES.sub("h ", text))
    words = [_expanded(word) for word in _WORD.findall(_without_bullets(text))]
    line = f" {' '.join(words)} "
    if " minute check" in line:
        line = _PACED.sub(r"check-ins every \1 minutes", line)
    line = _CHECK_IN.sub("checkin", line)
    line = _durations(_numbers(line.replace(" plus or minus ", " ± ").replace(" a single ", " 1 ")))
    if "checkin" in line and "minutes" not in line:
        return _UNIT_LEFT_OUT.sub(r"\g<0> checkin", line)
    return line


def _without_separator(found: re.Match[str]) -> str:
    return found[0].replace(",", "." if found[0].startswith("0") else "")


def _without_bullets(text: str) -> str:
    """An item of a list ends the sentence before it; any other line break is a light pause."""
    if ")" in text and _FIRST_ITEM.search(text) and _LATER_ITEM.search(text):
        text = _LATER_ITEM.sub("\n- ", _FIRST_ITEM.sub("\n- ", text, count=1))
    lines = []
    for line in text.strip().split("\n"):
        bullet = _BULLET.match(line)
        lines.append("; " + line[bullet.end() :] if bullet else line)
    return "\n".join(lines)


def _expanded(word: str) -> str:
    if word in _SHORT_FORMS:
        return _SHORT_FORMS[word]
    if "'" in word:
        for ending, spelling in _ENDINGS.items():
            if word.endswith(ending):
                return word.removesuffix(ending) + spelling
    return word.rstrip("-") or word


def _numbers(line: str) -> str:
    line = _RANK.sub(lambda found: f"{_total(found[0])} th", line)
    line = _CARDINAL.sub(lambda found: f"{_total(found[0])}{' ' * found[0].endswith('-')}", line)
    if "point" in line:
        line = _POINT.sub(lambda found: f"{found[1] or 0}.{found[2].replace(' ', '')}", line)
    if "dozen" in line or "hundred" in line:
        line = _GROUP.sub(_group, line)
    if "couple" in line or "pair" in line:
        line = _PAIR.sub("2", line)
    return _RESTATED.sub(r"\1", _NEGATIVE.sub("-", line).replace(" and plus ", " and + "))


def _total(words: str) -> int:
    return sum(_VALUES[word] for word in words.replace("-", " ").split())


def _group(found: re.Match[str]) -> str:
    times = 0.5 if "half" in found[0] else 1 if found[1] in (None, "a") else int(found[1])
    return str(int(times * (12 if found[2] == "dozen" else 100)) + int(found[3] or 0))


def _durations(line: str) -> str:
    if "hour" in line or "half" in line:
        for pattern, spelling in _FRACTIONS:
            line = pattern.sub(spelling, line)
        line = _RATE.sub(lambda found: f"every {60 // int(found[1])} minutes", line)
    line = _SINGLE_UNIT.sub(lambda found: f" {found[1]} 1 " if found[1] else " 1 ", line)
    return _DURATION.sub(_minutes, line)


def _minutes(found: re.Match[str]) -> str:
    if found[3] and found[2][0] != "h":
        return found[0]
    return f"{float(Decimal(found[1]) * _MINUTES_IN[found[2][0]] + int(found[3] or 0))!r} minutes"
