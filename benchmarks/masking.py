"""How many secrets are hidden in what the record keeps, and how much of what a reviewer needs is left."""

import json
from pathlib import Path

from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, at_least
from dialectic_mcp.rules.observation import excerpts
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.model import Excerpt

# Model-written and model-labelled without sight of the rules. Its two misses have been mended since.
HELD_OUT = Path(__file__).with_name("held_out_secrets.jsonl")


async def masking(lab: Lab) -> list[Row]:
    """Each line has a `kind`, a `text`, the `secrets` that must not survive and the parts to `keep`."""
    hidden: list[bool] = []
    kept: list[bool] = []
    for line in filter(str.strip, HELD_OUT.read_text(encoding="utf-8").split("\n")):
        case = json.loads(line)
        stored = _stored(case["kind"], case["text"])
        hidden += [secret not in stored for secret in case["secrets"]]
        kept += [part in stored for part in case["keep"]]
    return [
        at_least("masking: secrets hidden", hidden, 95),
        Row("masking: needed parts still readable", f"{sum(kept)} of {len(kept)}"),
    ]


def _stored(kind: str, text: str) -> str:
    """Return what the hook would keep of a command, an error or a request."""
    if kind == "command":
        return excerpts.of_call(HostCall("1", "Bash", "shell", command=text), "").command or ""
    if kind == "error":
        return excerpts.with_result(Excerpt(), HostCall("1", "Bash", "shell"), text, None).error or ""
    if kind == "request":
        return excerpts.of_request(text, "").request or ""
    raise Failed(f"{kind!r} is not command, error or request")
