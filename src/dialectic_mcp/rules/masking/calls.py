"""Finds passwords and keys that code passes by position: `create_user("me", "me@example.test", "x")`."""

from collections.abc import Iterator

from dialectic_mcp.rules.masking import values
from dialectic_mcp.rules.masking.finding import Span, ascii_regex

# These take the secret itself, in any place.
_TAKES_A_SECRET = (
    r"passw(?:or)?d|passphrase|hashpw|checkpw|(?:bcrypt|argon2|scrypt|pbkdf2)[\w.]{0,20}|fernet|unlock|decrypt"
    r"""|(?:md5|sha1|sha2|\bcrypt)|passw(?:or)?d["'\\\]]{1,4}\)\.(?:fill|type|send_?keys)"""
    r"|(?:set|with)_?(?:api|secret|access|auth)_?(?:key|token)"
)
# These take a user, a host or a message first, and the secret last.
_TAKES_AN_ACCOUNT = (
    r"(?:create|add|new|make|register)_?(?:super|admin)?_?(?:user|account|admin)|log_?(?:in|on)(?:_?as)?"
    r"|sign_?(?:in|up)\w{0,24}|auth(?:enticate|entication|enticationtoken)?|credentials?|connect(?:ion)?"
    r"|bind(?:_s)?|ftp(?:_tls)?|jwt\.(?:sign|verify|encode|decode)|createhmac|encrypt|client"
)
# These take any text, which is masked only if it looks like a secret.
_HASHES = (
    r"hash(?:er)?(?:(?:_|\.|::)?(?:sync|make|check|verify))?|compare(?:sync)?|encoder\.(?:encode|matches)"
)
_NAME = ascii_regex(rf"(?i)(?:(?P<secret>{_TAKES_A_SECRET}|(?P<any_text>{_HASHES}))|{_TAKES_AN_ACCOUNT})!?\Z")
_LONGEST_NAME = 32
# A bracket that a string follows before another bracket closes.
_OPENING = ascii_regex(r"""\((?<=[\w!]\()(?=(?:[^()"']|\([^()]{0,100}+\)){0,200}+["'])""")
# One argument and the comma after it: a string, perhaps with escaped quotes, or a short expression.
_ARGUMENT = ascii_regex(
    r"""\s{0,40}+(?:b?(?P<quote>\\{0,3}["'])(?P<string>(?:(?!(?P=quote)).){0,200}+)(?P=quote)[\w.]{0,20}+(?:\(\))?"""
    r"""|(?:[^,(){}\n]|\([^()\n]{0,100}+\)|\{[^{}\n]{0,100}+\}){1,100}+)\s{0,40}+(?P<next>,)?"""
)
_MOST_ARGUMENTS = 6
_ENCODING = ascii_regex(r"utf-?8|[HRE]S\d{3}")


def find(text: str) -> Iterator[Span]:
    """Find the strings that a call's name shows to be secret."""
    for opening in _OPENING.finditer(text):
        call = _NAME.search(text, max(0, opening.start() - _LONGEST_NAME), opening.start())
        if call is None:
            continue
        strings = [(place, span) for place, span in _strings(text, opening.end()) if place or call["secret"]]
        candidates = [span for _, span in strings if _could_be_secret(text[span.start : span.end])]
        # Names and roles stand beside the password. If no string looks like one, it is taken to be the last.
        likely = [span for span in candidates if values.looks_secret(text[span.start : span.end])]
        yield from likely if call["any_text"] else likely or candidates[-1:]


def _strings(text: str, position: int) -> Iterator[tuple[int, Span]]:
    """Yield the place and the content of each argument that is a string."""
    for place in range(_MOST_ARGUMENTS):
        argument = _ARGUMENT.match(text, position)
        if argument is None:
            return
        if argument["string"]:
            yield place, Span(*argument.span("string"))
        if not argument["next"]:
            return
        position = argument.end()


def _could_be_secret(value: str) -> bool:
    if values.is_address(value) or _ENCODING.fullmatch(value):
        return False
    return values.is_value(value) and not values.is_path(value)
