"""Finds secrets in sentences: what a user tells an agent, and what an error echoes."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.masking import values
from dialectic_mcp.rules.masking.finding import PatternTable, SecretPattern, Span, ascii_regex

_PASSWORD = r"pass(?:word|wd|phrase|code|wort)|pwd?"
_OTHER_LANGUAGES = (
    "passwort|kennwort|contraseña|contrasena|clave|senha|mot de passe|mdp|wachtwoord|hasło|parola|lösenord"
    "|salasana|heslo|şifre|пароль|密码|密碼|口令|パスワード|비밀번호"
)
_TOKEN = r"(?:api[ _-]?)?key|token|secret|credentials?|creds|pat|pin|pass"
_CUES = ("pass", "pw", "key", "token", "secret", "cred", "pat ", "pin ")

# A word for a secret, alone or at the end of a variable's name.
_MENTION = ascii_regex(
    rf"(?i)(?<![a-z0-9/.$-])(?:(?P<password>{_PASSWORD})|{_TOKEN})(?:(?='s )|[*`\"']{{0,2}}(?=[\s:,]))"
)
# From there to the value: "is", "for staging:", "was changed to".
_LINK = ascii_regex(
    r"(?i)(?: (?:for|of|on|to|in|at|from|i|we|you)(?: [^\s:,]{1,40}(?<!\.)){1,5}?)?"
    r"(?:(?:'s| (?:is|was|are|should be|will be|would be|(?:is |was )?(?:set|changed|reset) to)(?: now| still| just)?)"
    r"(?: ?:\s{1,4}| )"
    r"|(?P<weak> to | as |(?: provided| given| used)? ?:\s{1,4}| (?:=|->|-|—|\|) |\t"
    r"|\r?\n\s{0,4}(?=\S{1,200}+\s{0,4}(?:\n|$))))"
)
# After these a plain word is too often something else.
_LOOSE_LINKS = (" as ", " - ", " — ", " | ", "\n", "\n\n", "\r\n")
_NEXT_WORD = ascii_regex(
    r"""[ \t,]{1,4}(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|`([^`\n]{1,200})`|([^\s\x1b]{1,200}))"""
)
_TICKED = ascii_regex(r"(?:`|\*\*)([^`\n]{1,200}?)(?:`|\*\*)")
# Parsers and dictionaries have tokens and keys too.
_OTHER_SENSE = ascii_regex(
    r"(?i)(?:unexpected|unknown|expected|unrecognized|duplicate|missing|foreign|primary|public|cache|sort|near"
    r"|unique|no such|tests?|to) $"
)
_ABOUT_ACCESS = ascii_regex(r"(?i)(?:api|access|auth|secret|bearer|license|private)[ _-]?(?:key|token)")
# Words with digits or capitals that are no secrets: names from code, commits, addresses and paths.
_IDENTIFIER = ascii_regex(r"[A-Za-z_.]*_[A-Za-z_.]*|--?[a-z-]+|[a-z]+(?:[A-Z][a-z]+)+")
_HASH_OR_NAME = ascii_regex(
    r"[0-9a-f]{7,12}|[0-9a-f]{40}|[\w.-]+@[\w.-]+\.[a-z]+|.*[/=(\[_].*|[a-z\d]+(?:[-.:][a-z\d]+)+"
)
_WORDS_SEARCHED = 8

_WORD = r"""["'`]?([^\s"'`]{0,199}[^\s"'`.,;)])"""
# Between a password and its name, where the name comes last.
_IS = r"(?: (?:is|was|(?:should|will) be)|(?:,| -)? that(?:'s| is))"
_ITS = r"(?:the|my|our|your|a|its) (?:[\w-]{1,20} ){0,2}"
_LOG_IN = (
    r"(?i)\b(?:log(?:ged|ging)? ?(?:in|on)|sign(?:ed)?[ -]?in|authenticate|credentials?|creds|account)\b"
)

# A request names a password, and the group is the rest of that sentence.
_NAMED_PASSWORD = ascii_regex(
    rf"(?i)(?<![a-z0-9/.$_-])(?:{_PASSWORD}|pass[ -](?:phrase|word)|(?:seed|recovery|secret|backup) (?:phrase|words)"
    r"|mnemonic|pass(?= is|:)|(?:wi-?fi|wpa2?|encryption) key|secret(?= is)|(?:backup|recovery|unlock|2fa) codes?)"
    r"[*`]{0,2}(?: \([^()\n]{1,40}\))?"
    r"(?:(?: (?:for|of|on|to|in|at|from|i|we|you)(?: [^\s:,]{1,40}(?<!\.)){1,7}?)?"
    r"(?P<link>(?:'s| (?:is|was|are|should be|will be|(?:is |was )?(?:set|changed|reset) to)(?: now| still| just)?)"
    r"(?::\s{1,4}| )| ?:\*{0,2}\s{1,4}| (?:=|->|→) )| to | )"
)
# Before a password that follows its name directly: "log in with password x", "change the password to x".
_GIVES_PASSWORD = ascii_regex(
    r"(?i)\b(?:with|using|use|and|try|set|change|reset) (?:\w+ ){0,2}$|\buser(?:name)?:? \S+ $"
)
_PLAIN = r"""[^\s,:;"`“”]{1,60}+(?<![.?])"""
# A request gives a password before its name. The group is what is quoted, or else the start of the clause.
_PASSWORD_FIRST = ascii_regex(
    rf"""(?i)(?:["'`“‘]([^\n"'`”’]{{1,200}}+)["'`”’]|(?:^|(?<=\n)|(?<=[.,:;?!] ))((?:{_PLAIN} ){{0,7}}?{_PLAIN}))"""
    rf"(?:{_IS}| as) {_ITS}(?:{_PASSWORD}|pass phrase)(?= *(?:$|[\n.,;!)])| (?:for|of|on|to|and)\b)"
)
_REST_OF_SENTENCE = ascii_regex(r"(?:[^\n.?!]|[.?](?=\S)|!(?! [A-Z]))*+!?(?<!\r)")
_IN_QUOTES = ascii_regex(r"""["'`“‘]([^\n]{1,300}?)["'`”’](?!\w)""")
_MAY_START_A_PHRASE = frozenset({"my", "i", "the", "a", "our", "correct", "never", "one"})
# Words that make "password" part of a longer noun: "use a password manager".
_ABOUT_PASSWORDS = ascii_regex(
    r"(?i)(?:auth|hash|reset|field|input|form|manager|polic|prompt|login|strength|rule|change|recover|protect)"
)

_SENTENCES = PatternTable(
    # "log in with admin / S3cret!", "credentials: admin:S3cret"
    SecretPattern(
        "login|log in|logon|logged|logging|sign|authenticate|cred|account",
        rf"""{_LOG_IN}[^\n]{{0,40}}?(?:with|as|are|is|using|use|:) ["'`]?[\w.@+-]{{1,60}}["'`]?"""
        rf"""(?: ?/ ?|:| and ){_WORD}""",
        values.looks_secret,
    ),
    SecretPattern(
        "authenticate |unlock |decrypt |unzip ",
        rf"(?i)(?:authenticate|unlock|decrypt|unzip)(?: \S{{1,60}}){{0,3}}? (?:with|using) {_WORD}",
        values.looks_secret,
    ),
    # A password that is named in another language, with "is" or a colon.
    SecretPattern(
        _OTHER_LANGUAGES,
        rf"(?i)(?:{_OTHER_LANGUAGES}|Пароль|Şifre)(?:(?: [^\s:]{{1,30}}){{0,5}}?"
        r"(?: (?:ist|lautet|es|é|è|est|is|är|to|—):? | ?: ?)"
        rf"""| ?[=：是为は] ?|[는은] )["'`]?([^\s"'`，。、]{{3,199}}[^\s"'`.,;)，。、])""",
        values.could_be_password,
    ),
    # "invalid value 'x' for '--api-key'"
    SecretPattern(
        "' for ", r"'([^'\n]{1,200})' for '?--[a-z-]{0,30}(?:password|token|secret|api-key)\b(?!-)"
    ),
    SecretPattern("admin|root", rf"\b(?:admin|root) / {_WORD}", values.looks_secret),
)
# Sentences that hold one of `_CUES` too.
_NAMING_SENTENCES = PatternTable(
    # "user bob pass x", "creds: bob:x"
    SecretPattern(
        "user|cred",
        rf"(?i)(?:\buser(?:name)?:? \S{{1,60}} (?:and |/ )?(?:pass|pwd?):? "
        rf"|\bcred(?:ential)?s(?: are|:) [\w.@-]{{1,60}}(?::| / )(?!/)){_WORD}",
        values.could_be_password,
    ),
    # "use hunter2 as the password", "hunter2 is my password"
    SecretPattern(
        " as | is | for | was | be |that's ",
        rf"""(?i)(?<!\S){_WORD}["'`]?(?: (?:as|for)|{_IS}) {_ITS}(?:{_PASSWORD}|token|key|secret)\b""",
        values.looks_secret,
        needs=rf" (?:as|for|is|was|be|that's) {_ITS}(?:pass|pw|token|key|secret)",
    ),
)


def find(text: str, lowered: str) -> Iterator[Span]:
    """Find what a sentence gives as a password, a token or a key."""
    yield from _SENTENCES.spans(text, lowered)
    if not [cue for cue in _CUES if cue in lowered]:
        return
    yield from _NAMING_SENTENCES.spans(text, lowered)
    for mention in _MENTION.finditer(text):
        before = text[max(0, mention.start() - 14) : mention.start()]
        if not mention["password"] and _OTHER_SENSE.search(before):
            continue
        about_access = bool(_ABOUT_ACCESS.search(before + mention[0]))
        if span := _stated(text, mention, about_access) or _nearby(text, mention, about_access):
            yield span


def find_phrases(request: str) -> Iterator[Span]:
    """Find each password that a request names: up to its closing quote, or else to the end of its sentence."""
    for given in _PASSWORD_FIRST.finditer(request):
        words = (given[1] or given[2]).split()
        if words and values.could_be_password(words[-1]) and not _names_a_thing(words):
            yield Span(*given.span(given.lastindex or 0))
    covered = 0
    for named in _NAMED_PASSWORD.finditer(request):
        start = named.end()
        if start < covered or not _starts_a_password(request, named):
            continue
        if quoted := _IN_QUOTES.match(request, start):
            yield Span(*quoted.span(1))
        elif rest := _REST_OF_SENTENCE.match(request, start):
            covered = rest.end()
            yield Span(*rest.span())


def _names_a_thing(words: list[str]) -> bool:
    """Say whether these words describe a password, as in "the second argument" or `DB_PASS`, and are not it."""
    return words[0].lower() in ("the", "this", "that", "which") or bool(_IDENTIFIER.fullmatch(words[-1]))


def _starts_a_password(request: str, named: re.Match[str]) -> bool:
    """Tell a password from a remark about one, such as "the password is too short"."""
    sentence = request[named.end() : named.end() + 200].partition("\n")[0].partition(". ")[0]
    words = [values.without_punctuation(word) for word in sentence.split()[:3]]
    if not words or not values.is_value(words[0]) or values.is_path(words[0]) or values.is_code(words[0]):
        return False
    if named["link"]:
        return not all(map(values.is_common_word, words[:2])) or words in (["password"], ["secret"])
    if values.looks_secret(words[0]):
        return True
    before = request[max(0, named.start() - 40) : named.start()]
    if not _GIVES_PASSWORD.search(before) or _ABOUT_PASSWORDS.match(words[0]):
        return False
    deciding = words[:2] if words[0] in _MAY_START_A_PHRASE else words[:1]
    return not all(map(values.is_common_word, deciding))


def _stated(text: str, mention: re.Match[str], about_access: bool) -> Span | None:
    """Find the value in "the password is X", where even a plain word is taken for a password."""
    link = _LINK.match(text, mention.end())
    if link is None:
        return None
    if ticked := _TICKED.match(text, link.end()):
        span, quoted = Span(*ticked.span(1)), True
    elif found := values.read(text, link.end(), link.end() + 2000):
        span, quoted = found
    else:
        return None
    value = text[span.start : span.end]
    if not quoted:
        value = values.without_punctuation(value)
    span = Span(span.start, span.start + len(value))
    if values.looks_secret(value) and (mention[0].lower() != "pass" or not link["weak"]):
        if link["weak"] == " = " and not about_access and ":" in value:
            return None  # a database's key
        return span
    if value.isdigit() and len(value) >= 4 and mention[0].lower() == "pin":
        return span
    if not values.is_value(value) or values.is_path(value) or value[0].isspace():
        return None
    if mention["password"] or about_access:
        if quoted:
            return None if value.isupper() and "_" in value else span
        plain = len(value) >= (4 if mention["password"] else 10) and values.could_be_password(value)
        if plain and not _IDENTIFIER.fullmatch(value) and link["weak"] not in _LOOSE_LINKS:
            ends_clause = text[span.end : span.end + 1] in ("", ".", ",", "\n") or not link["weak"]
            return span if ends_clause else None
    return None


def _nearby(text: str, mention: re.Match[str], about_access: bool) -> Span | None:
    """Find a word later in the sentence that looks like a secret. The further off, the more it must."""
    position = mention.end()
    for distance in range(_WORDS_SEARCHED):
        word = _NEXT_WORD.match(text, position)
        if word is None or word.lastindex is None:
            return None
        start, value = word.start(word.lastindex), word[word.lastindex]
        quoted = start > word.start() and text[start - 1] in "\"'`"
        if not quoted:
            start += len(value) - len(value.lstrip("(*"))
            value = values.without_punctuation(value.strip("(*").rstrip("\"'?"))
        if _gives_away(value, quoted, distance, bool(mention["password"]), about_access):
            return Span(start, start + len(value))
        if word[0].endswith((".", ";", "|", "&")):
            return None
        position = word.end()
    return None


def _gives_away(value: str, quoted: bool, distance: int, password: bool, about_access: bool) -> bool:
    if distance == 0 and quoted and (password or about_access):
        return values.could_be_password(value) and not (value.isupper() and "_" in value)
    if not values.looks_secret(value):
        return False
    if distance == 0:
        return True
    if len(value) >= 32 and value.replace("-", "").isalnum():
        return about_access
    return (password or (about_access and len(value) >= 12)) and not _HASH_OR_NAME.fullmatch(value)
