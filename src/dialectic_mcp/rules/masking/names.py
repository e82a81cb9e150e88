"""Judges whether the name of a variable, a key or a flag says that its value is secret."""

from enum import Enum, auto

from dialectic_mcp.rules.masking.finding import ascii_regex


class Secrecy(Enum):
    PASSWORD = auto()  # chosen by a person, so it may be any word
    TOKEN = auto()  # secret, but also a word of programmers: a lexer has tokens too
    DOUBTFUL = auto()  # secret only if the value looks it: `key`, `auth`, `session`


# Every secret name holds one of these.
CUE = ascii_regex(
    r"p(?:ass|w|s[wk]|epper|at(?!h|ch|tern)|in(?!g))|s(?:e(?:cret|ssion|ed)|ig|id(?!e)|alt)|token|key|auth"
    r"|c(?:red|ookie)|otp|bearer|jwt|mnemonic|webhook|dsn|hmac|licen|contrase|senha|kennwort|wachtwoord|haslo|parola|clave|mdp|motdepasse"
)

_PART = ascii_regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Words that may follow the telling one and change nothing: `SECRET_KEY_BASE`, `TOKEN_PROD`.
_QUALIFIERS = frozenset(
    "value val string str text plain plaintext raw base b hex encoded data hash prod production staging stage"
    " dev test live ci old new current confirm confirmation primary secondary backup admin root v".split()
)
_PASSWORD_ENDINGS = tuple(
    "password passwd passphrase passcode secret mnemonic passwort kennwort contrasena senha wachtwoord haslo"
    " parola motdepasse".split()
)
_PASSWORDS = frozenset(
    "pass pwd pw pswd psw psk pgpass dbpass dbpwd sshpass storepass keypass srcstorepass deststorepass"
    " requirepass masterauth rootpw bindpw adminpass userpass smtppass clave mdp passe".split()
)
_TOKEN_ENDINGS = ("token", "apikey", "secretkey", "accesskey", "privatekey", "authkey", "masterkey", "appkey")
# Before `key` these make it a secret, and those after them make it none.
_SECRET_KEYS = frozenset(
    "api secret access private priv auth master app account signing encryption encrypt license licence client"
    " shared subscription service admin deploy consumer session hmac jwt aes functions storage unseal".split()
)
_OTHER_KEYS = frozenset(
    "public pub primary foreign sort partition cache idempotency hash row index lookup map group hot host"
    " object unique project translation query routing".split()
)
_OTHER_TOKENS = frozenset(
    "max min num next page pad eos bos unk sep cls mask start end stop unexpected per cancellation".split()
)
_DOUBTFUL = frozenset(
    "key keys auth authorization credential credentials cred creds secrets tokens passwords sig signature"
    " session sessionid sid jsessionid phpsessid salt pepper pat pin otp totp cookie bearer jwt seed webhook"
    " dsn hmac license".split()
)
# A variable in capitals is a setting, and there these are no longer in doubt.
_SECRET_SETTINGS = frozenset("key credentials creds salt pepper pat pin otp jwt".split())
# After a telling word, these say that the value is about the secret: `PASSWORD_FILE`, `token_url`.
_ABOUT = frozenset(
    "file path dir url uri name id ids type command cmd helper env var ref arn endpoint count limit length"
    " stdin header field prefix version store provider format".split()
)
_SWITCHES = frozenset("no ask skip has is use show hide require prompt with without test".split())


def kind_of(name: str) -> Secrecy | None:
    """Say what kind of secret a name announces. Its last telling word decides, in any style of spelling."""
    parts = [part.lower() for part in _PART.findall(name)]
    while len(parts) > 1 and parts[-1] in _QUALIFIERS:
        parts.pop()
    if not parts:
        return None
    kind = _kind_of_ending(parts, name.isupper())
    if kind and len(parts) > 1 and parts[0] in _SWITCHES and not name.isupper():
        return Secrecy.DOUBTFUL
    if kind is None and parts[-1] not in _ABOUT:
        for part in parts[:-1]:
            if part.endswith(_PASSWORD_ENDINGS + _TOKEN_ENDINGS) or part in ("key", "pass"):
                return Secrecy.DOUBTFUL
    return kind


def _kind_of_ending(parts: list[str], capitals: bool) -> Secrecy | None:
    last = parts[-1]
    before = parts[-2] if len(parts) > 1 else ""
    if last.endswith(_PASSWORD_ENDINGS) or last in _PASSWORDS:
        return Secrecy.PASSWORD
    if (before, last) in (("pass", "phrase"), ("seed", "phrase"), ("pass", "word")):
        return Secrecy.PASSWORD
    if last.endswith(_TOKEN_ENDINGS):
        return Secrecy.DOUBTFUL if before in _OTHER_TOKENS else Secrecy.TOKEN
    if (before, last) == ("secret", "id") or (last == "key" and before in _SECRET_KEYS):
        return Secrecy.TOKEN
    if last == "key" and before in _OTHER_KEYS:
        return None
    if capitals and before and last in _SECRET_SETTINGS:
        return Secrecy.TOKEN
    if last == "auth" and before in ("rediscli", "redis", "basic", "http", "proxy", "neo", "j"):
        return Secrecy.TOKEN
    return Secrecy.DOUBTFUL if last in _DOUBTFUL else None
