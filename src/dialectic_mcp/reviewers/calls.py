"""What the ways of calling a model share: the question, what comes back, and how a call fails."""

import json
import os
from collections.abc import AsyncIterable
from pathlib import Path
from typing import Literal

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import mask
from dialectic_mcp.settings import ReviewerTable

MOST_BYTES = 1_000_000
# Local servers are given stand-ins such as "x" or "test". Hiding those would garble ordinary words.
SHORTEST_SECRET = 6
SHOWN_DETAIL = 400

FailureKind = Literal[
    "timeout",
    "crash",
    "missing_program",
    "cli_setup",
    "missing_extra",
    "missing_key",
    "unreachable",
    "unauthorized",
    "rate_limited",
    "server_error",
    "bad_request",
    "refusal",
    "truncated",
    "oversized",
    "too_large",
    "unparsable",
    "refused_answer",
    "internal_error",
]


class ModelFailure(Exception):
    """No usable answer. `cause` is the server's own sentence, and is recorded; `detail` is only logged."""

    def __init__(self, kind: FailureKind, cause: str, detail: str = "") -> None:
        super().__init__(f"{kind}: {cause}")
        self.kind, self.cause, self.detail = kind, cause, detail


@immutable
class ModelPrompt:
    """What a model is sent: the fixed instructions, and the case under review."""

    instructions: str
    case: str
    # The one folder that an agent CLI may read.
    tree: Path | None = None


@immutable
class ModelOutput:
    """A model's raw answer, and the name that the endpoint gave for its model."""

    text: str
    served_by: str | None = None


def api_key(settings: ReviewerTable) -> str | None:
    """Return the configured key from the environment, or None if none is configured. Fail if it is unusable."""
    if not settings.api_key_env:
        return None
    key = _key(settings)
    # The variable is not named: a key that was pasted in place of its name would be recorded.
    if not key:
        raise ModelFailure("missing_key", "The variable that api_key_env names is not set for the server.")
    if not (key.isascii() and key.isprintable()):
        raise ModelFailure(
            "missing_key", "The variable that api_key_env names holds characters that no key has."
        )
    return key


def without_key(settings: ReviewerTable, text: str) -> str:
    """Strike the API key out of a text, also where JSON has escaped it."""
    key = _key(settings)
    if len(key) >= SHORTEST_SECRET:
        in_json = json.dumps(key)[1:-1]
        for spelling in (in_json.replace("/", "\\/"), in_json, key):
            text = text.replace(spelling, "[API key]")
    return text


def as_refusal(settings: ReviewerTable, failure: ModelFailure, consequence: str) -> Refusal:
    """Word a failure for a person at the command line, who has no log to look at."""
    # A program's last words are the ones that say why it stopped.
    detail = " ".join(mask(without_key(settings, failure.detail)).split())[-SHOWN_DETAIL:]
    said = f" Detail: {detail}" if detail else ""
    return Refusal(failure.kind, f"{failure.cause} {consequence}{said}")


async def read_bounded(chunks: AsyncIterable[bytes], most: int = MOST_BYTES) -> bytes:
    """Read a stream to its end, and fail once it passes `most` bytes."""
    received = bytearray()
    async for chunk in chunks:
        received += chunk
        if len(received) > most:
            raise ModelFailure("oversized", f"The answer is longer than {most:,} bytes.")
    return bytes(received)


def _key(settings: ReviewerTable) -> str:
    return os.environ.get(settings.api_key_env or "", "").strip()
