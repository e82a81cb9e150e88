"""A program as the model: the prompt on stdin, one JSON value on stdout."""

import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from pathlib import Path

import anyio
from anyio.abc import Process

from dialectic_mcp.reviewers.calls import MOST_BYTES, ModelFailure, ModelOutput, ModelPrompt, read_bounded
from dialectic_mcp.rules.immutable import immutable


@immutable
class Launch:
    """How to start a program. By default it has the server's folder; `variables` add to its environment."""

    arguments: tuple[str, ...]
    folder: Path | None = None
    variables: Mapping[str, str] = field(default_factory=dict)


async def call(launch: Launch, prompt: ModelPrompt) -> ModelOutput:
    """Ask the program, and return its answer."""
    return ModelOutput(await run(launch, f"{prompt.instructions}\n\n{prompt.case}\n"))


async def run(launch: Launch, stdin: str, most_bytes: int = MOST_BYTES) -> str:
    """Run the program on a text, and return what it printed.

    However this ends, the program and its children end with it.
    """
    try:
        process = await anyio.open_process(
            launch.arguments,
            cwd=launch.folder,
            env={**os.environ, **launch.variables},
            start_new_session=True,
        )
    except OSError as error:
        cause = f"The command did not start ({error.strerror}). Give the absolute path of a program."
        raise ModelFailure("missing_program", cause) from None
    try:
        output, errors = await _converse(process, stdin.encode(), most_bytes)
    finally:
        _kill(process)
        with anyio.move_on_after(2, shield=True):
            await process.aclose()
    if process.returncode:
        detail = (errors + output).decode(errors="replace")
        raise ModelFailure("crash", f"The command ended with status {process.returncode}.", detail)
    try:
        return output.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ModelFailure("unparsable", "The answer is not UTF-8 text.") from None


async def _converse(process: Process, prompt: bytes, most_bytes: int) -> tuple[bytes, bytes]:
    """Feed the prompt to the program while reading it, and return its stdout and stderr."""
    errors = bytearray()

    async def feed() -> None:
        assert process.stdin
        # A program may answer without reading to the end.
        with suppress(anyio.BrokenResourceError, OSError):
            await process.stdin.send(prompt)
            await process.stdin.aclose()

    async def drain() -> None:
        assert process.stderr
        async for chunk in process.stderr:
            if len(errors) < MOST_BYTES:
                errors.extend(chunk)

    async def clear_up() -> None:
        """A child that outlives the program would keep its pipes open."""
        await process.wait()
        _kill(process)

    assert process.stdout
    try:
        async with anyio.create_task_group() as tasks:
            for job in (feed, drain, clear_up):
                tasks.start_soon(job)
            output = await read_bounded(process.stdout, most_bytes)
    except* ModelFailure as group:
        raise group.exceptions[0] from None
    return output, bytes(errors)


def _kill(process: Process) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
