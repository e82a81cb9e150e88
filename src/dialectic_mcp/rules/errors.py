"""The one error that every edge shows to its user."""


class Refusal(Exception):
    """A call that was not carried out and changed nothing. The message gives cause and remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
