"""The agent CLIs that can review, and one call of any of them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from dialectic_mcp.reviewers import command
from dialectic_mcp.reviewers.calls import ModelFailure, ModelOutput, ModelPrompt
from dialectic_mcp.reviewers.clis import claude, codex, gemini
from dialectic_mcp.reviewers.clis.scratch import Scratch, scratch_folder
from dialectic_mcp.reviewers.command import Launch

Prepare = Callable[[tuple[str, ...], Scratch, Path | None], Awaitable[Launch]]

CLIS: dict[str, Prepare] = {"claude": claude.prepare, "codex": codex.prepare, "gemini": gemini.prepare}


async def call(cli: str, program: tuple[str, ...], model: str | None, prompt: ModelPrompt) -> ModelOutput:
    """Ask an agent CLI, which `program` starts. With no `model`, it uses the user's usual one."""
    try:
        with scratch_folder() as scratch:
            launch = await CLIS[cli](program, scratch, prompt.tree)
            if model:
                launch = replace(launch, arguments=(*launch.arguments, f"--model={model}"))
            return await command.call(launch, prompt)
    except OSError as error:
        cause = f"The CLI's scratch folder could not be used ({error.strerror})."
        raise ModelFailure("cli_setup", cause, str(error)) from None
