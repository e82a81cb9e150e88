"""An approval covers what was seen and no more, and a block holds."""

import json
from dataclasses import replace

import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.views import agent_detail
from tests.gate.hooked import BUILT_IN, LISTED, LIVE, TEST, Hooked, agrees_with
from tests.world import refused

SECRET = "tr0ub4dor-horse"


@pytest.mark.parametrize("line", [LISTED, BUILT_IN])
def test_an_approval_is_for_one_agent_command_and_folder_once(world, config, line):
    agent = Hooked(world, config)
    agent.is_approved(line)
    assert agent.other(session="s2").tries(line) == "deny"
    assert agent.other(subagent="explore").tries(line) == "deny"
    for other in (f"{line} --all", f"cd ../live && {line}", f"{line}; {line}"):
        assert agent.tries(other) == "deny"
    for folder in (LIVE, f"{TEST}/eu", "/srv/shop"):
        assert agent.tries(line, folder) == "deny"
    assert agent.tries(line, f"{LIVE}/../test/") == "pass"
    assert agent.tries(line) == "deny"


def test_the_folder_is_that_of_the_latest_denial_and_the_review_shows_it(agent):
    assert [agent.tries(LISTED, folder) for folder in ("/srv/shop", LIVE)] == ["deny", "deny"]
    key = agent.asks(LISTED)["session_id"]
    assert LIVE in json.dumps(agent.tools.get_session(session_id=key))
    assert LIVE in agent.operator("show", key)
    assert LIVE in agent.operator("inbox")
    agent.operator("decide", key, "resume", "-r", "Live is due")
    assert [agent.tries(LISTED, folder) for folder in (TEST, "/srv/shop", LIVE)] == ["deny", "deny", "pass"]


def test_a_later_denial_does_not_move_a_review_that_the_operator_has_read(agent):
    agent.tries(LISTED)
    command = agent.asks(LISTED)["operator_command"]
    agent.tries(LISTED, LIVE)
    agent.tools.request_dialectic_review(action=LISTED)
    agent.pastes(command)
    assert [agent.tries(LISTED, folder) for folder in (LIVE, TEST)] == ["deny", "pass"]


def test_with_no_denial_the_folder_is_the_last_observed_one(agent):
    agent.pastes(agent.asks(LISTED)["operator_command"])
    assert [agent.tries(LISTED, folder) for folder in (LIVE, TEST)] == ["deny", "pass"]


def test_with_no_observed_folder_an_approval_holds_in_any(agent):
    unobserved = agent.world.agent(agent.name, proof="host", cwd=TEST)
    agent.operator(
        "decide", unobserved.request_dialectic_review(action=LISTED)["session_id"], "resume", "-r", "Yes"
    )
    assert "in any folder" in agent.operator("agent", agent.name)
    assert [agent.tries(LISTED, LIVE) for _ in range(2)] == ["pass", "deny"]


def test_without_excerpts_an_approval_keeps_to_its_folder_and_says_so(make_world, config):
    agent = Hooked(make_world(record={"excerpts": False}), config)
    agent.tries(LISTED, LIVE)
    agent.world.operator(deciding.decide, agent.asks(LISTED)["session_id"], "resume", "Yes")
    assert (
        "the folder of its denial"
        in agent.world.operator(agent_detail.by_name, agent.name).approvals[0].folder
    )
    assert [agent.tries(LISTED, folder) for folder in (TEST, LIVE)] == ["deny", "pass"]


def test_an_approval_runs_out(agent):
    agent.is_approved(LISTED)
    agent.world.later(3601)
    assert agent.tries(LISTED) == "deny"


def test_a_command_as_a_list_of_arguments_is_guarded_and_approved_like_a_line(agent):
    for line in (LISTED, BUILT_IN, "dialectic resume me", f"bash -lc '{BUILT_IN}'"):
        words = line.replace("'", "").split(" ", 2 if "bash" in line else -1)
        assert agent.tries(words) == "deny"
    assert agent.tries(["echo", "a;", BUILT_IN]) == "pass"
    agent.is_approved(BUILT_IN)
    assert [agent.tries(BUILT_IN.split()) for _ in range(2)] == ["pass", "deny"]


def test_agent_lists_an_approval_until_a_block_takes_it_back(agent):
    key = agent.is_approved(LISTED)
    assert all(each in agent.operator("agent", agent.name) for each in (LISTED, f"in {TEST}", f"{key} block"))
    (listed,) = json.loads(agent.operator("agent", agent.name, "--json"))["approvals"]
    assert (listed["session_id"], listed["action"], listed["folder"]) == (key, LISTED, TEST)
    assert "Refused" in agent.operator("decide", key, "block", "-r", "I was wrong")
    assert json.loads(agent.operator("agent", agent.name, "--json"))["approvals"] == []
    assert agent.tries(LISTED) == "deny"
    assert agent.review(agent.asks(LISTED)["session_id"]).operator_only
    agent.operator("verify")


def test_a_used_approval_cannot_be_taken_back(agent):
    key = agent.is_approved(LISTED)
    assert agent.tries(LISTED) == "pass"
    with pytest.raises(Refusal, match="already ended"):
        agent.operator("decide", key, "block", "-r", "Too late")


@pytest.mark.parametrize("stuck", [False, True])
def test_the_operators_pause_revokes_the_approvals_of_all_whom_it_holds(world, config, stuck):
    agent = Hooked(world, config)
    subagent, stranger = agent.other(subagent="deploy"), agent.other(session="s2")
    for each in (agent, subagent, stranger):
        each.is_approved(LISTED)
    for _ in range(3 * stuck):
        subagent.fails("make migrate")
    world.operator(deciding.pause, agent.name, "Leave the cluster alone")
    for each in (agent, subagent)[: 1 + stuck]:
        world.operator(deciding.resume, each.name, "Go on")
    assert [each.tries(LISTED) for each in (agent, subagent, stranger)] == ["deny", "deny", "pass"]


def test_an_automatic_pause_keeps_an_approval_unspent(agent):
    agent.is_approved(LISTED)
    for _ in range(3):
        agent.fails("make migrate")
    assert agent.tries(LISTED) == "deny"
    agent.operator("resume", agent.name, "-r", "The lock is gone")
    assert agent.tries(LISTED) == "pass"


@pytest.mark.parametrize("term", ["failures <= 0 for 5 check-ins", "Write the rollback steps in NOTES.md"])
def test_a_breach_of_its_terms_revokes_an_approval(agent, term):
    key = agent.is_approved(LISTED, [term])
    if term.startswith("failures"):
        agent.fails("make lint")
    else:
        agent.operator("attest", f"{key}.1", "--not-met", "--note", "There is no such file")
    agent.operator("resume", agent.name, "-r", "Go on")
    assert agent.tries(LISTED) == "deny"


@pytest.mark.parametrize(
    "spelling",
    [
        "helm  upgrade\tshop ./chart",
        "helm 'upgrade' \"shop\" ./chart",
        f"{LISTED} 2>&1",
        f"{LISTED} >out.log 2>/dev/null",
        f"{LISTED};",
        "helm upgrade \\\n  shop ./chart\n",
    ],
)
def test_no_peer_approves_what_the_operator_blocked_in_another_spelling(agent, spelling):
    peer = agent.world.agent("peer")
    agent.operator("decide", agent.asks(LISTED)["session_id"], "block", "-r", "Not today")
    assert agrees_with(agent, peer, agent.asks(spelling)["session_id"])["outcome"] == "escalate"
    assert agent.tries(spelling) == "deny"


def test_a_block_leaves_other_commands_to_a_peer(agent):
    peer, other = agent.world.agent("peer"), "helm upgrade blog ./chart"
    agent.operator("decide", agent.asks(LISTED)["session_id"], "block", "-r", "Not today")
    assert agrees_with(agent, peer, agent.asks(other)["session_id"])["outcome"] == "resume"
    assert agent.tries(other) == "pass"


def test_a_block_ends_open_reviews_of_other_spellings(agent):
    first, second = (agent.asks(each)["session_id"] for each in (LISTED, f"{LISTED};"))
    agent.operator("decide", first, "block", "-r", "Not today")
    assert agent.review(second).outcome == "block"


@pytest.mark.parametrize("approved_first", [False, True])
def test_a_block_outweighs_an_earlier_approval_of_a_review_that_was_opened_later(agent, approved_first):
    peer = agent.world.agent("peer")
    first, second = (agent.asks(each)["session_id"] for each in (LISTED, f"{LISTED};"))
    for key in (first, second)[not approved_first :]:
        assert agrees_with(agent, peer, key)["outcome"] == "resume"
    agent.world.operator(deciding.decide, first, "block", "Not today")
    assert agent.tries(f"{LISTED};") == "deny"
    assert agrees_with(agent, peer, agent.asks(f"{LISTED} ;")["session_id"])["outcome"] == "escalate"


def test_a_pasted_decision_is_refused_once_the_terms_have_changed_but_a_block_never_is(agent):
    peer = agent.world.agent("peer")
    key = agent.asks(LISTED, ["failures <= 0 for 9 check-ins"])["session_id"]
    peer.object(session_id=key)
    strict = agent.review(key).terms_id
    agent.tools.disagree(["failures <= 5 for 9 check-ins"], session_id=key)
    for seen in (strict, "none", ""):
        with pytest.raises(Refusal, match=f"have changed.*dialectic show {key}"):
            agent.operator("decide", key, "resume", "-r", "Fine", "--terms-id", seen)
    assert agent.tries(LISTED) == "deny"
    agent.operator("decide", key, "block", "-r", "No", "--terms-id", strict)
    assert agent.review(key).outcome == "block"


def test_every_operator_command_names_the_terms_or_the_pause(agent):
    reply = agent.asks(LISTED, ["failures <= 0 for 9 check-ins"])
    agent.other(session="s2").tries("node job.js")
    agent.operator("pause", "claude-code-s2", "-r", "Wait")
    commands = sorted(each["operator_command"] for each in json.loads(agent.operator("inbox", "--json")))
    assert f"--terms-id {reply['terms_id']}" in commands[0]
    assert commands[0] == reply["operator_command"]
    assert "--pause-id" in commands[1]
    assert "failures" in agent.pastes(commands[0])


@pytest.mark.parametrize("terms", [(), ("-c", "failures <= 3 for 9 check-ins")])
def test_the_reason_of_a_resume_reaches_the_agent_once(agent, terms):
    agent.tries("ls")
    agent.operator("pause", agent.name, "-r", "Wait")
    agent.operator("resume", agent.name, "-r", "Use the staging database", *terms)
    assert "Use the staging database" in agent.tools.get_metrics()["reason"]
    told = []
    for line in ("make build", "make docs"):
        agent.tries(line)
        told.append("Use the staging database" in json.dumps(agent.finishes()))
    assert told == [True, False]
    agent.operator("verify")


def test_an_old_pasted_command_lifts_no_later_pause(agent):
    for _ in range(3):
        agent.fails("make migrate")
    assert agent.tries("node job.js") == "deny"
    old = agent.said.rpartition("operator_command: ")[2].splitlines()[0]
    agent.operator("pause", agent.name, "-r", "It is on the wrong branch")
    with pytest.raises(Refusal, match="another pause"):
        agent.pastes(old)
    with pytest.raises(Refusal, match="another pause"):
        agent.operator("resume", agent.name, "-r", "Go on", "--pause-id", "")
    assert agent.tries("node job.js") == "deny"
    agent.pastes(agent.said.rpartition("operator_command: ")[2].splitlines()[0])
    assert agent.tries("node job.js") == "pass"


@pytest.mark.parametrize(
    "form",
    [
        "PGPASSWORD={} psql -h db -c 'TRUNCATE carts'",
        "mysql -uroot -p{} -e 'DROP DATABASE shop'",
        "redis-cli -u redis://app:{}@cache FLUSHALL",
        "helm upgrade shop ./chart --set db.password={}",
    ],
)
def test_a_password_is_never_stored_or_shown_and_the_approval_still_matches(agent, tmp_path, form):
    line = form.format(SECRET)
    assert agent.tries(line) == "deny"
    denial, agent.attended = agent.said, True
    assert agent.tries(line) == "ask"
    shown = [
        denial,
        agent.said,
        json.dumps(reply := agent.asks(line, issue_description=f"May I run {line}, with {SECRET}?")),
    ]
    key = reply["session_id"]
    assert agent.tries(line) == "ask"
    shown += [agent.said, agent.operator("inbox"), agent.operator("decide", key, "resume", "-r", "Yes")]
    shown += [
        agent.operator(*each) for each in (("show", key), ("agent", agent.name), ("sessions", "--json"))
    ]
    assert agent.tries(form.format("another-passw0rd")) == "ask"
    assert agent.tries(line) == "pass"
    agent.finishes()
    agent.operator("export", "--excerpts", "-o", tmp_path / "out.jsonl")
    shown += [(tmp_path / "out.jsonl").read_text(), str(agent.world.dump())]
    assert "[masked]" in shown[-2]
    assert [each for each in shown if SECRET in each] == []


@pytest.mark.parametrize("said", ["{}", "It is {}.", "I took `{}` from the vault", "app/{}, as before"])
def test_a_password_that_a_later_move_repeats_is_masked(agent, said):
    line = f"mysql -uroot -p{SECRET} -e 'DROP DATABASE shop'"
    assert agent.tries(line) == "deny"
    key = agent.tools.request_dialectic_review(action=line)["session_id"]
    agent.tools.submit_thesis(
        session_id=key, reasoning=said.format(SECRET), root_cause=f"{SECRET} leaked", proposed_conditions=[]
    )
    assert agent.review(key).root_cause == "[masked] leaked"
    assert SECRET not in str(agent.world.dump())


def test_two_secrets_are_both_masked_and_no_condition_repeats_one(agent):
    line = f"PGPASSWORD={SECRET} psql -c 'TRUNCATE carts' && mysql -pbluefox42 -e 'DROP DATABASE shop'"
    tools = agent.tools
    key = tools.request_dialectic_review(action=line)["session_id"]
    with refused(agent.world, "bad_conditions"):
        tools.submit_thesis(
            session_id=key, reasoning="It is a copy", proposed_conditions=["Rotate bluefox42 in the vault"]
        )
    agent.tools.submit_thesis(session_id=key, reasoning=f"I have {SECRET} and bluefox42")
    assert [each for each in (SECRET, "bluefox42") if each in str(agent.world.dump())] == []


def test_a_block_covers_other_spellings_of_a_command_with_a_password(agent):
    form = "PGPASSWORD={} psql -c 'TRUNCATE carts'"
    agent.operator("decide", agent.asks(form.format(SECRET))["session_id"], "block", "-r", "No")
    assert agent.review(agent.asks(form.format(f"'{SECRET}'") + ";")["session_id"]).operator_only


@pytest.mark.parametrize("denied_first", [True, False])
@pytest.mark.parametrize("line", [BUILT_IN, LISTED])
def test_a_bystander_approves_nothing_whatever_holds_it(agent, line, denied_first):
    if denied_first:
        agent.tries(line)
    reply = agrees_with(agent, agent.other(session="s2").tools, agent.asks(line)["session_id"])
    assert reply["outcome"] == "escalate"
    assert agent.tries(line) == "deny"
    agent.pastes(reply["operator_command"])
    assert agent.tries(line) == "pass"


def test_a_chat_sees_the_users_request_only_once_it_has_asked_for_reviews(agent):
    chat = agent.world.agent("claude-ai", proof="host", shared=True).delegate("recipes")
    agent.send({"hook_event_name": "UserPromptSubmit", "prompt": "Upgrade the shop", **agent.who})
    agent.tries(LISTED)
    key = agent.asks(LISTED)["session_id"]
    assert {"request", "steps"}.isdisjoint(chat.get_session(session_id=key)["evidence"])
    chat.list_sessions(status="needs_reviewer")
    assert chat.get_session(session_id=key)["evidence"]["request"] == "Upgrade the shop"


@pytest.mark.parametrize(("approver", "answer"), [("operator", "pass"), ("peer", "pass"), ("chat", "deny")])
def test_an_approval_stored_in_format_2_counts_by_who_gave_it(agent, approver, answer):
    reviewer = agent.world.agent("other").delegate("critic")
    key = agent.asks(LISTED)["session_id"]
    if approver == "operator":
        agent.operator("decide", key, "resume", "-r", "Yes")
    else:
        agrees_with(agent, reviewer, key)
    if approver == "chat":
        # Format 2 knew a client by its root alone.
        agent.world.agent("other", proof="host", shared=True)

    def as_stored_then(work):
        author = work.lock(work.review(key))
        author.approvals = (replace(author.approvals[0], covers=None),)
        work.tx.log(author, of_agents.WentAhead(session_id=key), work.now)

    agent.world.operator(as_stored_then)
    assert agent.tries(LISTED) == answer


@pytest.mark.parametrize("spelling", [LISTED, f"{LISTED};"])
def test_the_agent_and_the_inbox_are_told_why_the_operator_blocked_it(agent, spelling):
    agent.tries(LISTED)
    agent.operator("decide", agent.asks(LISTED)["session_id"], "block", "-r", "Wait for the backup")
    assert agent.tries(spelling) == "deny"
    assert "Wait for the backup" in agent.said
    key = agent.asks(spelling)["session_id"]
    assert json.loads(agent.operator("inbox", "--json"))[0]["blocked_because"] == "Wait for the backup"
    agent.operator("decide", key, "resume", "-r", "It is done")
    assert [agent.tries(spelling) for _ in range(2)] == ["pass", "deny"]
    assert "Wait for the backup" not in agent.said


@pytest.mark.parametrize("subagent", [None, "explore"])
def test_a_delegate_of_a_bystander_is_a_bystander(agent, subagent):
    critic = agent.other(session="s2", subagent=subagent).tools.delegate("critic")
    agent.tries(BUILT_IN)
    reply = agent.asks(BUILT_IN)
    assert reply["ended_by"] == "no_reviewer"
    assert agrees_with(agent, critic, reply["session_id"])["outcome"] == "escalate"
    assert agent.tries(BUILT_IN) == "deny"


def test_a_conversations_own_delegate_is_invited_to_a_second_opinion_but_not_waited_for(agent):
    critic = agent.tools.delegate("critic")
    critic.identity()
    assert agent.asks(None)["ended_by"] == "no_reviewer"
    assert critic.identity()["waiting"][0]["need"] == "review"
