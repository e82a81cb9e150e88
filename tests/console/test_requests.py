"""The console of `serve --http`, in process: who gets in, and what each form does."""

import html
import json
import re
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import httpx2
import pytest

from dialectic_mcp.cli.console import for_fleet
from dialectic_mcp.project import controls
from dialectic_mcp.rules.agents.model import KEYRING
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.server.http import application
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.server.waiting import Waiters
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.operator import access, deciding, retiring
from dialectic_mcp.service.views import agent_detail, events, inbox, reviews
from dialectic_mcp.store.tail import Position
from dialectic_mcp.web.console.app import SESSION_HEADER
from tests.console.databases import on_both
from tests.console.scenes import asks, gives_evidence
from tests.http.replicas import bearer, status
from tests.record.story import exported, load, verified
from tests.report.scenes import busy_fleet, held_family, padded_action, slow_review, withdrawals
from tests.world import LIFTING, World

pytestmark = pytest.mark.anyio
ORIGIN = "http://127.0.0.1:8765"


@pytest.fixture
def world(make_world):
    return make_world(review={"reviewers": ["reviewer", "db-reviewer"]})


@asynccontextmanager
async def signed_in(world):
    runtime, names = Runtime(world.service.settings, world.service), Names(())
    async with (
        application(runtime, names, Waiters(), for_fleet(runtime, names)) as gate,
        httpx2.AsyncClient(transport=httpx2.ASGITransport(gate), base_url=ORIGIN) as http,
    ):
        http.token = world.operator(access.add_token, "dana")
        http.welcome = await http.post("/console/sign-in", data={"token": http.token})
        http.headers[SESSION_HEADER] = re.search(r'data-session="([^"]+)"', http.welcome.text)[1]
        yield http


async def form(http, suffix, path="/console"):
    """The hidden fields of the first form whose id ends so."""
    page = (await http.get(path)).text
    body = re.search(rf'<form[^>]* id="[^"]*-{suffix}".*?</form>', page, re.DOTALL)[0]
    return {
        name: html.unescape(value) for name, value in re.findall(r'"hidden" name="(\w+)" value="(.*?)"', body)
    }


async def press(http, fields, act, headers=None, **typed):
    headers = {"Accept": "application/json"} | (headers or {})
    response = await http.post("/console/act", data=fields | typed | {"act": act}, headers=headers)
    return response.status_code, response.json()["message"]


def session(world, review_id):
    return world.service.read(reviews.by_id, review_id).session


@on_both
async def test_an_operators_token_is_no_agents_and_the_reverse(world):
    agents = world.operator(tokens.add, "dana")
    async with signed_in(world) as http:
        own = http.headers.pop(SESSION_HEADER)
        assert own != http.token
        assert "set-cookie" not in http.welcome.headers
        assert [await status(http, each) for each in (http.token, own, agents)] == [401, 401, 200]
        assert (await http.post("/console/sign-in", data={"token": agents})).status_code == 401
        for path in ("", "/agents", "/agent?name=dana", "/reviews", "/reviews/a", "/findings", "/events"):
            for headers in (
                {},
                bearer(agents),
                {SESSION_HEADER: agents},
                {"Cookie": f"dialectic_console={own}"},
            ):
                assert (await http.get(f"/console{path}", headers=headers)).status_code == 401
        assert (await http.get("/console", headers=bearer(http.token))).status_code == 200
        assert http.token not in str(world.dump()) and own not in str(world.dump())


@pytest.mark.parametrize("end", ["revoked", "expired", "signed out"])
async def test_a_session_ends(world, end):
    async with signed_in(world) as http:
        assert (await http.get("/console")).status_code == 200
        if end == "revoked":
            assert world.operator(access.revoke_tokens, "dana", None, operator=False).own == 1
        elif end == "expired":
            world.later(access.SESSION_SECONDS)
        else:
            await http.post("/console/sign-out")
        assert (await http.get("/console")).status_code == 401


def test_a_name_that_an_agent_and_an_operator_share_must_be_told_apart(world):
    world.operator(tokens.add, "dana")
    world.operator(access.sign_in, world.operator(access.add_token, "dana"))
    with pytest.raises(Refusal, match="--operator"):
        world.operator(access.revoke_tokens, "dana", None, operator=False)
    world.operator(access.revoke_tokens, "dana", None, operator=True)
    listed = [(each.agent, each.operator, each.status) for each in world.service.read(tokens.listed)]
    assert listed == [("dana", False, "active"), ("dana", True, "revoked")]


def test_an_export_carries_operators_tokens_and_their_revocation(world, tmp_path):
    secrets = [world.operator(access.add_token, name) for name in ("dana", "eli")]
    world.operator(access.revoke_tokens, "eli", None, operator=True)
    load(tmp_path / "copy.db", exported(world.db))
    copy = World(tmp_path / "copy.db")
    with copy.service as service:
        assert [service.read(access.operator_of, each, "operator") for each in secrets] == ["dana", None]
    assert verified(copy.db).problems == []


def test_the_holder_of_operators_tokens_is_no_agent_to_pause(world):
    world.operator(access.add_token, "dana")
    with pytest.raises(Refusal) as refused:
        world.operator(lambda work: work.agent(KEYRING))
    assert refused.value.code == "not_found"


async def test_a_request_from_elsewhere_changes_nothing(world):
    review_id = asks(world.agent("builder"))
    async with signed_in(world) as http:
        fields = await form(http, "decide")
        for headers in (
            {"Origin": "http://other.test"},
            {"Origin": "http://127.0.0.1:3000"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert (await press(http, fields, "approve", headers))[0] == 403
        assert (await press(http, fields, "approve", {"Host": "other.test"}))[0] == 421
        assert (await press(http, fields, "approve", {SESSION_HEADER: ""}))[0] == 401
        assert (await http.get("/console/act", params=fields | {"act": "approve"})).status_code == 405
        assert session(world, review_id).phase == "escalated"
        onward = await http.post("/console/sign-in", data={"token": http.token, "next": "//other.test"})
        assert 'data-next="/console"' in onward.text
        assert "default-src 'none'" in onward.headers["content-security-policy"]


@on_both
async def test_an_approval_names_its_operator_is_given_once_and_can_be_revoked(world):
    review_id = asks(world.agent("builder"))
    async with signed_in(world) as http:
        fields = await form(http, "decide")
        assert (await press(http, fields, "approve", {"Origin": ORIGIN}, reason=f"See {http.token}"))[
            0
        ] == 200
        decision = session(world, review_id).transcript[-1]
        assert (decision["agent"], decision["reasoning"]) == ("operator dana", "See [token]")
        code, message = await press(http, fields, "block")
        assert (code, session(world, review_id).outcome) == (409, "resume") and "operator dana" in message
        revoke = await form(http, "revoke")
        assert [(await press(http, revoke, "revoke"))[0] for _ in range(2)] == [200, 409]
        assert world.service.read(agent_detail.by_name, "builder").approvals == []


async def test_a_decision_about_what_has_changed_is_refused(world):
    builder, tester = world.agent("builder"), world.agent("tester")
    review_id = builder.request_dialectic_review(action="make deploy")["session_id"]
    term = gives_evidence(world, tester)
    async with signed_in(world) as http:
        no_terms, evidence = (
            await form(http, "decide", f"/console/reviews/{review_id}"),
            await form(http, "judge"),
        )
        builder.thesis(["tests pass within 5 check-ins"], session_id=review_id)
        no_pause = await form(http, "decide", f"/console/reviews/{review_id}")
        assert (await press(http, no_terms, "approve"))[0] == 409
        world.operator(deciding.pause, "builder", "Wrong branch")
        first_pause = await form(http, "decide", "/console/agent?name=builder")
        world.operator(deciding.pause, "builder", "Wrong database too")
        tester.attest(condition_id=term, note="It is in another file after all")
        before = world.dump()
        for fields, act in ((no_pause, "approve"), (first_pause, "resume"), (evidence, "met")):
            assert (await press(http, fields, act))[0] == 409
        assert world.dump() == before
        assert (await press(http, await form(http, "judge"), "met"))[0] == 200
        assert "operator dana" in json.dumps(session(world, term.partition(".")[0]).transcript[-2:])


async def test_the_operator_argues_and_the_author_agrees(world):
    builder = world.agent("builder")
    review_id = asks(builder)
    async with signed_in(world) as http:
        fields = await form(http, "argue")
        assert (await press(http, fields, "object", concerns="December is missing"))[0] == 400
        said = {"reason": "I listed the bucket", "concerns": "December is missing", "claim": "claim-2"}
        assert (await press(http, fields, "object", **said))[0] == 200
        offer = {"reason": "A green suite settles it", "terms": "tests pass within 5 check-ins"}
        assert (await press(http, await form(http, "argue"), "agree", **offer))[0] == 200
    done = builder.agree(terms_id=session(world, review_id).terms_id)
    assert (done["outcome"], done["reviewer"]) == ("resume", "operator dana")


async def test_a_browser_without_its_session_gets_a_page_that_tells_nothing(world):
    asks(world.agent("builder"))
    async with signed_in(world) as http:
        del http.headers[SESSION_HEADER]
        pages = {
            (await http.get(f"/console{path}", headers={"Accept": "text/html"})).text
            for path in ("", "/agent?name=builder", "/agent?name=nobody")
        }
    assert len(pages) == 1 and "builder" not in pages.pop()


async def test_an_answer_to_terms_that_were_not_shown_is_refused(world):
    builder = world.agent("builder")
    review_id = asks(builder, terms=["tests pass within 2 check-ins"])
    async with signed_in(world) as http:
        await press(
            http, await form(http, "argue"), "object", reason="I listed it", concerns="May is missing"
        )
        shown = await form(http, "argue", f"/console/reviews/{review_id}")
        builder.agree(["tests pass within 50 check-ins"])
        before = world.dump()
        for fields in (shown, shown | {"terms_id": ""}):
            for act in ("agree", "approve"):
                assert (await press(http, fields, act, reason="The suite will show it"))[0] == 409
    assert world.dump() == before


@pytest.mark.parametrize("act", ["object", "block"])
async def test_an_act_that_takes_no_terms_refuses_typed_ones(world, act):
    asks(world.agent("builder"))
    typed = {"reason": "I listed the bucket", "concerns": "May is missing", "terms": LIFTING[0]}
    async with signed_in(world) as http:
        fields, before = await form(http, "argue"), world.dump()
        assert (await press(http, fields, act, **typed))[0] == 400
        assert world.dump() == before
        assert (await press(http, fields, act, **typed | {"terms": ""}))[0] == 200


async def test_pause_resume_and_idle_terms(world):
    builder = world.agent("builder")
    builder.get_stuck()
    async with signed_in(world) as http:
        fields = await form(http, "decide")
        assert (await press(http, fields, "resume", terms="be careful"))[0] == 400
        assert await press(http, fields, "resume", terms=LIFTING[0]) == (200, "Resumed builder on 1 term.")
        world.later(world.service.settings.review.evidence_timeout + 1)
        assert world.service.read(inbox.count) == 1
        assert (await press(http, await form(http, "pause"), "pause"))[0] == 200
        timeline = (await http.get("/console/agent?name=builder")).text
        assert "Paused by operator dana." in timeline and ">failed</span>" in timeline
    assert builder.identity()["status"] == "paused"
    watched, _ = world.service.read(events.after, Position())
    assert (watched[-1].agent, watched[-1].text) == ("builder", "Paused by operator dana.")


@on_both
async def test_lists_filter_search_and_take_bad_input(world):
    lock_review = busy_fleet(world)
    assert world.service.read(inbox.count) == len(world.service.read(inbox.items, 100)) > 0
    async with signed_in(world) as http:

        async def rows(query):
            return re.findall(r'id="row-([^"]+)"', (await http.get(f"/console/{query}")).text)

        assert (
            await rows("reviews?q=nightly+exports")
            == await rows(f"reviews?q={lock_review[:6]}")
            == [lock_review]
        )
        assert await rows("reviews?agent=migrator&state=resumed") == [lock_review]
        assert await rows("reviews?q=nightly&state=open") == await rows("reviews?agent=nobody") == []
        assert await rows("reviews?q=orders_old&state=open") == await rows("reviews?state=escalated") != []
        assert sorted(await rows("agents")) == ["builder", "cleaner", "db-reviewer", "migrator"]
        assert await rows("agents?status=paused&q=DB-") == ["db-reviewer"]
        for query, expected in {
            "reviews?q=%00%22*&page=-1": 200,
            "agents?q=%25%00&page=99999999999999999999": 200,
            "findings?q=%ff": 200,
            "agent?name=builder&before=99999999999": 200,
            "reviews?state=odd": 400,
            "agent?name=%00": 404,
            "reviews/%00": 404,
            "static/other": 404,
        }.items():
            assert (await http.get(f"/console/{query}")).status_code == expected, query


async def test_pages_are_as_faithful_as_the_report(make_world):
    world = make_world()
    slow = slow_review(world)
    held_family(world, others=0)
    withdrawals(world)
    padded_action(world)
    world.operator(deciding.pause, "ann", "The disk is filling up")
    _, lifted = world.operator(deciding.resume, "ann", "I rotated the logs", LIFTING)
    async with signed_in(world) as http:
        for path, phrases in {
            "": ["- if not rows: return", "[900 blank lines]", "rm -rf /srv/uploads"],
            "/agents?status=paused": ["lead/docs", "The pause on lead holds it."],
            "/agent?name=ann": ["I rotated the logs", ">withdrawn<"],
            f"/reviews/{slow}": ["- if not rows: return", "the server's guess", 'class="day"'],
        }.items():
            page = html.unescape((await http.get(f"/console{path}")).text)
            assert [each for each in phrases if each not in page] == [], path
        assert "asks for a review" not in (await http.get(f"/console/reviews/{lifted.session_id}")).text


async def test_retired_agents_are_listed_only_when_asked_for(world):
    world.agent("at-work"), world.agent("gone-away")
    world.operator(retiring.retire, "gone-away")
    async with signed_in(world) as http:
        usual, retired = [(await http.get(f"/console/agents?status={each}")).text for each in ("", "retired")]
        own = (await http.get("/console/agent?name=gone-away")).text
    assert ("at-work" in usual, "gone-away" in usual) == (True, False)
    assert ("at-work" in retired, "gone-away" in retired) == (False, True)
    assert re.sub("<[^>]*>", "", re.search("<h1>.*</h1>", own)[0]).split() == ["gone-away", "retired"]


async def test_the_inbox_names_a_project_that_is_off(world):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    controls.save(controls.file_beside(), "/srv/<b>shop", controls.Controls(off_until=tomorrow))
    async with signed_in(world) as http:
        assert "/srv/&lt;b&gt;shop" in (await http.get("/console")).text


async def test_a_servers_console_has_no_copies_and_makes_no_links(world):
    async with signed_in(world) as http:
        assert (await http.get("/console/copies")).status_code == 404
        assert (await press(http, {"target": "0123456789"}, "restore"))[0] == 404
        assert (await http.post("/console/link")).status_code == 404
