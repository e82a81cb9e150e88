"""Claude Code, which has a flag for everything that must be off, and so can keep its own home."""

from dialectic_mcp.reviewers.clis.scratch import Scratch
from dialectic_mcp.reviewers.command import Launch

_FLAGS = (
    "--print",
    # No hooks, plugins, skills or CLAUDE.md.
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    *("--tools", ""),
)


async def prepare(program: tuple[str, ...], scratch: Scratch) -> Launch:
    """Say how to start Claude Code."""
    return Launch((*program, *_FLAGS), scratch.work)
