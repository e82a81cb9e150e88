"""Finds the values of secret names: variables, keys, keyword arguments, headers and flags."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.masking import names, values
from dialectic_mcp.rules.masking.finding import Span, ascii_regex
from dialectic_mcp.rules.masking.names import Secrecy

_LABEL = ascii_regex(
    r"""(?x)
    (?<![\w.-]) (?P<name>[\w.-]{2,100}+)
    (?:
        (?:\\{0,7}["']|&quot;)?\]?\*{0,2}                       # what closes a name: "a", env["a"], **a**
        (?:[ ]?:[ ]?(?:str|string|String|SecretStr|&str)(?=[ ]?=))?   # a type annotation
        (?P<sign>[ \t]{0,40}(?:=>|:=|\?=|={1,3}|:(?!:))(?:\*\*[ ])?[ \t]{0,40})
      | (?P<pair>["'],[ ]?(?=["']))                             # ("password", "x"), ["--token", "x"]
      | (?P<space>(?:[ \t]|\\\n){1,40}+)(?!-)                   # --token x, ENV TOKEN x
    )
    """
)
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
# What makes a name followed by a space into a label, when it is no flag.
_SETTER = ascii_regex(
    r"(?:\bENV|\bsetx?|\bsetenv|\bset -[a-zA-Z]+|\b(?i:config(?:ure)? set)|\bconfig(?: --\w+)?|env:set|env add) +$"
)
# Before a name, these show that its colon is a parser's, a test runner's, an expansion's or a path's.
_NOT_A_LABEL = ascii_regex(r"(?i)(?:unexpected|unknown|unrecognized|illegal|expected) $|--- $|\$\{?$|::$|/$")
# Where a bare value ends: in a list of pairs, a query, a connection string, a line or a block of YAML.
_NEXT_PAIR = ascii_regex(r"[,;&][\w.-]{1,40}[=:]|&&|\|\|")
_END_OF_PARAMETER = ascii_regex(r"[&#]")
_CONNECTION_VALUE = ascii_regex(r"""\{[^}\n]{1,200}\}(?=;)|[^;"'\n]{1,200}(?=;)""")
_REST_OF_LINE = ascii_regex(r"(?m)(?: [^\s#=(){}|]+){1,24}(?=\r?$| +#)")
_YAML_BLOCK = ascii_regex(r"[|>][+-]?\r?\n( +)(\S.*(?:\n\1.*)*+)")
_SCHEME = ascii_regex(r"(?i)(?:bearer|basic|token) +")
_UUID = ascii_regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_KEBAB_OR_SNAKE = ascii_regex(r"[A-Za-z]{2,}\d{0,2}(?:[-_.:/]+(?:[A-Za-z]+\d{0,2}|\d+))+")
_IDENTIFIER = ascii_regex(r"[A-Za-z_][A-Za-z_.]*")
_TYPE = ascii_regex(r"[A-Z][A-Za-z]*(?:Token|Key|Types?|Str)")

# A value is judged by this many characters, so that a line full of labels is not read again for each.
_WINDOW = 256


def find(text: str, lowered: str) -> Iterator[Span]:
    """Find each value whose label says that it is secret."""
    covered = 0
    for label in _labels(text, lowered):
        if label.end() < covered or not _is_label(text, label):
            continue
        kind = names.kind_of(label["name"])
        if kind is None:
            continue
        span = _secret_after(text, label, kind, label.end() + _WINDOW)
        if span and span.end >= label.end() + _WINDOW - 8:
            span = _secret_after(text, label, kind, len(text)) or span
            covered = span.end
        if span:
            yield span


def _labels(text: str, lowered: str) -> Iterator[re.Match[str]]:
    """Yield each name that holds a cue, with the sign after it."""
    done = 0
    for cue in names.CUE.finditer(lowered):
        if cue.start() < done:
            continue
        earliest = max(0, cue.start() - 100)
        start = earliest + len(lowered[earliest : cue.start()].rstrip(_NAME_CHARACTERS))
        if label := _LABEL.match(text, start):
            done = label.end()
            yield label


def _is_label(text: str, label: re.Match[str]) -> bool:
    if label["space"] and not label["name"].startswith("-"):
        before = text[max(0, label.start() - 20) : label.start()]
        return bool(_SETTER.search(before))
    return True


def _secret_after(text: str, label: re.Match[str], kind: Secrecy, limit: int) -> Span | None:
    start = label.end()
    if kind is not Secrecy.DOUBTFUL and (block := _YAML_BLOCK.match(text, start, limit)):
        return Span(*block.span(2))
    if scheme := _SCHEME.match(text, start, limit):
        start = scheme.end()
    found = values.read(text, start, limit)
    if found is None:
        return None
    span, quoted = found
    before = text[max(0, label.start() - 14) : label.start()]
    if not quoted:
        span.end = _end_of_bare_value(text, span, before)
    value = text[span.start : min(span.end, span.start + _WINDOW)]
    if not values.is_value(value):
        return None
    if before.endswith("/") and label["sign"] == "=" and "/" in value[1:]:
        value = value[: value.index("/", 1)]  # one folder of a path: /cache/token=x/a.txt
        span.end = span.start + len(value) if values.is_path(text[span.start : span.end]) else span.end
    if values.is_path(value) and not (label["name"].lower().endswith("password") and value.count("/") < 2):
        return None
    if _NOT_A_LABEL.search(before) and (label["sign"] or "").startswith(":"):
        kind = Secrecy.DOUBTFUL
    if not _is_secret(value, quoted, label, kind):
        return None
    # In YAML and INI files a passphrase needs no quotes.
    own_line = not before.rpartition("\n")[2].strip("+- \t") and label["sign"] in (": ", " = ")
    if own_line and not quoted and kind is Secrecy.PASSWORD and (rest := _REST_OF_LINE.match(text, span.end)):
        span.end = rest.end()
    return span


def _end_of_bare_value(text: str, span: Span, before: str) -> int:
    """Find where a value without quotes ends, which depends on the list that it is a part of."""
    if before.endswith(("?", "&")) and (end := _END_OF_PARAMETER.search(text, span.start, span.end)):
        return end.start()
    if before.endswith(";") and (whole := _CONNECTION_VALUE.match(text, span.start)):
        return whole.end()
    value = text[span.start : span.end]
    if following := _NEXT_PAIR.search(value):
        value = value[: following.start()]
    return span.start + len(values.without_punctuation(value))


def _is_secret(value: str, quoted: bool, label: re.Match[str], kind: Secrecy) -> bool:
    """Weigh a value against its label: the weaker the label, the more the value must look like a secret."""
    name = label["name"]
    if kind is Secrecy.DOUBTFUL:
        if name.lower().endswith(("pin", "otp")) and value.isdigit():
            return len(value) >= 4
        if name.lower().endswith(("auth", "credential", "credentials", "creds")):
            return values.looks_secret(value) and value[:4].lower() not in ("auth", "oaut")
        if uuid := _UUID.search(value):
            return uuid[0] == value and "session" not in name.lower()
        return len(value) >= 8 and values.looks_secret(value) and not _KEBAB_OR_SNAKE.fullmatch(value)
    if label["pair"] and not name.startswith("-"):
        return values.looks_secret(value)
    if name.lower() == "pass" and (len(value) < 4 or (name == "PASS" and label["sign"] != "=")):
        return False  # a test runner's report
    if kind is Secrecy.TOKEN and len(value) < 3:
        return False
    if quoted:
        return not value.startswith((" ", ", ", ")", "; "))  # the quote closed a string, and opened none
    if label["space"]:
        return value.lower() in ("password", "secret") or not values.is_common_word(value)
    if label["sign"] == "=" and (name.isupper() or name.startswith("-")):
        return True
    if value.lower() == name.lower() or values.is_code(value) or value.startswith(("{", "(", "[")):
        return False
    if _is_from_source(name, label["sign"], value):
        return False
    if label["sign"] == "=":
        return True
    if kind is Secrecy.PASSWORD or name.isupper():
        return value in ("password", "secret") or values.could_be_password(value)
    return values.looks_secret(value) or (len(value) >= 8 and values.could_be_password(value))


def _is_from_source(name: str, sign: str, value: str) -> bool:
    """Say whether a bare value is a variable or a type, as in `self.passwd = passwd` or `token: OAuthToken`."""
    if not _IDENTIFIER.fullmatch(value):
        return False
    if sign == ": ":
        return bool(_TYPE.fullmatch(value))
    own_name = name.rpartition(".")[2]
    return sign.startswith(" =") and (values.is_code(name) or value.endswith(f".{own_name}"))
