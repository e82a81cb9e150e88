"""Pruning: removing old check-ins, settled reviews and idle conversations while agents go on working.

Each batch is read and checked against its hashes with no lock held, and then deleted in one short
transaction that looks again. So the record verifies after every commit, and a prune never covers up
an alteration. A dry run takes the same way, and leaves out the transactions that write.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.agents import names
from dialectic_mcp.rules.agents.model import KEYRING, Agent
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.service.record import retention, verifying
from dialectic_mcp.service.record.retention import Horizon, ReviewSieve
from dialectic_mcp.service.work import new_id
from dialectic_mcp.store import agent_queries, event_queries, prune_queries, space
from dialectic_mcp.store.audit import Audit, StoredEvent, thing_of
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.prune_queries import Member, Row
from dialectic_mcp.store.snapshot import PATIENCE, Progress, open_existing, quietly
from dialectic_mcp.store.transaction import Transaction

R = TypeVar("R")

EVENTS_AT_ONCE, REVIEWS_AT_ONCE = 1000, 40
# With no agent seen for this many seconds, a SQLite file may be locked for as long as a rewrite takes.
QUIET = 300.0


@dataclass
class PruneResult:
    """What a prune removed, or would remove."""

    dry_run: bool
    check_ins: int = 0
    reviews: int = 0
    conversations: int = 0
    # All events, including those of the three above.
    events: int = 0
    # Agents whose old events stay, as the evidence of a pause, of terms or of an open review.
    in_question: int = 0
    # Batches that were left because something in them was in use.
    skipped: int = 0
    # Chains that do not verify. Each is left as it is from its fault on.
    altered: int = 0
    bytes_before: int = 0
    bytes_after: int = 0
    # The file is of an earlier release and large, so it shrinks only when no agent is at work.
    shrinking_put_off: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.events or self.conversations)


def prune(
    location: Location, horizon: Horizon, progress: Progress = quietly, *, dry_run: bool = False
) -> PruneResult:
    """Remove what is older than the horizon and no longer needed, and give its room back."""
    if not dry_run:
        # For its refusal of a database with no tables, which opening it to write would fill.
        open_existing(location).close()
    opened = open_existing(location) if dry_run else Database(location, create=False, patience=PATIENCE)
    with closing(opened) as database, database.explaining():
        result = PruneResult(dry_run, bytes_before=space.size(database.engine))
        with _blaming_alterations(location):
            _Prune(database, horizon, result).run(progress)
        if not dry_run:
            quiet = time.time() - database.run(prune_queries.last_activity, write=False) > QUIET
            result.shrinking_put_off = not space.give_back(database.engine, may_stall=quiet)
        result.bytes_after = space.size(database.engine)
    return result


@contextmanager
def _blaming_alterations(location: Location) -> Iterator[None]:
    """Turn a failure into a refusal if the record was altered. SQLite takes a text where a number belongs."""
    try:
        yield
    except (TypeError, ValueError):
        if verifying.verify(location).ok:
            raise
        raise Refusal(
            "altered",
            f"the record in {location} was altered, so the prune stopped. `dialectic verify` says where.",
        ) from None


@dataclass
class _Prune:
    """A prune under way."""

    database: Database
    horizon: Horizon
    result: PruneResult
    # The ids of the agents, and the names of the conversations, that something which stays depends on.
    needed: set[str] = field(default_factory=set)
    # The names of the conversations in which somebody is paused, is under terms or has an open review.
    in_question: set[str] = field(default_factory=set)
    has_excerpts: bool = True
    has_begun: bool = False

    def run(self, progress: Progress) -> None:
        """Go through all reviews, and then all agents: a subagent before the one that it works for."""
        members = sorted(self._read(prune_queries.members), key=lambda each: -each.name.count("/"))
        self.needed = self._read(prune_queries.holders)
        self.in_question = set(map(names.head_of, self._read(prune_queries.in_question)))
        self.has_excerpts = self._read(prune_queries.has_excerpts)
        for done, member in enumerate(members):
            progress(done, 2 * len(members))
            self._prune_reviews(member)
        for done, member in enumerate(members, len(members)):
            progress(done, 2 * len(members))
            if not self._prune_agent(member):
                self.needed |= {member.root_id, names.head_of(member.name)}

    def _read(self, query: Callable[..., R], *arguments: Any) -> R:
        return self.database.run(lambda tx: query(tx, *arguments), write=False)

    def _carry_out(self, removal: Callable[[Transaction], bool], events: Sequence[StoredEvent]) -> bool:
        """Run one removal, unless this is a dry run, and count its events. Say whether it went through."""
        if not self.result.dry_run:
            if not self.has_begun:
                self.database.run(self._begin, write=True)
                self.has_begun = True
            with space.taking_turns():
                went_through = self.database.run(partial(_shrinking, removal), write=True)
            if not went_through:
                self.result.skipped += 1
                return False
        # A checkpoint's events were counted when it was made.
        self.result.events += sum(each.kind != of_agents.Checkpoint.name for each in events)
        self.result.check_ins += sum(each.kind == of_agents.CheckedIn.name for each in events)
        return True

    def _begin(self, tx: Transaction) -> None:
        """Put the prune on record, in a chain that is never pruned.

        SQLite numbers an event one above the highest that is left, so this one also keeps numbers rising.
        """
        found, key = agent_queries.by_name(tx, KEYRING, lock=True), new_id()
        keyring = found[0] if found else Agent(key, KEYRING, key, self.horizon.now)
        if not found:
            tx.log(keyring, of_agents.KeyringMade(), self.horizon.now)
        tx.log(keyring, of_agents.Pruned(before=self.horizon.before), self.horizon.now)

    def _is_at_work(self, tx: Transaction, agent_id: str) -> bool:
        seen = prune_queries.presence_of(tx, agent_id).last_seen
        return max(seen, prune_queries.last_event_at(tx, agent_id)) >= self.horizon.before

    def _prune_reviews(self, member: Member) -> None:
        """Remove an author's reviews from the oldest on, so that no earlier one is ever left as the latest."""
        page = self._read(prune_queries.review_rows, member.id, None, REVIEWS_AT_ONCE)
        author = _agent_of(self._read(prune_queries.agent_row, member.id)) if page else None
        sieve = ReviewSieve(author, self._read(self._is_at_work, member.id), self.horizon) if author else None
        while page:
            chains = self._read(self._chains_of, page)
            old = [row for row in page if self._lets_go(sieve, row, chains[row["id"]])]
            if old and not self._remove_reviews(old, chains):
                sieve = None
            page = self._read(prune_queries.review_rows, member.id, page[-1], REVIEWS_AT_ONCE)

    def _chains_of(self, tx: Transaction, page: list[Row]) -> dict[str, list[StoredEvent]]:
        """Read the events of those reviews that ended before the horizon."""
        return {
            row["id"]: prune_queries.events_of(tx, REVIEW.stream(row["id"]), 0, row["seq"])
            if row["resolved_at"] is not None and row["resolved_at"] < self.horizon.before
            else []
            for row in page
        }

    def _lets_go(self, sieve: ReviewSieve | None, row: Row, chain: list[StoredEvent]) -> bool:
        """Say whether a review can go. If it stays, so do the agents that it refers to."""
        read, audit = thing_of(REVIEW, row["doc"]), Audit(REVIEW, row)
        for event in chain:
            audit.add(event)
        altered = read is None or not _ends_as_stated(row) or bool(chain and audit.finish())
        self.result.altered += altered
        changed_at = chain[-1].at if chain and not altered else self.horizon.now
        if read and sieve and not sieve.keeps(read[0], changed_at):
            return True
        self.needed |= retention.agents_in(read[0]) if read else {row["author_id"], row["reviewer_id"]}
        return False

    def _remove_reviews(self, old: list[Row], chains: dict[str, list[StoredEvent]]) -> bool:
        """Remove all of these reviews or, if one is in use, none."""

        def remove(tx: Transaction) -> bool:
            keys = prune_queries.take(tx, REVIEW, old)
            if len(keys) == len(old):
                prune_queries.delete_reviews(tx, keys)
            return len(keys) == len(old)

        if not self._carry_out(remove, [event for row in old for event in chains[row["id"]]]):
            self.needed.update(row[side] for row in old for side in ("author_id", "reviewer_id"))
            return False
        self.result.reviews += len(old)
        return True

    def _prune_agent(self, member: Member) -> bool:
        """Remove an agent's old events and, if it is an idle conversation, the agent. Say whether it is gone."""
        row = self._read(prune_queries.agent_row, member.id)
        if row is None:
            return True
        agent = _agent_of(row)
        if agent is None or not _ends_as_stated(row):
            self.result.altered += 1
            return False
        return self._trim(member, row, whole=self._read(self._is_idle_conversation, member, agent))

    def _is_idle_conversation(self, tx: Transaction, member: Member, agent: Agent) -> bool:
        if self.needed & {agent.id, agent.name} or names.head_of(agent.name) in self.in_question:
            return False
        if self._is_at_work(tx, agent.id) or not retention.has_clean_slate(agent, self.horizon.now):
            return False
        seen, proof = prune_queries.presence_of(tx, agent.id), prune_queries.last_proof(tx, agent.id)
        return retention.is_conversation(agent, seen, proof)

    def _remove_agent(self, member: Member, row: Row, tx: Transaction) -> bool:
        if not prune_queries.take(tx, AGENT, [row]):
            return False
        if self._is_at_work(tx, member.id) or prune_queries.is_referred_to(tx, member):
            return False
        prune_queries.delete_agent(tx, member.id)
        return True

    def _trim(self, member: Member, row: Row, *, whole: bool) -> bool:
        """Fold the old start of an agent's chain into a checkpoint, batch by batch.

        With `whole`, the agent itself goes with the last batch. Say whether it did.
        """
        audit = Audit(AGENT, row)
        first = self._read(prune_queries.first_seq, audit.stream)
        last = min(row["seq"], self._read(self._last_dispensable, member.id))
        before, done = self._read(self._old_before, member), first - 1
        while done < row["seq"]:
            batch = self._read(prune_queries.events_of, audit.stream, done, done + EVENTS_AT_ONCE)
            gone = _checked(audit, batch, before, last)
            at_end = bool(gone) and gone[-1].seq == row["seq"]
            if not batch or audit.problem or (at_end and audit.finish()):
                self._note_fault(member, first)
                return False
            if whole and at_end:
                removed = self._carry_out(partial(self._remove_agent, member, row), gone)
                self.result.conversations += removed
                return removed
            if gone and gone[-1].kind != of_agents.Checkpoint.name:
                if not self._carry_out(partial(self._fold, member, first, gone, audit.checkpoint()), gone):
                    return False
                first = first if self.result.dry_run else gone[-1].seq
            if len(gone) < len(batch):
                self.result.in_question += batch[len(gone)].at < self.horizon.before
                return False
            done = gone[-1].seq
        return False

    def _note_fault(self, member: Member, first: int) -> None:
        """Count a chain that does not verify, unless another prune has only just shortened or removed it."""
        starts_as_before = self._read(prune_queries.first_seq, AGENT.stream(member.id)) == first
        if starts_as_before and self._read(prune_queries.agent_row, member.id):
            self.result.altered += 1
        else:
            self.result.skipped += 1

    def _fold(
        self, member: Member, first: int, gone: list[StoredEvent], checkpoint: StoredEvent, tx: Transaction
    ) -> bool:
        still_old = checkpoint.seq <= self._last_dispensable(tx, member.id)
        return still_old and prune_queries.replace_start(tx, member.id, first, gone, checkpoint)

    def _last_dispensable(self, tx: Transaction, agent_id: str) -> int:
        """Return the number of the agent's last event that is not evidence of its pause or an open review."""
        row = prune_queries.agent_row(tx, agent_id)
        if row is None:
            return 0
        causes = [at for at in (row["paused_at"], *prune_queries.openings(tx, agent_id)) if at is not None]
        if not causes:
            return int(row["seq"])
        return event_queries.last_seq_at(tx, agent_id, min(causes)) - retention.EVIDENCE

    def _old_before(self, tx: Transaction, member: Member) -> float:
        """Return the time before which an agent's events are old. While it is in question, its excerpts stay."""
        quoted_from = None
        if self.has_excerpts and names.head_of(member.name) in self.in_question:
            quoted_from = prune_queries.first_excerpt_at(tx, member.id, Kept(self.horizon.now))
        return min(self.horizon.before, quoted_from or self.horizon.before)


def _shrinking(removal: Callable[[Transaction], bool], tx: Transaction) -> bool:
    """Run a removal, and give its room back in the same transaction."""
    went_through = removal(tx)
    space.give_back_at_once(tx.connection)
    return went_through


def _ends_as_stated(row: Row) -> bool:
    """Say whether a chain ends at its row's number. Events past that would be deleted without a check."""
    return bool(row["chain_end"] == row["seq"])


def _agent_of(row: Row | None) -> Agent | None:
    """Read an agent from its row; None if the row is missing or describes none."""
    read = thing_of(AGENT, row["doc"]) if row and isinstance(row["seq"], int) else None
    return read[0] if read else None


def _checked(audit: Audit, batch: list[StoredEvent], before: float, last: int) -> list[StoredEvent]:
    """Give the audit those events at the start of a batch that can go, and return them."""
    for place, event in enumerate(batch):
        is_late = isinstance(event.at, float) and (event.at >= before or event.seq > last)
        if is_late and event.kind != of_agents.Checkpoint.name:
            return batch[:place]
        audit.add(event)
    return batch
