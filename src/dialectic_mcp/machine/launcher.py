"""How to run this very installation from anywhere, whatever the PATH."""

import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache

from dialectic_mcp.rules.shell import windows_lines

WINDOWS = sys.platform == "win32"


@cache
def _script() -> str | None:
    return shutil.which("dialectic", path=sysconfig.get_path("scripts"))


def command() -> list[str]:
    """Return the arguments that start this installation: its script, or else `python -m`."""
    script = _script()
    return [script] if script else [sys.executable, "-m", "dialectic_mcp"]


def line(argv: Sequence[str]) -> str:
    """Write a command for this system's shell."""
    return windows_lines.join(argv) if WINDOWS else shlex.join(argv)
