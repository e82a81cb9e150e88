"""What each release wrote still opens. `scripts/make_fixture.py` writes these files."""

import json
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.model import KEYRING
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.record import exporting
from dialectic_mcp.service.views import activity, agent_detail
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.kinds import KINDS
from tests.observed import Conversation, kind
from tests.projects import answer, fates, judge
from tests.record.story import exported, load, parsed, put_in, verified
from tests.world import World

FOLDER = Path(__file__).parent.parent / "fixtures"
# The authors whose reviews are in every sample.
AUTHORS = ("builder", "asker", "author")
every_fixture = pytest.mark.parametrize(
    "fixture", sorted(FOLDER.glob("*.sqlite")), ids=lambda path: path.stem
)


def states(lines, name):
    return [line["state"] for line in lines if line["type"] == name]


def carry_on(db):
    """Read everything, and finish what is open."""
    assert verified(db).problems == []
    lines = parsed(db)
    world = World(db)
    world.now = max(line["at"] for line in lines if line["type"] == "event")
    with closing(world.service):
        reader = world.agent("reader")
        sessions = [reader.get_session(session_id=each["id"]) for each in states(lines, "review")]
        assert all(each["transcript"] for each in sessions)
        names = {each["name"] for each in states(lines, "agent")} - {KEYRING}
        agents = [reader.get_metrics(agent=name) for name in names]
        assert {each["status"] for each in agents} == {"active", "probation", "paused"}
        found = reader.search_findings(query="pool connections")["findings"]
        assert {each["finding_id"] for each in found} == {each["id"] for each in states(lines, "finding")}
        assert reader.search_findings(query="stale session lock")["precedents"]

        by_phase = {each["phase"]: each for each in sessions if each["author"] in AUTHORS}
        talks = by_phase["synthesis"]
        world.agent(talks["author"]).agree(session_id=talks["session_id"])
        assert world.agent(talks["reviewer"]).agree(session_id=talks["session_id"])["outcome"] == "resume"
        decided = world.operator(deciding.decide, by_phase["escalated"]["session_id"], "block", "Not now")
        assert decided.outcome == "block"

        resumed = by_phase["resolved"]
        author = world.agent(resumed["author"])
        (attested,) = (each["id"] for each in resumed["conditions"] if each["kind"] == "attested")
        author.attest(condition_id=attested, note="test_retry_gives_up in tests/test_orders.py covers it")
        world.agent(resumed["reviewer"]).attest(condition_id=attested, note="I ran it", met=True)
        for _ in range(5):
            author.succeed()
        assert reader.get_session(session_id=resumed["session_id"])["follow_up"] == "kept"
    assert verified(db).problems == []


@every_fixture
def test_the_database_opens_and_its_work_goes_on(fixture, tmp_path):
    carry_on(shutil.copy(fixture, tmp_path))


@every_fixture
def test_the_export_loads_and_its_work_goes_on(fixture, db, tmp_path):
    with fixture.with_suffix(".jsonl").open("rb") as file:
        load(db, file)
    assert exported(db) == exported(shutil.copy(fixture, tmp_path))
    carry_on(db)


@every_fixture
def test_a_review_with_flat_fields_takes_a_further_move_and_still_moves_to_another_database(
    fixture, db, tmp_path
):
    old = shutil.copy(fixture, tmp_path)
    before = {each["id"]: each for each in states(parsed(old), "review")}
    carry_on(old)
    moved = [each for each in states(parsed(old), "review") if each != before[each["id"]]]
    assert moved
    for state in moved:
        assert state["subject"]["kind"] and not {"trigger", "action", "pause"} & set(state)
    load(db, exported(old))
    assert verified(db).problems == []
    assert exported(db) == exported(old)


@every_fixture
def test_a_fixture_has_every_kind_and_no_real_path(fixture):
    text = fixture.with_suffix(".jsonl").read_text()
    assert {json.loads(line)["type"] for line in text.splitlines()} >= {each.name for each in KINDS.values()}
    paths = re.findall(r"(?<![\w/])/\w[\w/.-]*", text)
    assert [path for path in paths if not path.startswith(("/srv/shop", KEYRING))] == []
    assert not re.search(rb"/(tmp|root|home|Users)/", fixture.read_bytes())


def test_the_second_format_keeps_its_excerpts_and_its_terms_about_the_work(db):
    with (FOLDER / "format-2.jsonl").open("rb") as file:
        load(db, file)
    world = World(db)
    world.later(60)
    with world.service:
        chat = Conversation(world)
        seen = world.service.read(agent_detail.by_name, chat.name)
        assert seen.request == "Mend the tax rounding"
        assert [each.command for each in seen.steps if each.denied] == ["terraform destroy"]
        assert seen.steps[-1].tests.failing == ["tests/test_tax.py::test_rounding"]
        assert kind(chat.tries("rm tests/test_tax.py")) == "deny"


@pytest.fixture(params=["database", "export"])
def fourth(request, db):
    """A world that holds the fourth format's sample, with its excerpts, on either kind of database."""
    sample = FOLDER / "format-4.sqlite"
    if request.param == "export":
        load(db, sample.with_suffix(".jsonl").read_bytes().splitlines())
    else:
        put_in(db, sample)
    world = World(db)
    world.later(60)
    with world.service:
        yield world
    assert verified(db).problems == []


def test_the_fourth_format_is_read_whole_and_its_reviews_of_work_go_on(fourth):
    written = [json.loads(line) for line in (FOLDER / "format-4.jsonl").read_text().splitlines()]
    again = exporting.export(locate(fourth.db), kept=Kept(fourth.now))
    assert list(map(json.loads, again))[1:] == written[1:]
    reviews = {each["subject"]["kind"]: each["id"] for each in states(written, "review")}
    assert set(reviews) == {"action", "changes", "document", "finding", "pause"}

    done = fourth.service.read(activity.listed)
    assert {each.kind for each in done} == {"hold", "send_back", "pause", "advice", "notice", "review"}
    holds = {each.text: each for each in done if each.kind == "hold"}
    assert holds['mcp__db__query {"sql": "DROP TABLE carts"}'].result == "ran"
    assert holds['mcp__shop__query {"sql": "DROP TABLE orders"}'].result == "waiting"
    assert holds["git reset --hard"].result == "approved"
    assert any("migrations/**" in (each.why or "") for each in holds.values())

    reviewer, planner = fourth.agent("reviewer"), fourth.agent("planner")
    changes = reviewer.get_session(session_id=reviews["changes"])
    assert fates(changes) == ["fixed", "noted"]
    assert "+    return round(cents * RATE / 100)" in changes["diff"].splitlines()
    answer(
        planner, reviews["document"], document="Move the orders.\nCompare the tables, then drop the old one."
    )
    assert judge(reviewer, reviews["document"])["outcome"] == "resume"
    assert kind(Conversation(fourth, "s1").call("PreToolUse", "mcp__mail__send_email", {})) == "deny"
