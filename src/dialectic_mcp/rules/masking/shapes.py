"""Finds secrets by their own look: well-known tokens, private keys and long random strings."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.masking.finding import PatternTable, SecretPattern, Span, ascii_regex
from dialectic_mcp.rules.own_tokens import TOKEN_BYTES, TOKEN_PREFIX

# A token does not start in the middle of a word, though it may follow an escape such as `\n` or `%3D`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\dm))"
_LOWER = "abcdefghijklmnopqrstuvwxyz"
_UPPER_AND_DIGITS = _LOWER.upper() + "0123456789"
_WORDS = ascii_regex(r"[a-z]{1,15}\d{0,2}(?:[-_.]+(?:[a-z]{1,15}\d{0,2}|\d{1,4}))*+[-_.]*")


def _is_no_identifier(value: str) -> bool:
    """Tell a token from a name that starts like one, such as `sk-learn-compatible-models`."""
    return not _WORDS.fullmatch(value)


def _byte_classes(classes: dict[str, str]) -> bytes:
    """Make a table that translates each character to the letter of its class, and any other to a space."""
    table = bytearray(b" " * 256)
    for letter, members in classes.items():
        for member in members:
            table[ord(member)] = ord(letter)
    return bytes(table)


def _token(cues: str, source: str, needs: str = "") -> SecretPattern:
    return SecretPattern(cues, f"{_START}(?:{source})", _is_no_identifier, needs)


_TOKENS = PatternTable(
    SecretPattern(TOKEN_PREFIX, rf"{TOKEN_PREFIX}[\w-]{{{TOKEN_BYTES * 4 // 3},}}"),  # this product's own
    SecretPattern("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,}"),
    # GitLab
    _token(
        "gl", r"gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|imt|agent)-[\w-]{16,}(?:\.\w\w\.\w+)?", r"gl[a-z]{2,5}-"
    ),
    _token("akia|asia|abia|acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}"),  # AWS key ids
    # Google: API keys, client secrets, access and refresh tokens
    _token("aiza|gocspx-|ya29.|1//0", r"(?:AIza|GOCSPX-|1//0)[\w-]{20,}|ya29\.[\w.-]{20,}(?<!\.)"),
    _token("q~", r"[\w.~-]{3}\dQ~[\w.~-]{30,}"),  # Microsoft Entra client secrets
    _token("xox|xapp-", r"(?:xox[a-z](?:\.xox[a-z])?|xapp)-[\w%-]{10,}"),  # Slack
    SecretPattern(":aa", r"(?<!\d)\d{6,12}:AA[\w-]{28,}"),  # Telegram bots
    _token("sk-", r"sk-[\w-]{16,}"),  # OpenAI, Anthropic and those who copy them
    # Stripe, and keys of the same make
    _token("k_live_|k_test_|k_prod_|whsec_", r"(?:[sr]k_(?:live|test|prod)|whsec)_[A-Za-z0-9+/]{10,}"),
    _token("sg.", r"SG\.[\w-]{16,64}\.[\w-]{16,}"),  # SendGrid
    # JSON web tokens, signed or encrypted, whole or cut
    _token("eyj", r"eyJ[\w-]{8,}+(?:\.[\w-]*[\w-]|\.(?=\.))*+"),
    _token("age-secret-key-", r"AGE-SECRET-KEY-[A-Z0-9-]{20,}"),
    _token("pypi-|hvs.|hvb.|hvr.", r"(?:pypi-|hv[sbr]\.)[\w-]{20,}"),  # PyPI, Vault
    # Hashed passwords, as crypt(3) writes them
    SecretPattern(
        "$2|$5$|$6$|$y$|$argon2|$apr1$", r"\$(?:2[abxy]|[56y]|argon2(?:id|i|d)|apr1)\$[\w./$=,+]{20,}"
    ),
    # The last line of a private key whose start was cut off
    SecretPattern(
        "-----end",
        r"(?:(?<![\w+/=\\])|(?<=\\n))([A-Za-z0-9+/=]++)(?:\s|\\[nr]){1,20}+-----END [A-Z ]{0,20}PRIVATE KEY",
        lambda line: not line.islower(),
    ),
    SecretPattern(
        "private-lines", r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]++\r?\n)*[A-Za-z0-9+/=]++(?!-))"
    ),  # PuTTY
)

# Tokens that hold a long run of letters and digits. That run is their cue.
_LONG_TOKENS = ascii_regex(
    _START
    + "(?:"
    # npm, Hugging Face, Groq, Replicate, DigitalOcean, Shopify, Supabase, Linear, Notion, RubyGems, and so on
    + r"(?:npm|hf|api_org|gsk|r8|do[por]_v1|shp(?:at|ss|ca|pa)|sbp|lin_api|ntn|secret|rubygems|sk|nfp|pul"
    + r"|glsa|glc|sntry[su]|sq[apu]|lsv2_(?:pt|sk)|pplx|xai|xkeysib|key|PMAK|NRAK|figd|bkua|tvly|dp\.(?:pt|st))"
    + r"[_.-][A-Za-z0-9]{24}[\w-]*"
    + r"|(?:dckr_pat_|pscale_[a-z]{2,5}_|tskey-|sq0[a-z]{3}-|ATATT3)[\w=-]{20,}"  # Docker, Tailscale, Atlassian…
    + r"|(?:SK|AC|dapi)[0-9a-f]{32}\b|[0-9a-f]{32}-us\d\d?\b"  # Twilio, Databricks, Mailchimp
    + r"|[sb]\.(?=[a-z]{0,23}[A-Z0-9])(?=\w{0,23}\d)[A-Za-z0-9]{24}\b"  # Vault's older tokens
    + r"|[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}"  # Discord bots
    + ")"
)
# Each of them lies within such a word, which is far quicker to find.
_LONG_WORD = ascii_regex(r"(?<![\w.=-])[\w.=-]{26,}+")

_KEY_START = ascii_regex(r"BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-*+(?:\s|\\+[nr])*+")
_WHOLE_KEY = ascii_regex(r"((?:[^-]++|-(?!---)(?!BEGIN))*+)-{4,6} ?END ")
# Without its end line, a key lasts as long as headers and lines of base64 follow.
_CUT_KEY = ascii_regex(
    r"(?:(?:(?:Proc-Type|DEK-Info|Version): [\w,. -]*+|[A-Za-z0-9+/=]{16,}+)(?:\s|\\+[nr])*+)*+"
    r"(?:[A-Za-z0-9+/=]++(?![ \w]))?"
)
_KEY_LINE = ascii_regex(r"(?<!\\)[A-Za-z0-9+/=]{20,}")

_LONG_RUN = ascii_regex(r"(?<![\w+/-])[\w+/-]{20,}+={0,2}")
_LONG_PIECE = ascii_regex(r"[A-Za-z0-9]{20,}")
_WORD = ascii_regex(r"\S+")
_HAS_DIGIT = ascii_regex(r"\d")
# What people write: words, capitals, numbers and hashes, and short words between separators.
_READABLE = ascii_regex(
    r"(?<![A-Za-z0-9])(?:[0-9a-f]{4,}|[0-9A-F]{4,}|[A-Z]?[a-z]+\d{0,2}|[A-Z]+\d{0,2}|\d+)(?![A-Za-z0-9])"
    r"|[A-Z]?(?=[a-z]{0,2}[aeiouy])[a-z]{4,}|[A-Z][a-z]?[aeiou][a-z](?![a-z])|\d{4,}"
)
# Identifiers: words that each have a vowel, with at most a short acronym or a number between them.
_CAMEL_CASE = ascii_regex(
    r"(?:[/_-]*+(?:[A-Z]{2,5}(?![a-z]))?+(?:(?:[A-Z]|(?<![A-Za-z0-9]))"
    r"(?:(?=[a-z]{0,3}[aeiouy])[a-z]{2,}+|(?<=[AEIOU])[a-z]++)|Cmd|To|No|By|Go|E2E)\d{0,3}+)++[A-Z]{0,5}"
)
_TURN = ascii_regex(r"[A-Za-z]\d|\d[A-Za-z]")
# Random, but public: the ids of requests and tool calls, checksums, public keys and the names of tests.
_PUBLIC_ID = ascii_regex(
    r"(?:toolu|srvtoolu|msg|req|call|chatcmpl|resp|sha1|sha256|sha384|sha512)[_-]|AAAA[BC]3Nza|Test[A-Z_]"
)
_LEADING_WORDS = ascii_regex(r"(?:[a-z]{2,3}/)?/?(?:[a-z_-]{3,}/)*+")

# A hash, an id or a key: nothing tells them apart. The group is what follows the first eight characters.
_HEX_OR_UUID = ascii_regex(
    r"(?i)(?<![0-9a-f])(?=[a-f-]{0,35}+\d)[0-9a-f]{8}([0-9a-f]{24,}+|(?:-[0-9a-f]{4}){3}-[0-9a-f]{12,}+)"
)

# Mapping bytes to their class rules out most texts many times faster than a pattern can.
_ALPHANUMERIC = _byte_classes({"a": _LOWER + _UPPER_AND_DIGITS})
_HEX_CLASSES = _byte_classes({"a": "0123456789abcdefABCDEF-"})
_HEX_RUN = re.compile(b"a" * 32 + b"a*")
_RUN_CLASSES = _byte_classes({"a": _LOWER + "_+/-=", "A": _UPPER_AND_DIGITS})


def find(text: str, lowered: str) -> list[Span]:
    """Find the well-known tokens and the private keys."""
    spans = _TOKENS.spans(text, lowered)
    if "private key" in lowered:
        spans.extend(_private_keys(text))
    if b"a" * 20 in text.encode(errors="replace").translate(_ALPHANUMERIC):
        for word in _LONG_WORD.finditer(text):
            spans += [Span(*token.span()) for token in _LONG_TOKENS.finditer(text, *word.span())]
    return spans


def _private_keys(text: str) -> Iterator[Span]:
    end = 0
    for header in _KEY_START.finditer(text):
        start = header.end()
        if start < end:
            continue
        following = _KEY_START.search(text, start)
        limit = following.start() if following else len(text)
        if whole := _WHOLE_KEY.match(text, start, limit):
            end = whole.end(1)
        elif cut := _CUT_KEY.match(text, start, limit):
            end = cut.end()
        yield Span(start, start + len(text[start:end].rstrip().removesuffix("\\n")))
        # Outside quotes a shell reads each line as a word of its own, and no span crosses words.
        for line in _KEY_LINE.finditer(text, start, end):
            yield Span(*line.span())


def find_ids(text: str) -> list[Span]:
    """Find the long runs of hex digits and the UUIDs, but for their start, by which a reader tells them apart."""
    # Each character becomes one byte, so the positions are those of the text.
    classes = text.encode("ascii", errors="replace").translate(_HEX_CLASSES)
    runs = _HEX_RUN.finditer(classes)
    return [Span(*found.span(1)) for run in runs for found in _HEX_OR_UUID.finditer(text, *run.span())]


def find_ids_outside_paths(text: str) -> list[Span]:
    """Find the same, but not in a word that names a file. A URL is no such word."""
    if not find_ids(text):
        return []
    return find_ids(_WORD.sub(lambda word: " " * len(word[0]) if _is_path(word[0]) else word[0], text))


def _is_path(word: str) -> bool:
    return ("/" in word or "." in word.rstrip(".")) and "://" not in word and "=" not in word


def find_random(text: str) -> Iterator[Span]:
    """Find the long strings that look random. In a path, only the random part counts."""
    outlines = text.encode(errors="replace").translate(_RUN_CLASSES).split()
    if not [outline for outline in outlines if len(outline) >= 20 and outline.count(b"A") >= 3]:
        return
    for run in _LONG_RUN.finditer(text):
        value = run[0]
        if value.islower() and not _LONG_PIECE.search(value):
            continue
        if _PUBLIC_ID.match(value.rpartition("/")[2]) or _PUBLIC_ID.match(value):
            continue
        if "var/folders/" in value or "var-folders-" in value:
            continue  # macOS gives its temporary folders random names
        if looks_random(value):
            folders = _LEADING_WORDS.match(value)
            kept = folders.end() if folders and folders.end() > 1 else 0
            yield Span(run.start() + kept, run.end())
        else:
            for piece in _LONG_PIECE.finditer(text, *run.span()):
                if looks_random(piece[0]):
                    yield Span(*piece.span())


def looks_random(value: str) -> bool:
    """Say whether a long string is mostly made of something other than words, numbers and hexadecimal."""
    length = len(value) - sum(value.count(separator) for separator in "/_-+=")
    if len(value) < 20 or length < 17 or _CAMEL_CASE.fullmatch(value):
        return False
    readable = sum(len(word) for word in _READABLE.findall(value))
    share = readable / length
    if share > 0.7:
        return False
    turns = len(_TURN.findall(value))
    if value.islower() or value.isupper():
        return value.isalnum() and turns >= 4
    if turns >= 3:
        return share < 0.6 or value.isalnum()
    return share < (0.5 if _HAS_DIGIT.search(value) else 0.4)
