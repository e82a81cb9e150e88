"""The error that every edge shows to its user, and the one kind of it that an edge can answer itself."""


class Refusal(Exception):
    """A call that was not carried out and changed nothing. The message gives cause and remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class NeedsChanges(Refusal):
    """The changes of a working tree have to be frozen first. With no `folder`, it is that of the agent's server.

    An agent reads this only if its call came over HTTP with no `serve --url` to read them.
    """

    def __init__(self, folder: str | None, revision: str) -> None:
        super().__init__(
            "invalid_argument",
            "this server cannot read your project: that takes `dialectic serve --url` on your machine. "
            "Send the text to review, such as a diff, as document.",
        )
        self.folder, self.revision = folder, revision
