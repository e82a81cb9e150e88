"""What a prune removes and keeps, and that everything goes on as before."""

import shutil
from dataclasses import replace

import pytest
from sqlalchemy import text

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.pauses import DAY
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import callers, tokens
from dialectic_mcp.service.operator import deciding, retiring
from dialectic_mcp.service.record import exporting, pruning, retention
from dialectic_mcp.service.record.retention import Horizon
from dialectic_mcp.service.views import agent_detail, agents, events, inbox, reports, reviews, screens, stats
from dialectic_mcp.store import prune_queries, schema, space
from dialectic_mcp.web import report
from tests.console.databases import db, on_both  # noqa: F401
from tests.observed import Conversation, kind
from tests.record.story import exported, load, parsed, sql, tell, tell_of_hooks, verified
from tests.record.test_fixtures import every_fixture
from tests.record.test_upgrade import older, revision  # noqa: F401
from tests.world import World, on_probation

DROP = "drop table orders"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(pruning, "EVENTS_AT_ONCE", 7)
    monkeypatch.setattr(pruning, "REVIEWS_AT_ONCE", 2)


def counts(result):
    return replace(result, dry_run=False, bytes_before=0, bytes_after=0)


def prune(world, age=90 * DAY):
    """Prune after a dry run, which must change nothing and count the same."""
    location, horizon, before = locate(world.db), Horizon(world.tick(), world.now - age), world.dump()
    planned = pruning.prune(location, horizon, dry_run=True)
    assert world.dump() == before
    result = pruning.prune(location, horizon)
    assert counts(planned) == counts(result)
    return result


def ids(world, name):
    return {line["id"] for line in parsed(world.db) if line["type"] == name}


def names(world, retired=False):
    return {each.agent for each in world.service.read(agents.listed, agents.Wanted(retired=retired))}


def work(agent, steps):
    for _ in range(steps):
        agent.succeed()


def decided(world, agent, outcome, action=DROP):
    """The id of a review of an action, which the operator has ended."""
    session_id = agent.request_dialectic_review(action=action)["session_id"]
    world.operator(deciding.decide, session_id, outcome, "The owner of the data says so")
    return session_id


def refused_by_peer(author, reviewer):
    session_id = author.request_dialectic_review(action=DROP)["session_id"]
    author.thesis([], session_id=session_id)
    reviewer.object(session_id=session_id)
    reviewer.end_review(session_id=session_id, end="block", reasoning="Nothing shows a copy of the table")
    return session_id


def read_everything(world):
    read = world.service.read
    for name in names(world):
        assert read(screens.of_agent, name, None, "", None).timeline.events
    for session_id in ids(world, "review"):
        assert session_id in report.review_page(read(reports.of_review, session_id), str)
    assert report.fleet_page(read(reports.of_fleet), str)
    read(screens.of_inbox, 20), read(stats.stats), read(events.after, read(events.start, 500))


@pytest.fixture
def trimmed(world):
    """A world whose one agent has lost 20 old check-ins, and has 3 new ones."""
    agent = world.agent("worker")
    work(agent, 20)
    world.later(100 * DAY)
    work(agent, 3)
    world.hashes = [line["hash"] for line in parsed(world.db) if line["type"] == "event"]
    assert prune(world).check_ins == 20
    return world


@on_both
def test_old_check_ins_become_a_checkpoint_and_later_ones_keep_their_hashes(trimmed):
    checkpoint, *later = (line for line in parsed(trimmed.db)[:6] if line["type"] == "event")
    assert (checkpoint["kind"], checkpoint["seq"]) == ("checkpoint", 21)
    assert [checkpoint["body"]["data"]["head"], *(each["hash"] for each in later)] == trimmed.hashes[20:]
    assert verified(trimmed.db).problems == []
    assert trimmed.service.read(agent_detail.by_name, "worker").check_ins == 23


@on_both
def test_a_second_prune_finds_nothing_and_a_later_one_moves_the_checkpoint(trimmed):
    before = trimmed.dump()
    assert prune(trimmed).is_empty
    assert trimmed.dump() == before
    trimmed.later(100 * DAY)
    result = prune(trimmed)
    assert (result.check_ins, result.events) == (3, 3)
    assert verified(trimmed.db).problems == []
    assert trimmed.agent("worker").succeed()["verdict"] == "proceed"
    assert verified(trimmed.db).problems == []


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        (["UPDATE events SET body = replace(body, 'A step', 'No step') WHERE seq = 23"], "altered"),
        (["UPDATE events SET body = replace(body, 'worker', 'other') WHERE seq = 21"], "altered"),
        (["UPDATE events SET at = at - 1 WHERE seq = 21"], "altered"),
        (["DELETE FROM events WHERE seq = 21"], "removed"),
        (["DELETE FROM events WHERE seq = 22"], "removed"),
        (["DELETE FROM events WHERE seq > 21"], "removed"),
        (["DELETE FROM events WHERE seq = 22", "UPDATE events SET seq = 22 WHERE seq = 21"], "altered"),
        (
            ["DELETE FROM events WHERE seq = 21", "UPDATE events SET kind = 'checkpoint' WHERE seq = 22"],
            "altered",
        ),
    ],
)
def test_an_edit_after_a_prune_is_found(trimmed, statements, problem):
    sql(trimmed, *statements)
    assert [each.problem for each in verified(trimmed.db).problems] == [problem]


def test_a_prune_does_not_cover_up_an_edit(world):
    agent = world.agent("worker")
    work(agent, 20)
    session_id = decided(world, agent, "resume")
    sql(world, "UPDATE events SET at = at + 0.0001 WHERE seq = 10 OR (stream LIKE 'review:%' AND seq = 1)")
    problems = verified(world.db).problems
    world.later(100 * DAY)
    assert prune(world).altered == 2
    assert verified(world.db).problems == problems
    assert ids(world, "review") == {session_id}


@on_both
def test_a_prune_does_not_cover_up_an_event_past_the_end_of_a_chain(world):
    Conversation(world).ran("make")
    decided(world, world.agent("worker"), "resume")
    sql(
        world,
        "INSERT INTO events (stream, seq, at, kind, body, hash) "
        "SELECT stream, 99, at, kind, body, hash FROM events WHERE seq = 1",
    )
    problems = verified(world.db).problems
    world.later(100 * DAY)
    assert prune(world).altered == len(problems) == 3
    assert verified(world.db).problems == problems


@pytest.mark.parametrize("edit", ["events SET at", "agents SET paused_at", "reviews SET resolved_at"])
def test_a_text_in_the_place_of_a_time_stops_it_with_a_refusal(world, edit):
    decided(world, world.agent("worker"), "resume")
    sql(world, f"UPDATE {edit} = 'yesterday'")
    with pytest.raises(Refusal, match="was altered, so the prune stopped"):
        prune(world, 0)


@on_both
def test_a_pruned_record_reads_moves_and_goes_on(world, tmp_path):
    told = tell(world)
    tell_of_hooks(world)
    before = {name: ids(world, name) for name in ("review", "finding", "token")}, names(world)
    needs = world.service.read(inbox.items, 50)
    evidence = told.reviewer.get_session(session_id=told.open)
    assert prune(world, 0).events
    assert ({name: ids(world, name) for name in before[0]}, names(world)) == before
    assert world.service.read(inbox.items, 50) == needs
    assert told.reviewer.get_session(session_id=told.open)["transcript"] == evidence["transcript"]
    read_everything(world)

    lines = exported(world.db)
    load(tmp_path / "moved.db", lines)
    exporting.backup(locate(world.db), tmp_path / "copy.db")
    assert exported(tmp_path / "moved.db") == exported(tmp_path / "copy.db") == lines

    told.author.agree(session_id=told.open)
    assert told.reviewer.agree(session_id=told.open)["outcome"] == "resume"
    assert told.delegate.succeed()["verdict"] == "proceed"
    assert verified(world.db).problems == []


@on_both
def test_a_root_that_was_trimmed_after_its_delegate_began_imports_first(db, tmp_path):  # noqa: F811
    source = World(tmp_path / "source.db")
    with source.service:
        root = source.agent("root")
        root.delegate("helper")
        work(root, 3)
        assert prune(source, 0).check_ins == 3
    load(db, exported(source.db))
    assert exported(db) == exported(source.db)
    assert verified(db).problems == []


@on_both
def test_a_settled_review_goes_with_its_precedent_but_pending_terms_stay(world):
    author, reviewer, settled = on_probation(world, ["S < 0.8 within 5 check-ins"])
    assert prune(world, 0).reviews == 0
    work(author, 5)
    assert reviewer.search_findings(query="stale session lock")["precedents"]
    assert prune(world).reviews == 0
    record = author.get_metrics()["record"]
    world.later(100 * DAY)
    assert prune(world).reviews == 1
    assert settled not in ids(world, "review")
    assert not reviewer.search_findings(query="stale session lock").get("precedents")
    assert author.get_metrics()["record"] == record
    read_everything(world)


@on_both
def test_an_idle_conversation_goes_whole_and_can_come_back(world):
    chat, helper = Conversation(world), Conversation(world, agent_id="a1", agent_type="Explore")
    world.agent("named")
    chat.asked()
    for each in (chat, helper):
        each.ran("make lint")
    chat.call("PreToolUse", "mcp__dialectic__identity", {})
    decided(world, chat.tools, "resume")
    world.later(2 * DAY)
    Conversation(world, "c2").ran("make")
    result = prune(world, DAY)
    assert (result.conversations, result.reviews, result.check_ins) == (2, 1, 2)
    assert names(world) == {"named", "claude-code-c2"}
    rows = world.dump()
    assert [len(rows[table]) for table in ("excerpts", "calls", "presence")] == [1, 0, 2]
    assert helper.ran("make lint") is None
    assert "test_tax.py" in chat.get_stuck()
    assert verified(world.db).problems == []


@on_both
def test_a_retired_agent_stays_retired_through_a_prune_and_can_come_back(world, tmp_path):
    agent, chat = world.agent("worker"), Conversation(world)
    agent.succeed(), chat.ran("make")
    world.later(100 * DAY)
    for name in (agent.name, chat.name):
        world.operator(retiring.retire, name)
    assert (prune(world).check_ins, names(world, retired=True)) == (2, {agent.name, chat.name})

    world.later(100 * DAY)
    assert (prune(world).conversations, names(world, retired=True)) == (1, {agent.name})
    load(tmp_path / "moved.db", exported(world.db))
    assert verified(world.db).problems == []

    agent.succeed(), chat.ran("make")
    assert prune(world, 0).check_ins == 2
    assert (names(world), names(world, retired=True)) == ({agent.name}, set())
    assert verified(world.db).problems == []


def test_a_conversation_under_a_token_goes_and_its_root_stays(world):
    world.operator(tokens.add, "fleet")

    def seen(conversation, subagent=None):
        caller = Caller("fleet", "bearer", hook=True, conversation=conversation, subagent=subagent)
        world.operator(callers.resolve, caller)

    seen("idle", "a1"), seen("busy", "a1")
    world.later(100 * DAY)
    seen("busy", "a2")
    assert prune(world).conversations == 3
    assert names(world) == {"fleet", "fleet/chat/busy", "fleet/chat/busy/a2"}


def test_a_conversation_of_the_first_format_is_known_by_its_check_ins(world):
    Conversation(world).ran("make")
    world.agent("named").succeed()
    sql(world, "UPDATE presence SET known_by = NULL, watched_at = last_seen")
    assert prune(world, 0).conversations == 1
    assert names(world) == {"named"}


def test_a_conversation_stays_while_something_depends_on_it(world):
    finder, reviewer, parent, offender = (Conversation(world, name) for name in ("f", "r", "p", "o"))
    for each in (finder, reviewer, parent):
        each.ran("make")
    finder.tools.record_finding(summary="The pool holds five connections")
    author = world.agent("author")
    author.get_stuck()
    reviewer.tools.object(session_id=author.thesis()["session_id"])
    offender.get_stuck()
    world.operator(deciding.resume, offender.name, "Go on")
    world.later(60)
    Conversation(world, "p", agent_id="a1", agent_type="Explore").ran("make")
    before = names(world)
    assert prune(world, 30).conversations == 0
    assert names(world) == before


@on_both
def test_a_paused_agent_keeps_its_evidence(world, monkeypatch):
    monkeypatch.setattr(retention, "EVIDENCE", 6)
    chat = Conversation(world)
    chat.asked()
    for number in range(8):
        chat.ran(f"cat notes-{number}.txt")
    chat.get_stuck()
    world.later(2 * DAY)
    before = world.service.read(agent_detail.by_name, chat.name)
    assert prune(world, DAY).in_question == 1
    assert world.service.read(agent_detail.by_name, chat.name) == before

    world.later(100 * DAY)
    before = world.service.read(agent_detail.by_name, chat.name)
    assert prune(world).check_ins == 6
    after = world.service.read(agent_detail.by_name, chat.name)
    assert (after.history, after.reason, after.pauses) == (before.history[6:], before.reason, before.pauses)
    assert kind(chat.tries("make deploy")) == "deny"
    read_everything(world)


def test_the_operators_block_stays_and_so_does_what_overturned_it(world):
    agent = world.agent("worker")
    standing = decided(world, agent, "block", "drop table users")
    overturned, overturning = decided(world, agent, "block"), decided(world, agent, "resume", f"{DROP} ;")
    decided(world, agent, "resume")
    world.later(100 * DAY)
    assert prune(world).reviews == 1
    assert ids(world, "review") == {standing, overturned, overturning}
    assert "The owner of the data says so" in str(agent.get_session(session_id=standing))
    again = [agent.request_dialectic_review(action=each)["session_id"] for each in ("drop table users", DROP)]
    assert [world.service.read(lambda job, key: job.review(key).operator_only, each) for each in again] == [
        True,
        False,
    ]
    read_everything(world)


def test_a_peers_refusal_stays_while_its_author_is_at_work(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    session_id = refused_by_peer(author, reviewer)
    world.later(100 * DAY)
    author.succeed()
    prune(world)
    assert ids(world, "review") == {session_id}
    world.later(100 * DAY)
    assert prune(world).reviews == 1


def test_an_approval_keeps_its_review_until_it_runs_out(world):
    agent = world.agent("worker")
    decided(world, agent, "resume")
    assert prune(world, 0).reviews == 0
    world.later(100 * DAY)
    assert prune(world).reviews == 1
    assert decided(world, agent, "block") in ids(world, "review")


def test_a_retry_inside_the_window_is_recorded_once(world):
    agent = world.agent("worker")
    work(agent, 3)
    world.later(100 * DAY)
    agent.succeed(summary="Built it", request_id="build")
    prune(world)
    before = exported(world.db)
    agent.succeed(summary="Built it", request_id="build")
    assert exported(world.db) == before


def test_a_watcher_misses_nothing_after_the_newest_events_are_pruned(world):
    Conversation(world).ran("make")
    position = world.service.read(events.start, 0)
    assert prune(world, 0).conversations == 1
    world.agent("newcomer")
    told, _ = world.service.read(events.after, position)
    assert [(each.event, each.agent) for each in told] == [("registered", "newcomer")]


def test_a_conversation_that_wakes_during_the_prune_stays(world, monkeypatch):
    chat = Conversation(world)
    chat.ran("make")
    world.later(100 * DAY)
    checked = pruning._checked

    def waking(*arguments):
        chat.tries("ls")
        return checked(*arguments)

    monkeypatch.setattr(pruning, "_checked", waking)
    result = pruning.prune(locate(world.db), Horizon(world.now, world.now - DAY))
    assert (result.conversations, result.skipped) == (0, 1)
    assert names(world) == {chat.name}


def test_a_conversation_that_another_prune_has_just_removed_is_not_called_altered(world, monkeypatch):
    Conversation(world).ran("make")
    world.later(100 * DAY)
    trim = pruning._Prune._trim

    def overtaken(*arguments, **options):
        monkeypatch.setattr(pruning._Prune, "_trim", trim)
        assert prune(world).conversations == 1
        return trim(*arguments, **options)

    monkeypatch.setattr(pruning._Prune, "_trim", overtaken)
    result = pruning.prune(locate(world.db), Horizon(world.now, world.now - DAY))
    assert (result.conversations, result.altered) == (0, 0)


def test_a_report_leaves_out_a_review_that_is_pruned_under_it(postgres_url, monkeypatch):
    world, story = World(postgres_url), reviews.by_id

    def too_late(*arguments):
        prune(world)
        return story(*arguments)

    with world.service:
        decided(world, world.agent("worker"), "resume")
        world.later(100 * DAY)
        monkeypatch.setattr(reviews, "by_id", too_late)
        assert world.service.read(reports.of_fleet).reviews == []


def test_a_locked_row_is_passed_over(postgres_url):
    world = World(postgres_url)
    with world.service, world.service.database.engine.connect() as other:
        for name in ("c1", "c2"):
            Conversation(world, name).ran("make")
        other.exec_driver_sql("BEGIN")
        other.execute(text("SELECT 1 FROM agents WHERE name = 'claude-code-c1' FOR NO KEY UPDATE"))
        result = pruning.prune(locate(world.db), Horizon(world.now, world.now + 1))
        assert (result.conversations, result.skipped) == (1, 1)
        assert names(world) == {"claude-code-c1"}


@on_both
def test_a_prune_that_dies_in_any_batch_leaves_a_sound_record(world, monkeypatch):
    chat, agent = Conversation(world), world.agent("worker")
    for number in range(9):
        chat.ran(f"cat notes-{number}.txt")
    for number in range(3):
        decided(world, agent, "resume", f"drop table t{number}")
    world.later(100 * DAY)
    batches = []

    def dying(removal):
        def at_the_second_batch(*arguments):
            batches.append(removal(*arguments))
            if len(batches) % 2 == 0:
                raise KeyboardInterrupt
            return batches[-1]

        return at_the_second_batch

    for name in ("replace_start", "delete_reviews", "delete_agent"):
        monkeypatch.setattr(prune_queries, name, dying(getattr(prune_queries, name)))
    for _ in range(4):
        with pytest.raises(KeyboardInterrupt):
            pruning.prune(locate(world.db), Horizon(world.now, world.now - DAY))
        assert verified(world.db).problems == []
    pruning.prune(locate(world.db), Horizon(world.now, world.now - DAY))
    assert (names(world), ids(world, "review")) == ({"worker"}, set())


@every_fixture
def test_a_released_database_prunes_and_still_reads(fixture, tmp_path):
    copy = shutil.copy(fixture, tmp_path)
    now = max(line["at"] for line in parsed(copy) if line["type"] == "event") + 1
    assert pruning.prune(locate(copy), Horizon(now, now)).events
    assert verified(copy).problems == []
    world = World(copy)
    world.now = now
    with world.service:
        read_everything(world)


@on_both
def test_a_dry_run_leaves_the_first_format_to_its_release(db, older):  # noqa: F811
    horizon = Horizon(2e9, 2e9)
    planned = pruning.prune(locate(db), horizon, dry_run=True)
    assert revision(older) == "0001"
    assert counts(pruning.prune(locate(db), horizon)) == counts(planned)
    assert revision(older) == schema.REVISIONS[-1]


@pytest.mark.parametrize(
    ("earlier_release", "quick", "at_work", "shrinks"),
    [(False, 0, True, True), (True, 10**8, True, True), (True, 0, False, True), (True, 0, True, False)],
)
def test_the_file_shrinks_unless_that_would_hold_agents_up(
    tmp_path, monkeypatch, earlier_release, quick, at_work, shrinks
):
    path = tmp_path / "large.db"
    with monkeypatch.context() as patch:
        if earlier_release:
            patch.setattr(space, "allow_shrinking", lambda _: None)
        world = World(path)
    monkeypatch.setattr(space, "QUICK_REWRITE", quick)
    monkeypatch.setattr(pruning.time, "time", lambda: world.now + (0 if at_work else DAY))
    with world.service:
        agent = world.agent("worker")
        for number in range(60):
            agent.succeed(summary=f"{number} " + "secret plans " * 150)
        result = pruning.prune(locate(world.db), Horizon(world.now, world.now + 1))
        assert result.shrinking_put_off != shrinks
        assert (result.bytes_after < result.bytes_before - 150_000) == shrinks
        kept, log = path.read_bytes(), path.with_suffix(".db-wal").read_bytes()
        # The commit that cuts the log leaves one page in it.
        assert len(kept) == result.bytes_after and len(log) < 8192
        assert b"secret plans" not in kept + log
    assert verified(path).problems == []
