"""The variables that each host gives a server, of those that it was itself started with."""

import os
import re
from collections.abc import Mapping

Variables = Mapping[str, str]

_BASIC = frozenset(
    "HOME LOGNAME PATH SHELL USER LANG LC_ALL TERM TMPDIR TZ "
    "APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME "
    "USERPROFILE".split()
)
_LOOKS_SECRET = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT", re.I)
_REFERENCE = re.compile(r"\$(\w+)|\$\{(?:env:)?(\w+)\}")


def everything(variables: Variables) -> Variables:
    """For a host that is started from a shell, and passes all on."""
    return variables


def without_the_shells(variables: Variables) -> Variables:
    """For an editor, which is seldom started from the shell that has this product's settings."""
    return {name: value for name, value in variables.items() if not name.startswith("DIALECTIC_")}


def without_secrets(variables: Variables) -> Variables:
    """For Gemini CLI, which holds back whatever is named like a secret."""
    return {name: value for name, value in variables.items() if not _LOOKS_SECRET.search(name)}


def only_basic(variables: Variables) -> Variables:
    """For a host that passes on a short list."""
    return {name: value for name, value in variables.items() if name.upper() in _BASIC}


def expanded(entry: Variables) -> Variables:
    """Fill in the references to variables in the `env` of a server's entry."""
    return {
        name: _REFERENCE.sub(lambda found: os.environ.get(found[1] or found[2], found[0]), value)
        for name, value in entry.items()
    }
