"""What a denial says to the agent."""

import json

OPERATORS = (
    "Dialectic: this command is the operator's, so an agent does not run it, by any path. "
    "Show it to the user, who can run it in their own terminal."
)
UNCHECKED = (
    "Dialectic: this command is on the high-stakes list, and the hook cannot look up an approval just now. "
    "Do not run it another way. Ask the user to run `dialectic doctor`, and then try again."
)


def needs_review(quoted: str | None) -> str:
    """Say how to ask for an approval. A command that is long or holds a secret is not `quoted`."""
    action = "<this whole command, unchanged>" if quoted is None else json.dumps(quoted, ensure_ascii=False)
    return (
        "Dialectic: this command is on the high-stakes list, so it needs a review first. "
        f"Call request_dialectic_review(action={action}), with no agent_token, and follow its replies. "
        "An approval lets exactly this command run once. Do not run it another way."
    )
