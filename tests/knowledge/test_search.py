"""Searching findings and precedents."""

import json
import random

import pytest

from dialectic_mcp.rules.events.of_findings import Recorded
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.work import new_id
from dialectic_mcp.store.kinds import FINDING, REVIEW
from dialectic_mcp.store.tables import FULL_TEXT_TABLES

FOUND_BY = {
    "Connections are pooled by pgbouncer": [
        "connection pooling",
        "pgbouncer*",
        '"pgbouncer',
        "words:pgbouncer",
    ],
    "Set max_pool_size in db.toml": ["max_pool_size", "maxPoolSize", "MAX-POOL-SIZE", "db.toml"],
    "Le café ferme à 18 h": ["cafe", "CAFÉ", "cafe\u0301"],
    "Сервер базы данных перегружен": ["сервер", "БАЗЫ данных"],
    "数据库连接池的大小是三十": ["连接池", "数据库大小", "池"],
    "データベースの接続が切れる": ["接続", "データベース"],
    "NOT NULL AND NEAR are keywords": ["AND", "NEAR(keywords null)", "-keywords", "^keywords OR"],
    "Builds of C++ need gcc": ["C++", "c++17 builds"],
    "Builds of C# need dotnet": ["c#"],
    "HTTPServer crashes": ["http server", "httpserver"],
    "The queue\0is down": ["down", "queue\0", "queue & !x | (y:*)", "queue'; --"],
}


def summaries(agent, query, **more):
    return [each["summary"] for each in agent.search_findings(query=query, **more)["findings"]]


def test_a_query_is_always_text(world):
    ann = world.agent("ann")
    for summary in FOUND_BY:
        ann.record_finding(summary=summary)
    for summary, queries in FOUND_BY.items():
        for query in queries:
            assert summaries(ann, query)[:1] == [summary], query
    for query in ("*", '"', "()", "- : ^", "\0", "😀", "zebra", "x" * 20_000):
        assert summaries(ann, query) == []
    assert summaries(ann, " ", limit=2) == list(FOUND_BY)[:-3:-1]


def test_more_and_rarer_words_rank_first(world):
    ann = world.agent("ann")
    ann.record_finding(summary="Redis eviction drops the session cache")
    ann.record_finding(summary="The session cache is warm")
    ann.record_finding(summary="Notes", details="The session cache is warm")
    ann.record_finding(summary="Docs build", tags=["cache"])
    assert summaries(ann, "why does redis evict my session cache?") == [
        "Redis eviction drops the session cache",
        "The session cache is warm",
        "Notes",
        "Docs build",
    ]


def test_current_findings_come_first_and_the_others_point_to_them(world):
    ann = world.agent("ann")
    old = ann.record_finding(summary="Worker timeout", subject="t", value=30)
    new = ann.record_finding(summary="After a long look, the worker timeout is longer", subject="t", value=60)
    first, second = ann.search_findings(query="worker timeout")["findings"]
    assert (first["finding_id"], first["supersedes"]) == (new["finding_id"], [old["finding_id"]])
    assert (second["status"], second["replaced_by"]) == ("superseded", new["finding_id"])
    assert ann.search_findings(query="worker timeout", limit=1)["findings"] == [first]


def test_lists_are_short_and_an_id_gives_the_whole(world):
    ann = world.agent("ann")
    long = {"summary": "wide " * 3999 + "end", "details": "deep " * 3999 + "squid", "tags": ["t" * 2000]}
    replies = [ann.record_finding(**long) for _ in range(4)]
    found = ann.search_findings(query="squid", limit=3)
    assert [each["more"] for each in found["findings"]] == [True] * 3
    assert len(json.dumps([found, replies[-1]])) < 4000
    (whole,) = ann.search_findings(query=replies[0]["finding_id"])["findings"]
    assert {name: whole[name] for name in long} == long


def test_an_old_match_is_found_among_many_that_share_its_words(world):
    ann = world.agent("ann")
    vocabulary = "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima".split()
    ann.record_finding(summary="alpha charlie echo golf india")
    ann.record_finding(summary="bravo kraken")

    def fill(work):
        author, dice = work.agent("ann"), random.Random(1)
        for _ in range(700):
            summary = " ".join(dice.sample(vocabulary, 4))
            work.tx.log(
                Finding(new_id(), author.id, "ann", author.id, work.now, summary),
                Recorded(agent="ann", proof="configured"),
                work.now,
            )

    world.service.write(fill)
    assert summaries(ann, "india golf echo charlie alpha")[0] == "alpha charlie echo golf india"
    assert summaries(ann, " ".join([*vocabulary, "kraken"] * 50))[0] == "bravo kraken"
    assert len(summaries(ann, "alpha", limit=50)) == 50


def stuck_on(world, name, summary):
    agent = world.agent(name)
    while agent.fail(summary=summary, result="error")["verdict"] != "pause":
        pass
    return agent, agent.request_dialectic_review()["session_id"]


def resolved(world, name, summary, root_cause):
    agent, session_id = stuck_on(world, name, summary)
    agent.submit_thesis(
        reasoning="I kept retrying.",
        root_cause=root_cause,
        proposed_conditions=["S < 0.8 within 5 check-ins"],
    )
    world.operator(deciding.decide, session_id, "resume", "Go on")
    return agent, session_id


def precedents(agent, **more):
    return agent.get_session(**more)["evidence"].get("precedents", [])


@pytest.fixture
def past(world):
    first = resolved(world, "ann", "Run the orders migration", "A stale session holds a table lock")
    for number in range(3):
        resolved(world, f"other-{number}", "Build docs", "Sphinx lacks its theme")
    return first


def test_a_stuck_agent_and_its_reviewer_see_who_was_stuck_on_the_same_thing(world, past):
    ann, earlier = past
    bob, session_id = stuck_on(world, "bob", "orders migration")
    (found,) = precedents(bob)
    assert (found["session_id"], found["outcome"], found["follow_up"]) == (earlier, "resume", "pending")
    assert found["root_cause"] == "A stale session holds a table lock"
    assert found["recorded_cause"].startswith("Stuck")

    for _ in range(5):
        ann.succeed()
    (found,) = precedents(world.agent("cat"), session_id=session_id)
    assert (found["follow_up"], found["conditions"][0]["state"]) == ("kept", "met")
    assert [each["session_id"] for each in bob.search_findings(query="locks")["precedents"]] == [earlier]
    assert bob.search_findings(query="orders migration")["precedents"] == [found]
    assert earlier not in [each["session_id"] for each in precedents(ann, session_id=earlier)]


def test_the_same_cause_stands_in_only_while_nothing_names_the_trouble(world, past):
    assert precedents(stuck_on(world, "cat", "Upload images")[0]) == []
    bob, _ = stuck_on(world, "bob", "Bash failed with exit code 1")
    assert len(precedents(bob)) == 3
    bob.submit_thesis(
        reasoning="I kept retrying. Credentials expired.",
        root_cause="Expired key",
        proposed_conditions=["S < 0.8 within 5 check-ins"],
    )
    assert precedents(bob) == []


def test_a_word_or_two_in_common_make_no_precedent(world):
    resolved(world, "ann", "Run the orders migration", "A stale session holds a lock on the orders table")

    def ask(name, action):
        agent = world.agent(name)
        return agent, agent.request_dialectic_review(
            action=action, reasoning="The rows are archived.", root_cause=f"The disk of {name} is full"
        )["session_id"]

    bob, dropping = ask("bob", "DROP TABLE orders")
    assert precedents(bob, session_id=dropping) == []
    world.operator(deciding.decide, dropping, "block", "Take a backup first")
    cat, again = ask("cat", 'psql -c "DROP TABLE orders_2019"')
    assert [each["session_id"] for each in precedents(cat, session_id=again)] == [dropping]


def test_the_tenth_agent_learns_from_the_first_nine(world):
    cause = "A stale session holds a table lock"
    nine = {resolved(world, f"agent-{n}", "Run the orders migration", cause)[1] for n in range(9)}
    resolved(world, "other", "Build docs on staging overnight", "Sphinx lacks its theme")
    tenth, _ = stuck_on(world, "tenth", "Apply the migration of orders")
    before = precedents(tenth)
    tenth.submit_thesis(
        reasoning="It began on staging overnight.",
        root_cause="Another session has locked the table",
        proposed_conditions=["S < 0.8 within 5 check-ins"],
    )
    for shown in (before, precedents(tenth)):
        assert len(nine & {each["session_id"] for each in shown}) == 3
    found = tenth.search_findings(query="migration lock")["precedents"]
    assert {each["session_id"] for each in found} == nine
    assert len(tenth.search_findings(query="migration lock", limit=2)["precedents"]) == 2


def test_the_indexes_follow_from_the_stored_things(world, past):
    ann, _ = past
    for value in (1, 2):
        ann.record_finding(summary="The lock is held", subject="holders", value=value)
    before = ann.search_findings(query="lock")

    def rebuild(work):
        for text_table in FULL_TEXT_TABLES:
            work.tx.change(text_table.delete())
        for kind in (REVIEW, FINDING):
            for thing in work.tx.adopt_all(kind, work.tx.query(kind.select)):
                kind.index(work.tx.connection, thing)

    world.service.write(rebuild)
    assert (len(before["findings"]), len(before["precedents"])) == (2, 1)
    assert ann.search_findings(query="lock") == before
