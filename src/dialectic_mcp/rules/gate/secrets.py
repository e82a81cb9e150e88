"""What must not be committed: `.env`, a private key, or a secret value from `.env`."""

import re

from dialectic_mcp.rules.regexes import regex

# The other variants, such as `.env.test`, are often committed on purpose. Only their values count.
_PRIVATE_ENV = regex(r"\.env(?:\.(?:prod|production|staging|secrets?)|(?:\.\w+)?\.local)?")
_SETTING = regex(r"""(?m)^[ \t]*+(?:export )?(\w++)[ \t]*+=[ \t]*+(?:"([^"\n]*+)"|'([^'\n]*+)'|(\S*+))""")
_SECRET_NAME = regex(
    r"(?i)(?:^|_)(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api)?key|credentials?)(?:_BASE)?$"
)
_PUBLIC_NAME = regex(r"(?i)public|publishable|anon|^VITE_|^REACT_APP_")
_PASSWORD_IN_URL = regex(r"://[^:/@]*+:([^@/]++)@")
_PLACEHOLDER = regex(r"(?i)your[-_]|change[-_]?(?:me|this)|placeholder|xxxx|^[$<./]|^(?:password|secret)\d*$")
_PRIVATE_KEY = regex(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!-)){0,300}?([\w+/]{20,64})"
)
_SHORTEST = 8


def is_private_env(name: str) -> bool:
    """Whether a file of this name holds one machine's own settings."""
    return bool(_PRIVATE_ENV.fullmatch(name))


def secret_values(env: str) -> set[str]:
    """Pick the secrets from the text of a `.env`. A plain word, such as `postgres`, could stand anywhere."""
    values = set()
    for name, *spellings in _SETTING.findall(env):
        value = "".join(spellings)
        values.update(_PASSWORD_IN_URL.findall(value))
        if _SECRET_NAME.search(name) and not _PUBLIC_NAME.search(name):
            values.add(value)
    return {
        value
        for value in values
        if len(value) >= _SHORTEST
        and not re.fullmatch(r"[a-z_-]{1,23}", value)
        and not _PLACEHOLDER.search(value)
    }


def private_keys(text: str) -> set[str]:
    """Find the start of each private key in a text."""
    return set(_PRIVATE_KEY.findall(text))
