"""What a push would send that the remote lacks, and whether reviews cover it.

A **mark** is the hash of one state of one file. A review that resumed leads from each file's mark at its base to
the mark that its reviewer saw. A file is covered if such steps lead from what the remote has to what is sent. So
several reviews add up, and commits, amendments and branches' names make no difference.
"""

from collections import defaultdict
from collections.abc import Collection

from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.immutable import immutable

# The mark of a file before, and after.
Reviewed = Collection[tuple[str, str]]


@immutable
class OutgoingFile:
    """A file that differs from what the remote has."""

    # Masked, for a denial to show.
    path: str
    # There are several before a merge, and after it where git converts the file, as it may line ends.
    before: tuple[str, ...]
    after: tuple[str, ...]
    # The working tree has it otherwise, so a review of that would not cover what is sent.
    edited_since: bool = False


@immutable
class Outgoing:
    """What one branch or tag would send."""

    sent: tuple[OutgoingFile, ...] = ()
    # The revision to review against.
    base: str = ""
    # The repository, if the agent is not in it, and the revision, if that is not checked out.
    folder: str = ""
    source: str = ""
    # Why it is not known what would be sent, and what to do about it.
    unknown: str = ""


def mark(path: str, content: str | None, mode: str | None) -> str:
    """Hash a file's state. `content` is the digest of its bytes, or None where there is no file."""
    return digest(f"{path}\0{content}\0{mode}")


def uncovered(outgoing: Outgoing, reviewed: Reviewed) -> list[OutgoingFile]:
    """List the files whose whole difference no chain of reviews leads through."""
    leads_to = defaultdict(list)
    for before, after in reviewed:
        leads_to[before].append(after)

    def is_covered(file: OutgoingFile) -> bool:
        reached, latest = set(file.before), set(file.before)
        while latest:
            latest = {after for before in latest for after in leads_to[before]} - reached
            reached |= latest
        return not reached.isdisjoint(file.after)

    return [each for each in outgoing.sent if not is_covered(each)]


def first_unreviewed(pushed: Collection[Outgoing], reviewed: Reviewed) -> Outgoing | None:
    """Find a branch or tag that may not be pushed yet."""
    return next((each for each in pushed if each.unknown or uncovered(each, reviewed)), None)
