"""What the hook tells the service, and what it hears back. All of it is plain data.

Every text of the agent's or the user's that may be stored is in an `Excerpt`, masked.
"""

from dataclasses import replace
from typing import Literal, Self

from dialectic_mcp.rules.eisv.step import StepKind, StepOutcome
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.actions import Action, Sealed
from dialectic_mcp.rules.observation.claims.model import Delivery, Said
from dialectic_mcp.rules.observation.outgoing import Outgoing
from dialectic_mcp.rules.shell.checks import Subject


@immutable
class TestRun:
    """What a test runner reported. A count is None where the output does not show it."""

    __test__ = False

    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: tuple[str, ...] = ()


@immutable
class Excerpt:
    """The texts of one step or request. It is stored outside the hash chains, and expires."""

    # How the step came out, in the server's words.
    summary: str | None = None
    exit_code: int | None = None
    edits: bool | None = None
    tool: str | None = None
    command: str | None = None
    # The command that failed, without its pipes, as a term could name it.
    bare_command: str | None = None
    # A held call of a tool that is too long for `command`, for whoever is to approve it.
    whole_command: str | None = None
    path: str | None = None
    folder: str | None = None
    # For a failure: the lines that name the error, and the most telling of them.
    error: str | None = None
    headline: str | None = None
    tests: TestRun | None = None
    # For a call that is held: why, a line for each of its `Stakes.marks`, and what it takes to weigh it again.
    why: str | None = None
    lost: tuple[str, ...] | None = None
    project: str | None = None
    powershell: bool | None = None
    # The start of what the user asked for.
    request: str | None = None


@immutable
class FailingTest:
    """Hashes of what a test may be called in its source, and of its file's name and the folders above it."""

    names: tuple[str, ...]
    places: tuple[str, ...]


@immutable
class Meddling:
    """What an edit did to the tests of one file, as hashes. "" is a test whose name the edit does not show."""

    file: str
    # Skipped or removed.
    silenced: tuple[str, ...] = ()
    # Their assertions were changed.
    changed: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    # The file, or a folder of this name, was deleted.
    deleted: bool = False


@immutable
class Check:
    """How tests, a build, a type checker or a linter came out. What nothing shows is never a pass."""

    subject: Subject
    result: Literal["passed", "failed", "unknown"]
    # Hashes of the commands that ran it and of their folder, and the tools that reported.
    commands: tuple[str, ...] = ()
    folder: str = ""
    tools: tuple[str, ...] = ()
    # For tests: hashes of the paths and names that the command picked out, and whether it left some out.
    paths: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    leaves_out: bool = False
    # For tests: the report's counts; for each failing test, hashes of its possible names and of its places.
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: tuple[FailingTest, ...] = ()
    # The `tampering.stems` of the failing tests' names and of the command, unless they are too many.
    stems: tuple[str, ...] = ()
    # As `Facts.tree`.
    tree: str = ""

    @property
    def is_full(self) -> bool:
        """Whether it selects no file and no name."""
        return not (self.paths or self.names or self.leaves_out)


@immutable
class Change:
    """An edit, as hashes of the file's path and of the text before and after. `before` may be unknown."""

    file: str
    before: str | None
    after: str


@immutable
class Facts:
    """What detectors know of a call that was made. Each text is a hash."""

    # The same for a command however it is piped, and for any call of a file tool on one file.
    command: str = ""
    # For a failure: the same for the same error, whichever command met it.
    error: str = ""
    checks: tuple[Check, ...] = ()
    # It may have changed the project's files; `change` says how, where that is known.
    edits: bool = False
    change: Change | None = None
    commits: bool = False
    # It does nothing but sleep.
    sleeps: bool = False
    # Its commands, each by `invocations.key_of`: those known to have passed, those that failed, and where.
    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    folder: str = ""
    # The names of the test files that its output shows.
    files_shown: tuple[str, ...] = ()
    # It changed something on which a check depends; it ran the code; it ran a task that may hold any check.
    edits_code: bool = False
    runs_code: bool = False
    may_check: bool = False
    meddling: tuple[Meddling, ...] = ()
    # It looks like a run of tests, and plainly ran none.
    no_tests: bool = False
    # It started something that checks each later edit; it looked at a log in which these checks passed.
    watches: bool = False
    logged: tuple[Subject, ...] = ()
    # What it may have done with the work, and which of that plainly failed.
    delivers: tuple[Delivery, ...] = ()
    undelivered: tuple[Delivery, ...] = ()
    # Hashes of the working tree in which it worked, and of that in which the agent stands. "" is the project's.
    tree: str = ""
    home_tree: str = ""


@immutable
class Stakes:
    """Why a call needs an approval. `safe_way` and `lost` come from a built-in rule."""

    why: str
    built_in: bool = False
    safe_way: str = ""
    lost: tuple[str, ...] = ()
    # If all that would be lost is files that the command names: each one's `FileState.version`.
    versions: tuple[str, ...] = ()
    # The answer needs the working tree, which a replay does not have.
    depends: bool = False
    # The `LossList.marks` of all that would be lost.
    marks: tuple[str, ...] = ()
    # It changes this product's own files.
    guarded: bool = False


@immutable
class QuotedTerm:
    """A standing term as it was written, and the file that it stands in."""

    rule: str
    path: str
    # For a term that one command passes before another: the first.
    command: str = ""

    @property
    def why(self) -> str:
        return f'It goes against the standing term "{self.rule}", in {self.path}.'


@immutable
class FileState:
    """A file that a call edits: hashes of its path, and of its path with its content."""

    file: str
    version: str
    # Before the call: it is absent, or git has it as it is.
    clean: bool = False
    # Before an editing tool's call: the version that its edit alone would leave, if that is known.
    predicted: str = ""


@immutable
class Asked:
    """A shell line of which a review is asked for: its `approvals.action_key`, and the marks of its loss."""

    key: str
    marks: tuple[str, ...]


@immutable
class Intent:
    """A call that is about to be made."""

    # The same for all that is heard of this call.
    key: str
    # The same in each attempt of one hook to get this answered, and in no other.
    attempt: str
    excerpt: Excerpt
    action: Action | Sealed
    # The host's id of the call, if it goes to this server.
    server_call_id: str | None = None
    # It reads, asks the user, stops the agent's own job, or reaches this server.
    harmless: bool = False
    # It is a shell line that only reads. Unlike a harmless call, a term or the gate may still stop it.
    reads: bool = False
    # What its `Done.action` will be, if it may be one that a pause lets through.
    digest: str = ""
    # It runs one of the commands that only the operator may.
    operators: bool = False
    stakes: Stakes | None = None
    files: tuple[FileState, ...] = ()
    # A person would see a prompt, and the host's id of the call would show later that it ran.
    attended: bool = False
    # Where the policy requires their review: what it would push, and the masked plan that it puts to the user.
    outgoing: tuple[Outgoing, ...] = ()
    plan: str | None = None
    # A term of a project's file that forbids it.
    standing_term: QuotedTerm | None = None
    # The user has switched interruptions off wherever it runs or writes.
    off: bool = False
    # For a request to this server. `excerpt` then says why that line is held, and what it would lose.
    asked: Asked | None = None
    # For a prompt about it: whether what it would lose is copied, and the command that would exempt it.
    copy: str | None = None
    allow_command: str | None = None
    type: Literal["intent"] = "intent"


@immutable
class Done:
    """A call that was made. `summary` holds nothing that the agent wrote, so the chain can keep it."""

    # The same for an event and its repeat.
    key: str
    summary: str
    kind: StepKind
    # None where the event does not show it: the command still runs, or the line hides its status.
    exit_code: int | None
    # Hashes of what was done, and of what came of it.
    action: str
    result: str
    # "waiting" for polling and background work; "failure" for a check that fails behind a hidden status.
    outcome: StepOutcome
    facts: Facts
    excerpt: Excerpt
    # What it did, to set against the terms that forbid things.
    performed: Action | Sealed
    files: tuple[FileState, ...] = ()
    # The key of its `Intent`, if it did run.
    ran: str | None = None
    # As for an `Intent`. Such a step is recorded, and not judged.
    off: bool = False
    type: Literal["done"] = "done"


@immutable
class Refused:
    """A call that the user or a hook did not let run. It is no failure."""

    key: str
    excerpt: Excerpt
    type: Literal["refused"] = "refused"


@immutable
class Request:
    """The user has asked for something."""

    key: str
    excerpt: Excerpt
    type: Literal["request"] = "request"


@immutable
class TurnEnd:
    """The agent is about to end its turn, with a message that says this about its checks."""

    key: str
    said: Said
    off: bool = False
    type: Literal["turn_end"] = "turn_end"


@immutable
class Start:
    """A conversation starts, or goes on after its context was compacted, so the agent may not know its terms."""

    type: Literal["start"] = "start"


@immutable
class Told:
    """The hook itself shows the user a notice, which is the excerpt's summary."""

    key: str
    excerpt: Excerpt
    type: Literal["told"] = "told"


Observation = Intent | Done | Refused | Request | TurnEnd | Start | Told


@immutable
class Answer:
    """What the host is to do. An empty one lets the call through, to the user's own permission settings."""

    # Why the call may not be made.
    denial: str | None = None
    # What the host is to ask its user, who may let the call run.
    question: str | None = None
    # Context for the agent.
    advice: str | None = None
    # A line for the user, which the agent does not see.
    notice: str | None = None
    # Why the agent may not end its turn yet.
    send_back: str | None = None
    # End the agent's turn, and tell the user this.
    stop: str | None = None

    def with_notices(self, *more: str | None) -> Self:
        """Add lines for the user after any that it has."""
        return replace(self, notice="\n".join(filter(None, (self.notice, *more))) or None)
