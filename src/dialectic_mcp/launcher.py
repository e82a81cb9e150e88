"""How to run this very installation from anywhere, whatever the PATH."""

import shutil
import sys
import sysconfig
from functools import cache


@cache
def _script() -> str | None:
    return shutil.which("dialectic", path=sysconfig.get_path("scripts"))


def command() -> list[str]:
    """Return the arguments that start this installation: its script, or else `python -m`."""
    script = _script()
    return [script] if script else [sys.executable, "-m", "dialectic_mcp"]
