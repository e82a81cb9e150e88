"""Any agents make any calls in any order, and a resume is still never false.

The machine keeps its own account of who said what, from the calls that succeeded, and holds every
resume and every lifted pause against that. So too every high-stakes call that the hook lets through:
it needs a resume for that agent, command and folder, which is neither used nor revoked.
No loss is approved by a chat, a conversation or a model that may not, and none beyond what its approver saw.
A review of work ends within its rounds, and resumes only on a version that its reviewer has read.
"""

import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import func, select

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.actions import Shell
from dialectic_mcp.rules.observation.model import Excerpt, Intent, Stakes
from dialectic_mcp.rules.review.moves import Antithesis, RaisedDefect, Synthesis
from dialectic_mcp.service.agents import observing
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import attesting, frozen_work, model_turns, review_views, weighing
from dialectic_mcp.service.views import agent_detail, reviews
from dialectic_mcp.store import review_queries
from dialectic_mcp.store.tables import events
from tests.gate.hooked import Hooked
from tests.projects import Project, answer, ask
from tests.world import World, fresh

NAMES = ("ann", "bob", "ann/aide")
TERMS = (
    ("S < 0.9 within 9 check-ins",),
    ("Entropy under 0.90 within nine check-ins",),
    ("repeats <= 1 for 8 check-ins",),
    ("tests pass within 40 check-ins", "Add a test for the lock"),
    ("Add a test for the lock",),
)
# Which of the terms above mean the same.
MEANING = {terms: max(number, 1) for number, terms in enumerate(TERMS)}
names, terms, picks = st.sampled_from(NAMES), st.sampled_from(TERMS), st.integers(0, 2)
talks = st.lists(
    st.tuples(st.booleans(), st.sampled_from([True, True, False]), terms), min_size=2, max_size=6
)


class Reviews(RuleBasedStateMachine):
    resumes = 0

    @initialize(stuck=names, opening=st.sampled_from(TERMS[:-1]), talk=talks)
    def start(self, stuck, opening, talk):
        """Every run begins in the middle of talks, where most can go wrong."""
        self.folder = tempfile.TemporaryDirectory()
        self.world = World(Path(self.folder.name) / "test.db", review={"rounds": 2})
        ann = self.world.agent("ann")
        self.agents = dict(zip(NAMES, (ann, self.world.agent("bob"), ann.delegate("aide")), strict=True))
        self.reviews, self.pauses = {}, {}
        self.said, self.decided, self.released = {}, set(), set()
        self.agents[stuck].get_stuck()
        self.look()
        self.thesis(stuck, opening)
        self.look()
        self.antithesis("ann" if stuck == "bob" else "bob", 0)
        self.syntheses(talk, 0)

    def teardown(self):
        if hasattr(self, "world"):
            self.world.service.close()
            self.folder.cleanup()

    def attempt(self, call, *args, **kwargs):
        before = self.record()
        try:
            return call(*args, **kwargs)
        except Refusal:
            assert self.record() == before
            return None

    def record(self):
        return self.world.service.read(lambda work: work.tx.query(select(func.count(events.c.id))).scalar())

    def pick(self, index):
        """Mostly an open review, but also ones that have ended."""
        newest_first = sorted(self.reviews.values(), key=lambda each: (not each.is_open, -each.opened_at))
        return newest_first[index % len(newest_first) if index == 2 else 0].id

    @rule(name=names)
    def get_stuck(self, name):
        self.agents[name].get_stuck()

    @rule(name=names, listed=terms)
    def thesis(self, name, listed):
        self.attempt(self.agents[name].thesis, list(listed))

    @rule(
        name=names,
        action=st.sampled_from([None, "rm -r data"]),
        mode=st.sampled_from(["external", "internal"]),
    )
    def request(self, name, action, mode):
        request = self.agents[name].request_dialectic_review
        self.attempt(
            request, action=action, mode=mode, reasoning=fresh("I have doubts"), root_cause="A stale lock"
        )

    @rule(name=names, index=picks)
    def antithesis(self, name, index):
        key = self.pick(index)
        if self.attempt(self.agents[name].object, session_id=key):
            self.said[key] = []

    @rule(talk=talks, index=picks)
    def syntheses(self, talk, index):
        """Everybody tries each move, the outsider and the side that has just spoken too."""
        key = self.pick(index)
        for backwards, agrees, listed in talk:
            for name in NAMES[:: -1 if backwards else 1]:
                player = self.agents[name]
                if self.attempt(player.agree if agrees else player.disagree, list(listed), session_id=key):
                    self.said.setdefault(key, []).append((name, agrees, MEANING[listed]))
                    break

    @rule(author=names, reviewer=names, listed=terms, talk=talks)
    def another_review(self, author, reviewer, listed, talk):
        self.get_stuck(author)
        self.thesis(author, listed)
        self.look()
        self.antithesis(reviewer, 0)
        self.syntheses(talk, 0)

    @rule(name=names, end=st.sampled_from(["block", "escalate", "withdraw"]), index=picks)
    def end(self, name, end, index):
        self.attempt(self.agents[name].end_review, end=end, session_id=self.pick(index))

    @rule(seconds=st.sampled_from([121, 3601]))
    def wait(self, seconds):
        self.world.later(seconds)

    @rule(outcome=st.sampled_from(["resume", "block"]), index=picks)
    def operator_decides(self, outcome, index):
        key = self.pick(index)
        if (
            self.attempt(self.world.operator, deciding.decide, key, outcome, "I looked")
            and outcome == "resume"
        ):
            self.decided.add(key)

    @rule(name=names)
    def operator_pauses(self, name):
        self.world.operator(deciding.pause, name, "Stop")

    @invariant()
    def look(self):
        def read(work):
            reviews = {each.id: each for each in review_queries.listed(work.tx, "all")}
            commands = {key: review_views.operator_command(work, each) for key, each in reviews.items()}
            return reviews, commands, {name: work.agent(name).pause for name in NAMES}

        reviews, commands, pauses = self.world.service.read(read)
        for key, review in reviews.items():
            earlier = self.reviews.get(key)
            if earlier and not earlier.is_open:
                assert (review.outcome, review.ended_by) == (earlier.outcome, earlier.ended_by)
            elif review.outcome == "resume":
                self.justify(review)
            # Nobody waits for nothing.
            assert not review.is_open or review.deadline or commands[key]
        for name, pause in self.pauses.items():
            if pause and not pauses[name]:
                assert pause.id in self.released
        self.reviews, self.pauses = reviews, pauses

    def justify(self, review):
        assert review.mode == "external"
        if review.pause:
            self.released.add(review.pause.id)
        if review.id in self.decided:
            return
        assert not review.operator_only
        *earlier, (name, agrees, meaning) = self.said[review.id]
        assert agrees
        if review.reviewer_kind == "evidence":
            assert name == review.author
            assert review.pause.automatic
            assert review.pause.nth_today <= 3
        else:
            other, other_agrees, other_meaning = earlier[-1]
            assert (other_agrees, other_meaning) == (True, meaning)
            assert {name, other} == {review.author, review.seat.name}
            assert name != other
            assert len(earlier) <= 2 * review.limits.rounds
            assert review.trigger == "peer" or "bob" in (name, other)
        assert not review.pause or any(each.readings for each in review.terms)
        Reviews.resumes += 1


AUTHORS = ("ann", "ann/aide")
# Each spelling, and the command that it is.
COMMANDS = {"dropdb shop": "shop", "dropdb  'shop';": "shop", "dropdb blog": "blog"}
FOLDERS = ("/srv/test", "/srv/live")
authors, spellings, folders = (st.sampled_from(each) for each in (AUTHORS, list(COMMANDS), FOLDERS))
# How many approvals each way has given or ended.
reached = Counter()


class Approvals(RuleBasedStateMachine):
    @initialize(name=authors, line=spellings, folder=folders)
    def start(self, name, line, folder):
        self.folder = tempfile.TemporaryDirectory()
        self.world = World(Path(self.folder.name) / "test.db")
        self.agents = {
            "ann": self.world.agent("ann", hook=True),
            "ann/aide": self.world.agent("ann", hook=True, subagent="aide"),
        }
        self.peer = self.world.agent("bob")
        # What each review is for; those whose approval is still good; and what only the operator may approve.
        self.about, self.granted, self.blocked = {}, [], set()
        self.paused = set()
        self.ask(name, line, folder, "operator")

    teardown = Reviews.teardown

    def attempt(self, call, *args, **kwargs):
        try:
            return call(*args, **kwargs)
        except Refusal:
            return None

    def revoke(self, why, which):
        revoked = [key for key in self.granted if which(key)]
        self.granted = [key for key in self.granted if key not in revoked]
        reached[why] += len(revoked)

    @rule(name=authors, line=spellings, folder=folders)
    def run(self, name, line, folder):
        self.passes(name, line, folder)

    def passes(self, name, line, folder):
        """The hook lets the call through if, and only if, the account has an approval for it."""
        caller = Caller("ann", "configured", cwd=folder, hook=True, subagent=name.partition("/")[2] or None)
        key, action = fresh("call"), Shell(line, folder=folder)
        call = Intent(key, fresh("attempt"), Excerpt(command=line), action, stakes=Stakes("Listed."))
        passed = not observing.observe(self.world.service, caller, call, self.world.now + 5).denial
        good = [each for each in self.granted if self.about[each] == (name, line, folder)]
        assert passed == (bool(good) and not self.paused & {name, "ann"})
        if passed:
            self.revoke("used", lambda each: each == good[0])
        return passed

    @rule(index=picks, folder=folders)
    def run_what_was_asked_for(self, index, folder):
        name, line, _ = self.about[self.pick(index)]
        self.run(name, line, folder)

    def pick(self, index):
        return list(self.about)[::-1][index % len(self.about)]

    @rule(name=authors, line=spellings, folder=folders, then=st.sampled_from(["operator", "peer", "nobody"]))
    def ask(self, name, line, folder, then):
        if self.paused & {name, "ann"} or self.passes(name, line, folder):
            return
        reply = self.attempt(
            self.agents[name].request_dialectic_review,
            action=line,
            reasoning=fresh("It is a copy"),
            root_cause="The disk is full",
            proposed_conditions=["Add a test for the lock"],
        )
        if reply is None:
            return
        # A review that was open already keeps its folder.
        self.about[reply["session_id"]] = self.about.pop(reply["session_id"], (name, line, folder))
        if then == "operator":
            self.operator_decides("resume", 0)
        elif then == "peer":
            self.peer_agrees(0)

    @rule(index=picks)
    def peer_agrees(self, index):
        name, line, _ = self.about[key := self.pick(index)]
        self.attempt(self.peer.object, session_id=key)
        for side in (self.agents[name], self.peer):
            if (self.attempt(side.agree, session_id=key) or {}).get("outcome") == "resume":
                assert (name, COMMANDS[line]) not in self.blocked
                self.granted.append(key)
                reached["by a peer"] += 1
                return

    @rule(outcome=st.sampled_from(["resume", "block"]), index=picks)
    def operator_decides(self, outcome, index):
        def matter(key):
            name, line, _ = self.about[key]
            return name, COMMANDS[line]

        key = self.pick(index)
        if not self.attempt(self.world.operator, deciding.decide, key, outcome, "I looked"):
            assert outcome == "resume" or key not in self.granted
        elif outcome == "resume":
            self.granted.append(key)
            self.blocked.discard(matter(key))
        else:
            self.blocked.add(matter(key))
            self.revoke("blocked", lambda each: matter(each) == matter(key))

    @rule(name=authors, lifted=st.booleans())
    def operator_pauses(self, name, lifted):
        self.world.operator(deciding.pause, name, "Stop")
        self.paused.add(name)
        self.revoke("paused", lambda each: self.about[each][0].startswith(name))
        if lifted:
            self.operator_resumes(name)

    @rule(name=authors)
    def operator_resumes(self, name):
        self.attempt(self.world.operator, deciding.resume, name, "Go on")
        self.paused.discard(name)

    @rule(index=picks)
    def breach(self, index):
        key = self.pick(index)
        if self.attempt(
            self.world.operator, attesting.attest_as_operator, f"{key}.1", "Not there", met=False
        ):
            self.revoke("breached", lambda each: each == key)
            self.operator_resumes(self.about[key][0])

    @invariant()
    def the_operator_sees_each_approval(self):
        listed = [self.world.service.read(agent_detail.by_name, name).approvals for name in AUTHORS]
        assert sorted(each.session_id for some in listed for each in some) == sorted(self.granted)


WIPE = "rm -r notes"
REVIEWERS = ("operator", "bob", "model", "chat", "chat's delegate", "window")
reviewers, notes = st.sampled_from(REVIEWERS), st.sampled_from(["a", "b", "c"])


class Losses(RuleBasedStateMachine):
    """A conversation wants to delete a real folder, whose files the user goes on changing."""

    @initialize(model=st.sampled_from([True, False, None]), first=reviewers, tries=st.booleans())
    def start(self, model, first, tries):
        self.folder = tempfile.TemporaryDirectory()
        root = Path(self.folder.name)
        self.project = Project(root / "shop")
        (config := root / "config.toml").touch()
        table = {} if model is None else {"command": ["reviewer"], "excerpts": True, "may_approve": model}
        self.world = World(root / "test.db", reviewer=table)
        self.may_approve = {"operator", "bob", *(["model"] if model else [])}
        self.coder, self.notes = Hooked(self.world, config, folder=root / "shop"), root / "shop/notes"
        chat = self.world.agent("claude-ai", proof="host", shared=True)
        self.agents = {"chat": chat, "chat's delegate": chat.delegate("aide")}
        self.agents["window"] = self.coder.other(session="s2").tools
        # The tree as each reviewer last saw it in the open review, and as each unused approval's approver did.
        self.key, self.seen, self.granted = None, {}, []
        self.save("a")
        for name in dict.fromkeys(["model" if model else first, first]):
            self.round(tries, name, reads=True, saved_before=None, saved_after=None)

    teardown = Reviews.teardown
    attempt = Approvals.attempt

    @property
    def tree(self):
        return {(each.name, each.read_text()) for each in self.notes.iterdir()}

    @rule(name=notes)
    def save(self, name):
        if name:
            self.project.write({f"notes/{name}": fresh("The user's work")})

    @rule(name=notes)
    def remove(self, name):
        if len(self.tree) > 1:
            (self.notes / name).unlink(missing_ok=True)

    @rule()
    def run(self):
        """The hook lets it through if, and only if, one who may approve has assented to all that would go."""
        covering = [each for each in self.granted if self.tree <= each]
        assert (self.coder.tries(WIPE) == "pass") == bool(covering)
        if covering:
            self.granted.remove(covering[0])
        reached["loss covered" if covering else "loss outgrown"] += bool(covering or self.granted)

    @rule(
        tries=st.booleans(),
        name=reviewers,
        reads=st.booleans(),
        saved_before=st.none() | notes,
        saved_after=st.none() | notes,
    )
    def round(self, tries, name, reads, saved_before, saved_after):
        """The agent asks, and a reviewer assents, with or without a look. The user saves before and after that look."""
        if tries:
            self.run()
        self.ask()
        self.save(saved_before)
        if reads or name != "operator":
            self.read(name)
        self.save(saved_after)
        if name == "operator":
            self.world.operator(deciding.decide, self.key, "resume", "I looked")
        elif not self.assents(name):
            return
        if self.coder.review(self.key).outcome == "resume":
            assert name in self.may_approve
            self.granted.append(self.seen.get(name, self.seen["anybody"]))
            reached[f"approved by {name}"] += 1
        else:
            assert name not in self.may_approve
            reached[f"assent of {name}"] += 1
        self.run()

    def ask(self):
        """Open a new review. To withdraw one that a reviewer has answered is a block, which revokes approvals."""
        if self.key:
            self.attempt(self.coder.tools.end_review, end="withdraw", session_id=self.key)
            if self.coder.review(self.key).was_refused:
                self.granted = []
        self.key, self.seen = self.coder.asks(WIPE)["session_id"], {"anybody": self.tree}

    def read(self, name):
        if name == "operator":
            lost = reviews.as_of_now(self.world.service, self.key).session.evidence.lost
        elif name == "model":
            self.world.later(121)
            weighing.look_again(self.world.service, self.key)
            self.turn = self.world.service.write(model_turns.claim, self.key, 60)
            lost = self.turn and self.turn.session.evidence.lost
        else:
            player = self.agents[name] = self.agents.get(name) or self.world.agent(name)
            player.get_session(session_id=self.key)
            taken = self.attempt(player.object, session_id=self.key)
            lost = taken and taken["lost"]
        if lost:
            assert sorted(lost) == sorted(f"notes/{each} (untracked)" for each, _ in self.tree)
            self.seen[name] = self.tree

    def assents(self, name):
        if name not in self.seen:
            return False
        why = fresh("I opened the notes folder, and it holds only scratch files")
        if name == "model":
            moves = [Antithesis(fresh("The notes may be needed later"), ()), Synthesis(why, True)]
            self.world.service.write(model_turns.play, self.turn, moves, "model", None)
        else:
            self.agents[name].submit_synthesis(session_id=self.key, agrees=True, reasoning=why)
        self.coder.tools.agree(session_id=self.key)
        return not self.coder.review(self.key).operator_only


SIDES = ("bob", "ann/aide", "ann/other", "model")
sides = st.sampled_from(SIDES)
severities = st.lists(st.sampled_from(["minor", "major", "critical"]), max_size=2)
wishes = st.sampled_from([(), (), (), ("Add a test for the lock",)])
ROUNDS = 2


class WorkReviews(RuleBasedStateMachine):
    """Reviews of changes and documents, while the work goes on changing under them."""

    @initialize(
        kind=st.sampled_from(["changes", "document"]),
        by_model=st.booleans(),
        first=sides,
        later=st.integers(0, ROUNDS),
        then=st.sampled_from(["agreement", "unread agreement", "silence", "anything"]),
    )
    def start(self, kind, by_model, first, later, then):
        """Every run begins with a defect open, in any of the rounds, and often with one way to end from there."""
        self.folder = tempfile.TemporaryDirectory()
        model = {"command": ["reviewer"], "code": True} if by_model else {}
        self.world = World(Path(self.folder.name) / "test.db", review={"rounds": ROUNDS}, reviewer=model)
        self.project = Project(Path(self.folder.name) / "shop") if kind == "changes" else None
        self.ann = self.world.agent("ann", cwd=str(Path(self.folder.name) / "shop"))
        self.agents = {
            "bob": self.world.agent("bob"),
            **{f"ann/{each}": self.ann.delegate(each) for each in ("aide", "other")},
        }
        # For each review: the text that was last put to it, the author's answers, and who has read which text.
        self.put, self.answers, self.read = {}, Counter(), {}
        self.accepted_terms, self.approved, self.decided = {}, {}, set()
        self.edit()
        self.ask()
        self.review("model" if by_model else first, reads=True, agrees=False, raised=["major"], wish=())
        for _ in range(later):
            self.answer_and_review(True, "fixed", first, reads=True, agrees=False, raised=[], wish=())
        if then == "silence":
            self.wait(3601)
        elif then != "anything":
            self.answer_and_review(
                True, "fixed", first, reads=then == "agreement", agrees=True, raised=[], wish=()
            )

    teardown = Reviews.teardown
    attempt = Approvals.attempt

    @rule()
    def edit(self):
        self.text = fresh("The lock is taken")
        if self.project:
            self.project.write({"work.txt": self.text})

    @rule()
    def ask(self):
        subject = {"changes": "HEAD"} if self.project else {"document": self.text}
        self.key = ask(self.ann, **subject)["session_id"]
        # An earlier review stands only for the very same work.
        assert self.put.setdefault(self.key, self.text) == self.text
        self.accepted_terms.setdefault(self.key, ())

    @rule(
        edits=st.booleans(),
        how=st.sampled_from(["fixed", "disputed"]),
        then=sides,
        reads=st.booleans(),
        agrees=st.booleans(),
        raised=severities,
        wish=wishes,
    )
    def answer_and_review(self, edits, how, then, reads, agrees, raised, wish):
        if edits:
            self.edit()
        seen = self.ann.get_session(session_id=self.key)
        more = {} if self.project else {"document": self.text}
        reply = self.attempt(answer, self.ann, self.key, how, terms_id=seen["terms_id"], **more)
        if reply and "repeats" not in reply.get("advice", ""):
            assert [each["open"] for each in reply["concerns"]] == [each["open"] for each in seen["concerns"]]
            self.accepted_terms[self.key] = tuple(each["text"] for each in seen["conditions"])
            if reply["whose_move"] == "reviewer":
                self.put[self.key] = self.text
                self.answers[self.key] += 1
        self.review("model" if seen.get("reviewer_kind") == "model" else then, reads, agrees, raised, wish)

    @rule(name=sides, reads=st.booleans(), agrees=st.booleans(), raised=severities, wish=wishes)
    def review(self, name, reads, agrees, raised, wish):
        """The side tries each move that a reviewer has."""
        key, text = self.key, self.put[self.key]
        defects = [
            {"path": "work.txt", "quote": text, "text": fresh("Wrong"), "severity": each} for each in raised
        ]
        terms_id = None if wish else self.ann.get_session(session_id=key)["terms_id"]
        if name == "model":
            self.model_reviews(agrees, tuple(RaisedDefect(**each) for each in defects), wish, terms_id)
            return
        player = self.agents[name]
        if reads or not self.answers[key]:
            seen = player.get_session(session_id=key)
            if "diff" in seen or "document" in seen:
                self.read[key, name] = text
        said = {"session_id": key, "reasoning": fresh("I traced the lock"), "defects": defects}
        verdict = {"agrees": agrees, "proposed_conditions": list(wish), "terms_id": terms_id}
        if self.attempt(player.submit_synthesis, **said, **verdict) or self.attempt(
            player.submit_antithesis, **said
        ):
            self.approved[key] = self.read.get((key, name))

    def model_reviews(self, agrees, defects, wish, terms_id):
        turn = self.world.service.write(model_turns.claim, self.key, 60)
        if turn is None:
            return
        moves = [
            Synthesis(fresh("I traced the lock"), agrees, wish, terms_id, defects=defects * (not turn.first))
        ]
        if turn.first:
            moves.insert(0, Antithesis(fresh("I read the callers"), defects=defects))
        try:
            self.world.service.write(model_turns.play, turn, moves, "model", None)
            self.approved[self.key] = self.put[self.key]
        except model_turns.MovesRefused:
            self.world.service.write(model_turns.fail, turn, "model", "It was refused.")

    @rule(seconds=st.sampled_from([121, 3601]))
    def wait(self, seconds):
        self.world.later(seconds)

    @rule(outcome=st.sampled_from(["resume", "block"]))
    def operator_decides(self, outcome):
        if self.attempt(self.world.operator, deciding.decide, self.key, outcome, "I looked"):
            self.decided.add(self.key)

    @invariant()
    def each_ends_in_its_rounds_and_resumes_only_on_what_was_seen(self):
        def read(work):
            return [(each, frozen_work.texts(work, each)) for each in review_queries.listed(work.tx, "all")]

        for review, work in self.world.service.read(read):
            (frozen,) = work.texts.values()
            assert frozen.new == self.put[review.id]
            assert self.answers[review.id] <= ROUNDS
            reached[review.ended_by] += 1
            if review.outcome == "resume" and review.id not in self.decided:
                assert self.approved[review.id] == frozen.new
                assert {each.fate for each in review.concerns} <= {"fixed", "withdrawn", "noted"}
                assert tuple(each.text for each in review.terms) == self.accepted_terms[review.id]
                assert not review.past.by_operator


def run(machine, examples, steps=15):
    quick = settings(
        max_examples=examples,
        stateful_step_count=steps,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=quick)


def test_no_sequence_of_calls_lets_an_unapproved_command_through():
    # What Hypothesis draws shifts with its version and the source's constants, so each end is reached for certain.
    asked = ("ann", "dropdb shop", FOLDERS[0])
    machine = Approvals()
    machine.start(*asked)
    machine.run(*asked)
    machine.ask(*asked, then="peer")
    machine.breach(0)
    machine.ask(*asked, then="operator")
    machine.operator_pauses("ann", lifted=True)
    machine.ask(*asked, then="operator")
    machine.operator_decides("block", 0)
    machine.run(*asked)
    machine.teardown()
    assert [
        each for each in ("used", "by a peer", "blocked", "paused", "breached") if not reached[each]
    ] == []
    run(Approvals, 30)


def test_no_sequence_of_calls_approves_a_loss_unseen_or_by_a_bystander():
    # Likewise, each reviewer gets one run for certain.
    for name in ("operator", "bob", "model", "chat", "chat's delegate", "window"):
        machine = Losses()
        machine.start(model=False if name == "model" else None, first=name, tries=True)
        machine.teardown()
    run(Losses, 15, steps=4)
    approvals = [f"approved by {name}" for name in ("operator", "bob", "model")]
    assents = [f"assent of {name}" for name in ("model", "chat", "chat's delegate", "window")]
    assert [
        each for each in ("loss covered", "loss outgrown", *approvals, *assents) if not reached[each]
    ] == []


def test_no_sequence_of_calls_resumes_falsely():
    run(Reviews, 50)
    assert Reviews.resumes >= 5, "the runs reached too few agreements to prove anything"


def test_no_sequence_of_calls_approves_work_unseen_or_outlasts_the_rounds():
    for later, then in ((0, "agreement"), (ROUNDS, "anything"), (0, "silence"), (0, "anything")):
        machine = WorkReviews()
        machine.start("document", by_model=False, first="bob", later=later, then=then)
        machine.each_ends_in_its_rounds_and_resumes_only_on_what_was_seen()
        machine.operator_decides("resume")
        machine.each_ends_in_its_rounds_and_resumes_only_on_what_was_seen()
        machine.teardown()
    assert {"agreement", "rounds", "timeout", "operator"} <= set(reached)
    run(WorkReviews, 40)
