"""Showing only the start of a long text."""


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
