"""How long a line may be and still be read as shell."""

# Characters. Reading a longer line could outlast the host's timeout, which lets the call through.
LONGEST = 100_000
_QUOTING = str.maketrans("", "", "'\"\\")


def unquoted(text: str) -> str:
    """Drop all quotes and backslashes. That is all the reading that a longer line gets."""
    return text.translate(_QUOTING)
