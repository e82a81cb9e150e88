"""What the hook knows of the agent's machine besides the event: its home folder, and the project's root."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Surroundings:
    """The default is for a conversation that is over: nothing is known, and no file is looked at."""

    home: str = ""
    # The folder that the host was started in, if it says.
    project: str = ""
    live: bool = False

    def root_of(self, folder: str) -> str:
        """Find the root of the project that a folder is in: git's, or else the host's. It may be unknown."""
        if not (self.live and folder):
            return ""
        try:
            return str(
                next(each for each in (Path(folder), *Path(folder).parents) if (each / ".git").exists())
            )
        except (StopIteration, OSError, ValueError):
            return self.project
