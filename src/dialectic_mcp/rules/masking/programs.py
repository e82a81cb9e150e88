"""Finds secrets that only the program's name gives away, such as `mysql -pX` and `echo X | sudo -S`."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.masking import values
from dialectic_mcp.rules.masking.finding import Span, ascii_regex

# One argument, and the arguments that may stand between a program and its secret.
_ARGUMENT = r"""(?:[^\s;&|'"\\]|\\.|'[^'\n]{0,300}+'|"[^"\n]{0,300}+"){1,300}+"""
_GAP = r"(?:[ \t]|\\\n){1,40}+"
_SKIP = rf"(?:{_GAP}{_ARGUMENT}){{0,24}}?{_GAP}"
_OPTIONS = rf"(?:{_GAP}-[\w-]{{1,30}}){{0,8}}+"


def _flag(flags: str, command: str = "") -> str:
    """Match up to the value of one of these flags, with or without a space, after this subcommand."""
    subcommand = f"{_SKIP}(?:{command})" if command else ""
    return rf"{subcommand}{_SKIP}(?:{flags})(?:{_GAP}|=)?+(?!-)"


def _pair(flags: str, separator: str = ":") -> str:
    """Match up to the password in a flag's `user:password`."""
    return rf"""{_flag(flags)}(?P<quote>["'])?[^\s{separator}"']{{0,100}}{separator}"""


# For each group of programs: what leads from the program's name to the secret.
_FORMS = (
    # With a space, what follows MySQL's `-p` is the database.
    ("mysql mysqldump mysqladmin mysqlimport mysqlsh mysqlcheck mariadb mariadb-dump", rf"{_SKIP}-p(?=\S)"),
    ("7z 7za 7zz rar unrar", rf"{_SKIP}-h?p(?=\S)"),
    ("sshpass", rf"{_OPTIONS[:-1]}?{_GAP}-p(?:{_GAP})?+"),
    ("docker podman buildah skopeo nerdctl helm oras crane az oc cf fly argocd", _flag("-p", "login|auth")),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell twine", _flag("-p")),
    ("sqlcmd bcp osql isql zip unzip zipcloak mosquitto_pub mosquitto_sub ipmitool", _flag("-P")),
    ("redis-cli valkey-cli keydb-cli", _flag("-a|(?:AUTH|auth)(?= )")),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", _flag("-w")),
    ("ldappasswd slappasswd", _flag("-s")),
    ("ssh-keygen", _flag("-N")),
    ("ssh-keygen", _flag("-P")),
    ("useradd usermod", _flag("-p")),
    ("security", _flag("-[wpP]", r"[a-z-]{1,20}-(?:password|keychain)|import")),
    ("curl", _pair("-[a-zA-Z]{0,5}u|--user")),
    ("curl", _pair("-U|--proxy-user")),
    ("curl", rf"""{_flag("-u|--user")}["']?(?=[\w-]{{16,200}}:["']?(?:\s|$))"""),  # a key as the user
    ("curl", _flag(r"""-b(?= ["']?[\w.-]{1,100}=)|--oauth2-bearer""")),
    ("http https xh", _pair("-a|--auth")),
    ("smbclient rpcclient", _pair("-U|--user", "%")),
    ("lftp", _pair("-u", ",")),
    (
        "htpasswd",
        rf"{_GAP}-(?=[a-zA-Z]{{0,6}}n)(?=[a-zA-Z]{{0,6}}b)\w+{_OPTIONS}(?: \d+)?{_GAP}{_ARGUMENT}{_GAP}",
    ),
    ("htpasswd", rf"(?={_SKIP}-[a-zA-Z]{{0,6}}b){_OPTIONS}(?: \d+)?(?:{_GAP}{_ARGUMENT}){{2}}{_GAP}"),
    ("openssl", _flag(r"-k(?= )|-K(?= )|-hmac(?= )")),
    ("openssl", rf"{_GAP}passwd(?: -salt \S{{1,40}}| -\w{{1,8}}){{0,4}}+{_GAP}"),
    ("mysqladmin", rf"{_SKIP}password{_GAP}"),
    ("rabbitmqctl", rf"{_SKIP}(?:add_user|change_password|authenticate_user){_GAP}{_ARGUMENT}{_GAP}"),
    ("gh", _flag("-b|--body", "secret")),
    ("aws", _flag("--value", "put-parameter")),
    ("az", _flag("--value", "secret")),
    ("vault", rf"{_GAP}(?:login|operator unseal|unseal){_GAP}(?![\w]{{1,20}}=|-)"),
    ("ngrok", rf"{_SKIP}(?:add-)?authtoken{_GAP}"),
    ("vercel doctl flyctl", _flag("-t(?= )")),
    ("snmpwalk snmpget snmpset", _flag("-c")),
    ("sonar-scanner mvn", rf"{_SKIP}-Dsonar\.login="),
    ("mc", rf"{_GAP}alias set(?:{_GAP}{_ARGUMENT}){{3}}{_GAP}"),
    ("cmdkey", rf"{_SKIP}/pass:"),
    ("net", rf"{_GAP}use{_SKIP}/user:\S{{1,100}}{_GAP}(?!/)"),
    ("cargo wandb", rf"{_GAP}login{_GAP}(?!-)"),
    ("dotnet nuget", _flag("-k", "push")),
    ("dotnet pulumi", rf"{_GAP}(?:user-secrets set|config set --secret){_GAP}{_ARGUMENT}{_GAP}"),
    (
        "npm pnpm yarn poetry",
        rf"""{_SKIP}\S{{0,200}}(?:_authToken|_auth|_password|pypi-token\.\w+)["']?{_GAP}""",
    ),
    ("convertto-securestring", rf"(?:{_GAP}-(?i:AsPlainText|Force|String)){{0,3}}+{_GAP}(?!-)"),
    ("nmcli", rf"{_SKIP}(?:password|wifi-sec\.psk){_GAP}"),
    ("wpa_passphrase", rf"{_GAP}{_ARGUMENT}{_GAP}"),
    ("networksetup", rf"{_GAP}-setairportnetwork(?:{_GAP}{_ARGUMENT}){{2}}{_GAP}"),
    ("plink pscp putty", _flag("-pw")),
    ("xfreerdp signtool schtasks", rf"{_SKIP}/(?i:r?p)[: ]"),
    ("rclone", rf"{_GAP}obscure{_GAP}"),
    ("grafana-cli grafana", rf"{_SKIP}reset-admin-password{_GAP}"),
    ("neo4j-admin", rf"{_SKIP}set-initial-password{_GAP}"),
    ("mkpasswd", rf"(?:{_GAP}-m{_GAP}{_ARGUMENT})?{_GAP}(?!-)"),
    ("ansible-vault", rf"{_GAP}encrypt_string(?:{_GAP}-[\w-]{{1,30}}{_GAP}{_ARGUMENT}){{0,4}}+{_GAP}"),
    ("redis-cli valkey-cli", rf"""{_SKIP}(?i:setuser){_SKIP}(?P<quote>["'])?\\?>"""),
    ("snmpwalk snmpget snmpset", _flag("-A")),
    ("snmpwalk snmpget snmpset", _flag("-X")),
    ("keytool", _flag("-new")),
    ("db2", rf"{_SKIP}using{_GAP}"),
    ("etcdctl", _pair("--user")),
    ("net", rf"{_GAP}user{_GAP}{_ARGUMENT}{_GAP}(?!/)"),
)

# Forms that may come many times in a command, or belong to no one program, each with its cue.
_MARKERS = (
    ("--from-literal", ascii_regex(r"""--from-literal[= ](?P<quote>["'])?[\w.-]{1,100}=""")),
    # A subcommand or a script that sets a password, after the user's name.
    (
        "passw",
        ascii_regex(
            rf"(?:set|change|reset|update)[_-]?passw(?:or)?d(?:\.\w{{2,3}})?{_GAP}(?!-){_ARGUMENT}{_GAP}(?![-\d]?[->])"
            rf"(?={_ARGUMENT}[ \t]{{0,4}}(?:$|[;&|\n]))"
        ),
    ),
    ("pass:", ascii_regex(r"""-pass(?:in|out|word)? (?P<quote>["'])?pass:""")),
)

# What reads a secret from its standard input.
_READER = (
    r"(?:sudo(?: -\w+){0,3} -[a-zA-Z]{0,3}S|[^|;&\n]{0,200}?(?:--(?:password|passphrase|token)-(?:stdin|fd)"
    r"|--with-token|--stdin\b|\bsecrets? (?:set|put|create|versions add)|\b(?:kinit|\w{0,3}passwd|cryptsetup|env add)\b"
    r"|(?i:ConvertTo-SecureString)))"
)
_PRINT = rf"""\b(?:echo(?: -[neE]{{1,2}})?|printf(?: ["']?%s(?:\\n)?["']?)?){_GAP}"""
_PIPE = rf"(?:{_GAP})?\|\s{{0,20}}"
_INPUTS = (
    ("|", ascii_regex(rf"{_PRINT}(?={_ARGUMENT}{_PIPE}{_READER})")),
    (
        "chpasswd",
        ascii_regex(rf"""{_PRINT}(?={_ARGUMENT}{_PIPE}(?:sudo )?chpasswd)(?P<quote>["'])?[\w.-]{{1,60}}:"""),
    ),
    # What is written to a file that is named for a secret.
    (
        ">",
        ascii_regex(
            rf"""{_PRINT}(?=["']?[^\s=]{{1,200}}+ >>? ?\S{{0,100}}(?:pass(?:w(?:or)?d)?|token|secret|[_.-]key)"""
            r"""(?:\.txt)?(?![\w./-]))(?P<quote>["'])?(?:(?:[^\s:]{1,100}:){4})?"""
        ),
    ),
    (
        "securestring",
        ascii_regex(rf"""(?<![^\s(=])(?=["'][^"'\n]{{1,200}}+["']{_PIPE}(?i:ConvertTo-Secure))"""),
    ),
    (
        "<<<",
        ascii_regex(r"(?:sudo -S|-stdin|--with-token|secret (?:set|create)|passwd)\b[^|;&\n<]{0,200}<<< ?"),
    ),
)
_INPUT_CUES = (
    "sudo",
    "key",
    "stdin",
    "token",
    "secret",
    "pass",
    "kinit",
    "cryptsetup",
    "env add",
    "securestring",
)

_BY_PROGRAM: dict[str, list[re.Pattern[str]]] = {}
for _programs, _form in _FORMS:
    for _program in _programs.split():
        _BY_PROGRAM.setdefault(_program, []).append(
            ascii_regex(rf"(?<![\w.-])(?i:{_program})(?:\.exe)?{_form}")
        )

# Any other program, script or subcommand that is named for accounts or secrets, and its arguments.
_ABOUT_ACCOUNTS = ascii_regex(
    r"(?:passw(?:or)?d|(?<!\.)login|(?:add|create|new)[_-]?(?:super)?(?:user|admin)|users? (?:add|create)|--encrypt)"
    rf"(?:\.\w{{2,3}})?((?:{_GAP}{_ARGUMENT}){{1,6}}+)"
)
_PLAIN_ARGUMENT = ascii_regex(r"""(?<=[ "'])[^\s"'/=:<>()\[\]-][^\s"'/=:<>()\[\]]*+(?![^\s"'])""")

_SEPARATORS = bytes.maketrans(b"/\\;&|()`'\"=.[", b" " * 13)
_LONGEST_VALUE = 2000


def find(text: str, lowered: str) -> Iterator[Span]:
    """Find the secrets that are given to known programs, as an argument or on standard input."""
    words = lowered.encode(errors="replace").translate(_SEPARATORS).decode().split()
    leads = [lead for program in _BY_PROGRAM.keys() & words for lead in _BY_PROGRAM[program]]
    leads += [lead for cue, lead in _MARKERS if cue in lowered]
    if ("|" in text or "<<<" in text or ">" in text) and [cue for cue in _INPUT_CUES if cue in lowered]:
        leads += [lead for cue, lead in _INPUTS if cue in lowered]
    if leads and '", "' in text.replace("'", '"'):
        text = text.replace("', '", "    ").replace('", "', "    ")  # a list of arguments, as errors show one
    for lead in leads:
        covered = 0
        for match in lead.finditer(text):
            if match.end() < covered:
                continue
            span = _value_at(text, match.end(), match.groupdict().get("quote"))
            if span is None:
                continue
            covered = span.end
            if values.is_value(text[span.start : span.end]):
                yield span


def find_in_account_commands(line: str) -> Iterator[Span]:
    """Find what looks like a secret among the arguments of a command such as `./create_user.sh me x`."""
    if not any(cue in line for cue in ("passw", "login", "user", "admin", "--encrypt")):
        return
    for command in _ABOUT_ACCOUNTS.finditer(line):
        for argument in _PLAIN_ARGUMENT.finditer(line, *command.span(1)):
            value = values.without_punctuation(argument[0])
            if values.looks_secret(value) and not values.is_address(value):
                yield Span(argument.start(), argument.start() + len(value))


def _value_at(text: str, start: int, open_quote: str | None) -> Span | None:
    """Read the value at `start`. If a quote opened before it, as in `'user:a b'`, it lasts until that closes."""
    if open_quote and (end := text.find(open_quote, start, start + _LONGEST_VALUE)) >= 0:
        return Span(start, end, open_ended=True)
    found = values.read(text, start, len(text))
    if found is None:
        return None
    span, quoted = found
    if not quoted:
        span.end = span.start + len(text[span.start : span.end].rstrip(";,)"))
    return span
