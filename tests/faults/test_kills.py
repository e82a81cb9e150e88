"""kill -9 at random moments in a stream of writes."""

import threading
from contextlib import ExitStack
from random import Random

import pytest

from dialectic_mcp.machine.location import locate
from tests.faults.servers import Gone, Server, assert_holds_exactly, assert_unlocked
from tests.record.story import parsed
from tests.world import LIFTING


def go_through_a_review(server, resumed):
    """Several of these calls change two or three chains at once."""
    me = {"agent_token": server.identity(name="helper")["agent_token"]}
    while server.step(action="make", result="locked", exit_code=1, **me)["verdict"] != "pause":
        pass
    cause = "A stale session holds the lock on the orders table"
    server.submit_thesis(
        reasoning="I retried it unchanged", root_cause=cause, proposed_conditions=LIFTING, **me
    )
    reply = server.submit_synthesis(reasoning="I will release the lock first", agrees=True, **me)
    assert reply["outcome"] == "resume"
    resumed.append(reply["session_id"])


def assert_nothing_is_half_applied(db, resumed):
    lines = parsed(db)
    agents, tokens, reviews = (
        {line["id"]: line["state"] for line in lines if line["type"] == kind}
        for kind in ("agent", "token", "review")
    )
    delegates = {key for key, agent in agents.items() if agent["root_id"] != key}
    assert {token["agent_id"] for token in tokens.values()} == delegates
    assert all(reviews[key]["outcome"] == "resume" for key in resumed)
    for review in reviews.values():
        author = agents[review["author_id"]]
        assert (review["outcome"] == "resume") == (author["pause"] is None) == bool(author["terms"])


def test_a_killed_server_loses_nothing_that_it_acknowledged(db):
    random = Random(7)
    acknowledged, resumed, in_doubt = [], [], None
    with ExitStack() as stack:
        # Started together, because starting takes far longer than the writing does.
        servers = [Server(db) for _ in range(7 if locate(db).path else 3)]
        for server in servers:
            stack.push(server)
        for server in map(Server.__enter__, servers):
            # Whether or not the lost call was committed, sending it again records it once.
            if in_doubt:
                server.send(in_doubt)
            go_through_a_review(server, resumed)
            if server is not servers[-1]:
                threading.Timer(random.uniform(0, 0.2), server.process.kill).start()
                with pytest.raises(Gone):
                    while True:
                        go_through_a_review(server, resumed)
                assert server.process.wait() == -9
                assert_unlocked(db)
            acknowledged += server.acknowledged
            in_doubt = server.in_doubt
    assert_holds_exactly(db, acknowledged)
    assert_nothing_is_half_applied(db, resumed)
