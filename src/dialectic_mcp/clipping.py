"""Showing only the start of a long text."""


def clipped(text: str, most: int) -> str:
    """Cut text to at most `most` characters, ending in an ellipsis if anything was cut."""
    return text if len(text) <= most else text[: most - 1] + "…"
