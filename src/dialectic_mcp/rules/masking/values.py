"""Says where a value ends, and whether it could be a secret at all."""

from dialectic_mcp.rules.masking.finding import MASK, Span, ascii_regex
from dialectic_mcp.rules.masking.shapes import looks_random

# A value in quotes, at any depth of escaping, or cut off before its closing quote; or else a bare one.
_VALUE = ascii_regex(
    r"""(?x)
      (?:[bru$]|N)?(?: \"\"\"([^"]++) | '''([^']++)
                     | "((?:[^"\\\n]|\\.)*+) | '((?:[^'\\\n]|''|\\'(?=\w)|\\)*+) )
    | \\{1,7}"((?:[^"\\\n]|\\++(?!"))*+)
    | \\{1,7}'((?:[^'\\\n]|\\++(?!'))*+)
    | &quot;((?:[^&\n]|&(?!quot;))*+)
    | [“‘]([^”’\n]*+)
    | ((?:[^\s"'`\\<>\x1b]|\\[^nrt"'\\\n]|["'`<>](?=[A-Za-z0-9])(?<=[^\s=:(\[{,]["'`<>]))++)
    """
)
_BARE_GROUP = 9

_REFERENCE = ascii_regex(
    r"""(?sx)
      \$(?:[A-Z_][A-Z0-9_]*|\w{1,2}|(?i:env:\w+|[a-z_]{0,30}(?:pass|pw|token|secret|key|auth|cred)[a-z_]*))
      (?:[/;&|,):].*)?                                                        # $TOKEN, $env:Token
    | \$[({].* | `.* | %\w+% | %\(\w+\)s | %[sdvq] | \#?\{[\w.\[\]'"()]*\}? | \{\{.*   # substitutions, templates
    | <[\w .-]*>? | \[(?i:redacted|filtered|hidden|token)\]? | [\W_]{1,3} | [*xX.…•_-]+  # placeholders
    """
)
# A path or an address has this outline, and a slash or a familiar ending.
_PATH = ascii_regex(
    r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w./\\@ *~-]*|[\w./@-]+\.[a-z]{1,5}(?::\d+){0,2}|\w+://[^@]*"
)
_FILE_ENDING = ascii_regex(
    r"/|\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|[ch]|cpp|cs|php|sh|md|txt|jsonl?|ya?ml|toml|ini|conf|cfg|env|pem"
    r"|key|crt|pub|p12|log|html|css|sql|xml|csv|com|org|net|io|dev)\b|\\"
)
_ADDRESS = ascii_regex(r"[\w.+-]+@[\w-]+\.[a-z.]+|localhost|\d+(?:\.\d+){3}(?::\d+)?|\w+://.*")
# A call, an index, or an attribute of a well-known object.
_CODE = ascii_regex(
    r"(?s)[&*!]?(?:[A-Za-z_]+(?:\.|::|->|\?\.))*[A-Za-z_]{2,}(?:[(\[<].*|\?\..*)"
    r"|[a-z]\w*[a-z]{3}\((?:[a-z_][a-z_.]*(?:[\[(),].*)?)?"
    r"|(?:[a-z_]\w*\.)+\w+\(.*"
    r"|(?:self|this|os|process|env|config|cfg|conf|settings|args|opts|options|req|request|res|response|ctx|user"
    r"|var|secrets|data|params|props|import|[a-z])(?:\.[A-Za-z_]\w*)+!?"
)
_LITERALS = frozenset(
    "true false none null nil undefined yes no on off str string int bool boolean bytes any number optional"
    " secretstr text varchar object unknown required redacted bearer basic include omit same-origin".split()
)
# Words that follow "password" or "token" in a sentence or a message. Most others are told by their ending.
_COMMON = frozenset(
    """a about above absent access after again all already also always an and are as at auth available await back
    bad be because been before being below blank both but by can cannot case change check code command const continue
    correct could default did different do does done down each either else empty enough enter error even every
    everything fail fails field file fine first for form found from function get given go good got gone had has
    hash have here hidden how i if in incorrect input insecure inside instead into invalid is it its just keep kept
    key known later left length less let like list login long longer lost made make manager match may me mismatch
    more much must my name need needs never new next not nothing now null of ok okay old once one only or other
    our out over part password per plain plaintext please policy present prompt public read ready real reset right
    safe same secret secure see sensitive sent set short should shown simple since so some something somewhere
    stale still strong such than that the their them then there these they this those to token too two type
    under unset until up us use user valid value very via visible was we weak what whatever when where which while
    who why will with within without work works would written wrong yet you your""".split()
)
_COMMON_ENDINGS = ("ed", "ing", "ly", "able", "ible", "tion", "sion", "ment", "ory", "ous", "ful", "less")
_LETTERS = ascii_regex(r"[A-Za-z][a-z]*(?:['’/-][a-z]+)*")
_DIGIT_AND_LETTER = ascii_regex(r"(?s)(?=.*\d).*[A-Za-z]")
_SYMBOL_INSIDE = ascii_regex(r"[A-Za-z][!@#$%^&*+~]+[A-Za-z]")
# Names with a digit in them: `sha256`, `utf-8`, `v1.2.3`, `test_login_2`, `256-bit`, a shortened id.
_TECHNICAL = ascii_regex(
    r"(?i)(?:sha|md|aes|rsa|hs|rs|es|ed|base|utf|oauth|argon|pbkdf|x|v|u?int|float|python|gpt|p|pkcs|http|ipv|ec)"
    r"[-#]?[\d.]+(?:id|-\w+)?|\d[\d.,:]*[-+]?[a-z]{1,10}|test_\w+|(?-i:Test[A-Z_][\w/]{8,})"
    r"|\d{4}-\d\d-\d\d.*|.*[0-9a-f]{8}\[masked.*"
)


def read(text: str, start: int, limit: int) -> tuple[Span, bool] | None:
    """Read the value at `start`, no further than `limit`. Give its span, and whether it is in quotes."""
    match = _VALUE.match(text, start, limit)
    if match is None or match.lastindex is None:
        return None
    return Span(*match.span(match.lastindex), open_ended=True), match.lastindex != _BARE_GROUP


def without_punctuation(value: str) -> str:
    """Drop the punctuation that follows a bare value in a sentence or a structure."""
    kept = value.rstrip(",;.:)]}")
    if kept.endswith(MASK[:-1]):
        return kept + "]"
    return kept


def is_value(value: str) -> bool:
    """Say whether this is a value, and not a reference to one, a placeholder or a type."""
    return bool(value.strip()) and value.lower() not in _LITERALS and not _REFERENCE.fullmatch(value)


def is_path(value: str) -> bool:
    """Say whether this names a file or a site. A key in base64 may start with a slash too."""
    if not (_PATH.fullmatch(value[:200]) and _FILE_ENDING.search(value)):
        return False
    return not looks_random(value[:200])


def is_address(value: str) -> bool:
    """Say whether this is a mail address, a host's or a URL."""
    return bool(_ADDRESS.fullmatch(value[:200]))


def is_code(value: str) -> bool:
    """Say whether a bare value is an expression, such as `getpass()` or `self.token`."""
    return bool(_CODE.fullmatch(value[:200]))


def is_common_word(value: str) -> bool:
    """Say whether this reads as the next word of a sentence."""
    word = value.rstrip("!?*").lstrip("(*")
    if word.isupper():
        word = word.lower()
    if not _LETTERS.fullmatch(word):
        return False
    word = word.lower()
    return word in _COMMON or word.endswith(_COMMON_ENDINGS) or word.endswith(("n't", "'s"))


def could_be_password(value: str) -> bool:
    """Say whether a bare word, where a password is expected, is anything but prose, code or a path."""
    return is_value(value) and not (is_common_word(value) or is_code(value) or is_path(value))


def looks_secret(value: str) -> bool:
    """Say whether a word looks like a secret by itself: it mixes letters with digits or symbols."""
    value = value[:200]
    if len(value) < 6 or " " in value or not could_be_password(value) or _TECHNICAL.fullmatch(value):
        return False
    mixed = _DIGIT_AND_LETTER.match(value) or _SYMBOL_INSIDE.search(value)
    return bool(mixed) or looks_random(value)
