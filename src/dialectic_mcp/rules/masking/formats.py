"""Finds secrets by their place in a URL, a header, SQL, XML or a call."""

from dialectic_mcp.rules.masking.finding import PatternTable, SecretPattern, ascii_regex
from dialectic_mcp.rules.masking.values import could_be_password, is_value, looks_secret

_QUOTE = r"""\\{0,7}["']"""
_QUOTED = r"""(?:'((?:[^'\n]|''){1,300}+)'|\\{0,7}"([^"\\\n]{1,300}+)\\{0,7}")"""
# From the end of a header's name to its value, on the wire, in JSON or in code.
_HEADER_SIGN = rf"""(?:{_QUOTE})?\]? ?(?:=>|[:=]|,(?= ?["'])) ?\[?(?:[bf]?{_QUOTE})?"""
_PORT_AND_PATH = ascii_regex(r"\d{2,5}(?:/(?:$|[a-z_.-]+(?:[/?]|$))|/?\?\w+=)")
_SECRET_WORD = r"(?:password|passwd|pwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)"


def _is_url_password(value: str) -> bool:
    """Tell a password from a port that is followed by a path with `@` in it."""
    return is_value(value) and not _PORT_AND_PATH.match(value)


def _is_credential(value: str) -> bool:
    return could_be_password(value.rstrip(".,;)"))


RULES = PatternTable(
    # scheme://user:password@host. The user may be empty or an address, and the password may hold `@` and `/`.
    SecretPattern(
        "://",
        r"""://[^\s:/"'\[]{0,200}+:((?:(?!://)[^\s"'@]){1,2000}+"""
        r"""(?:@(?:[^\s"'@/,]{0,200}+|(?!localhost)[^\s"'@.:,]{1,60}+)(?=@))*+)@""",
        _is_url_password,
    ),
    # The same with a mistyped scheme, or with none. An image's tag before its digest is no password.
    SecretPattern("@", r"""(?<=\w):([^\s:/"'@]{6,200}+)@(?!sha\d)[\w\[]""", looks_secret),
    SecretPattern("@", r"""[a-z](?://|:/|;//)[\w.-]{1,64}+:([^\s:/"'@]{1,200}+)@""", is_value),
    # A token in place of the user.
    SecretPattern("://", r"://([\w.~%+=-]{10,}+)(?::[\w-]{0,20})?@", looks_secret),
    # Connection strings with no scheme: Go's MySQL driver, and Oracle's user/password@service.
    SecretPattern("@tcp(|@unix(", r"""\w:([^\s:"']{1,200})@(?:tcp|unix)\(""", is_value),
    SecretPattern(
        "sqlplus|jdbc:oracle|expdp|impdp",
        r"""(?:(?:sqlplus|expdp|impdp)(?: -\w+){0,4} ["']?|:thin:)\w{1,60}/([^\s@"']{1,200})""",
        is_value,
    ),
    # Webhooks, whose path is the secret.
    SecretPattern(
        "hooks.|webhook",
        r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2"
        r"|hooks\.zapier\.com/hooks/catch)/([\w/@-]{10,})",
    ),
    # Query parameters that are secret in a URL, though not elsewhere: signatures and one-time codes.
    SecretPattern("sig=|signature=", r"(?i)[?&;](?:[a-z-]{0,12}signature|sig)=([\w%+/=.~-]{6,})"),
    SecretPattern(
        "code=|key=|ticket=|auth=|appid=",
        r"[?&](?:code|key|ticket|auth|appid)=([\w%+/=.~-]{8,})",
        looks_secret,
    ),
    # A parameter inside another, where `=` is escaped.
    SecretPattern("%3d", rf"(?i){_SECRET_WORD}%3D((?:[\w.~!-]|%(?!26)\w\w)++)"),
    # Authorization of any scheme. The scheme stays; a list of parameters, as Digest has, goes whole.
    SecretPattern(
        "authorization",
        rf"(?i)authorization{_HEADER_SIGN}(?:[a-z][\w-]{{1,24}} +)?"
        r"""((?:\w{1,30}=(?:\\?"[^"\n]{0,300}"|[^\s"',\\]++), ?)++\w{1,30}=(?:\\?"[^"\n]{0,300}"|[^\s"',\\]++)"""
        r"""|\w{1,30}="[\w.+/=-]{1,300}"|[^\s"'\\`]++)""",
        _is_credential,
    ),
    SecretPattern("bearer ", r"(?i)\bbearer +([\w.~+/=-]{6,})", looks_secret),
    SecretPattern("basic ", r"\bBasic +([A-Za-z0-9+/]{8,}+={1,2})"),
    # All the cookies of a request, and the one that a response sets.
    SecretPattern(
        "set-cookie", rf"""(?i)set-cookie{_HEADER_SIGN}[\w.-]{{1,100}}="?([^\s;"'\\]+)""", is_value
    ),
    SecretPattern(
        "cookie",
        rf"(?i)(?<!set-)cookies?(?:{_HEADER_SIGN}| {_QUOTE}| )[\w.-]{{1,100}}="
        r"""([^\s;"'\\]++(?:; ?[\w.-]{1,100}=[^\s;"'\\]*+)*+)""",
        is_value,
    ),
    # SQL: PASSWORD 'x', PASSWORD('x'), SET PASSWORD FOR u = 'x', IDENTIFIED [WITH plugin] BY 'x'.
    SecretPattern(
        "password",
        rf"(?:PASSWORD(?: FOR \S{{1,100}} ?=)?|(?i:with|login|encrypted|(?:user|role) \S{{1,64}}) password)"
        rf"[ (]+[NE]?{_QUOTED}",
        is_value,
    ),
    SecretPattern(
        "identified ",
        rf"(?i)identified (?:with \S{{1,40}} )?(?:by|as) (?:password )?(?:{_QUOTED}|(?-i:(?<=BY ))([\w#$!@]+))",
        is_value,
    ),
    SecretPattern("identified by", r"identified by ([\w#$!@]+)", looks_secret),
    # A row that is inserted with a column for a secret: its last string.
    SecretPattern(
        "insert into",
        rf"""(?i){_SECRET_WORD}[\w, ]{{0,200}}\) ?values ?\("""
        r"""(?:[^()]{0,400}, ?)?'([^'\n]{1,200})'(?:, ?[\w()]{1,20}){0,8}\)""",
        could_be_password,
    ),
    # XML: <password>x</password>.
    SecretPattern(
        "</",
        rf"(?i)<[\w:.-]{{0,40}}{_SECRET_WORD}(?: [^<>]{{0,200}})?>\s*+(?:<!\[CDATA\[([^\]]{{1,500}})|([^<]++)</)",
        is_value,
    ),
    # A name and a value side by side, as in Kubernetes, .NET settings and HTML forms.
    SecretPattern(
        "value",
        rf"""(?i)(?:name|key)["']? ?[:=] ?["']?[\w.:-]{{0,60}}(?:{_SECRET_WORD}|_pass|_key)["']?,?\s{{1,40}}"""
        rf"""["']?(?:parameter)?value["']? ?[:=] ?(?:{_QUOTED}|([^\s"',}}]+))""",
        is_value,
        needs=r"""value["']? ?[:=]""",
    ),
    # The default of a secret variable: ${DB_PASSWORD:-x}, getenv("API_KEY", "x").
    SecretPattern("${", rf"(?i){_SECRET_WORD}(?:=\"?\$\{{\w{{1,60}})?:[-=]([^\s}}]{{1,200}})\}}", is_value),
    # A list of secrets: tokens = ["x", "y"].
    SecretPattern(
        "[\"|['",
        rf"""(?i){_SECRET_WORD}s?["']? ?[:=] ?\[["']([^\]\n]{{6,2000}})["']\]""",
        lambda items: looks_secret(items.replace("'", '"').partition('"')[0]),
        needs=r"""[:=] ?\[["']""",
    ),
    # Calls that take a user and a password: auth=("me", "x"), login("me", "x").
    SecretPattern(
        "auth|login(|credential",
        rf"""(?:auth ?= ?|Auth|\.login|\.auth|[Cc]redentials?)\(["'][^"'\n]{{0,100}}["'], ?{_QUOTED}\)""",
        is_value,
    ),
    SecretPattern("password(|token(|key(", rf"(?i)(?:set|with|\.)_?{_SECRET_WORD}\({_QUOTED}\)", is_value),
    # Any program that is given a user and then `-p`, unless that is a port, a path or a plain word.
    SecretPattern(
        " -p ",
        r""" (?:-[uU] ?|--user(?:name)?[ =])[^\s;&|]{1,60}(?: -[hHP] [^\s;&|]{1,100}){0,2} -p ["']?([^\s"';&|]+)""",
        lambda value: looks_secret(value) and ":" not in value and "/" not in value,
    ),
    # The short flags that most programs use for a password or a key, if the value is no name, port or path.
    SecretPattern(
        " -p| -w | -k | -a | -s | -t ",
        r""" -[pPwkKast] ["']?([^\s"';&|:/=]{8,100}+)(?![:/=])""",
        lambda value: looks_secret(value) and not value.islower() and not {"_", "."} & set(value),
    ),
    # What `sed` puts in place of a secret or its placeholder: s/__DB_PASSWORD__/x/, s/\(token: \).*/\1x/.
    SecretPattern(
        "sed |perl ",
        rf"""(?i)(?<![\w-])s([/|#@])(?:(?!\1)[^\n]){{0,80}}?(?:{_SECRET_WORD}|pass|_key|change_?me)"""
        r"""(?:(?!\1)[^\n]){0,80}+\1(?:\\\d|[\w.-]{1,60} ?[=:] ?["']?)?((?:(?!\1)[^\s"']){1,200}+)["']?\1""",
        looks_secret,
        needs=r"s[/|#@]",
    ),
    # A user and a password that are about to be encoded, and any other secret that is.
    SecretPattern(
        "base64",
        r"""(?:echo|printf)(?: -n| ["']?%s["']?)? ["']?(?:[\w.@-]{1,60}:)?"""
        r"""([^\s"'|]{1,200}+)["']? ?\| ?base64(?! -+[dD])""",
        could_be_password,
    ),
    # The answer that an `expect` script gives to a prompt.
    SecretPattern("send ", r"""assword:? ?\\?["'][;\s{]{1,20}send (?:-- )?\\?"([^"\\\n]+)""", is_value),
    # The lines of .netrc, .pgpass and redis.conf.
    SecretPattern("login ", r"""\blogin \S{1,100}\s{1,20}password ([^\s"'\\]+)""", could_be_password),
    SecretPattern(":5432:", r""":5432:[\w*-]{1,64}:[\w*.-]{1,64}:([^\s"']+)""", is_value),
    SecretPattern(
        "requirepass|masterauth", r"""(?:requirepass|masterauth) ["']?([^\s"']+)""", could_be_password
    ),
)
