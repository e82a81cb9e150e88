"""What a notification says, and what it never does."""

import json
import re

import apprise
import pytest

from dialectic_mcp.notify import apprise_child, wording
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.views import inbox
from tests.notify.desks import Announcer, escalate
from tests.observed import Conversation
from tests.world import World

COMMAND = "pytest tests/test_ledger.py"
OUTPUT = "FAILED tests/test_ledger.py::test_carry - assert 41 == 42\n1 failed, 4 passed in 0.31s"
EXCERPTS = re.compile("ledger|test_carry|41 == 42|quarterly")
LOUD = "@everyone <!channel> <@U024BE7LH> <b>now</b> [docs](http://a.example) **all** &lt;\nWhy: fine"


def troubles(world):
    """Announce a pause, its escalation, the evidence for a term, and the breach of another."""
    announce, chat = Announcer(world), Conversation(world)
    chat.asked("Mend the quarterly totals")
    chat.get_stuck(COMMAND, OUTPUT)
    world.later(121)
    announce()
    chat.tools.request_dialectic_review(
        issue_description=f"{COMMAND} fails with 'assert 41 == 42', and I can't say why"
    )
    terms = [f"`{COMMAND}` passes within 2 check-ins", "Add a regression test for the ledger carry bug"]
    session = chat.tools.submit_thesis(
        reasoning=f"I ran {COMMAND} three times",
        root_cause="test_carry drops a digit",
        proposed_conditions=terms,
    )
    chat.tools.end_review(end="escalate", reasoning=f"{COMMAND} needs a person")
    announce()
    agreed = world.operator(deciding.decide, session["session_id"], "resume", "Try it").conditions
    chat.tools.attest(condition_id=agreed[1].id, note="test_carry_twice in tests/test_ledger.py covers it")
    world.later(86401)
    announce()
    for _ in range(2):
        chat.edited()
        chat.failed(COMMAND, OUTPUT)
    world.later(121)
    announce()


def test_by_default_nothing_quotes_a_command_or_an_error(world, desk):
    troubles(world)
    assert {"resume", "decide", "attest"} <= set(desk.needs)
    assert desk.items[-1]["recorded_cause"] == "It breached an agreed term."
    assert EXCERPTS.findall(desk.read("items") + desk.read("texts")) == []
    assert "Terms: `...` passes within 2 check-ins" in desk.texts[1]


def test_by_default_no_text_of_an_agents_is_sent(world, desk):
    announce, root = Announcer(world), world.agent("builder", cwd="/srv/marker-folder")
    escalate(root, issue_description="A marker in the issue", action="make marker-target")
    escalate(root.delegate("read this marker now"))
    root.delegate("marker").get_stuck()
    world.later(121)
    announce()
    assert [each["agent"] for each in desk.items] == ["builder", "builder/...", "builder/..."]
    assert world.operator(lambda work: work.agent("builder/marker").id) in desk.items[-1]["operator_command"]
    assert "marker" not in desk.read("items") + desk.read("texts")


def test_with_excerpts_it_is_the_whole_inbox_item(make_world, desk):
    world = make_world(notify={"command": desk.command, "excerpts": True})
    troubles(world)
    assert COMMAND in desk.texts[0] and "41 == 42" in desk.texts[0]
    listed = [each.model_dump(exclude_none=True) for each in world.service.read(inbox.items, 9)]
    assert desk.items[-1] in listed


@pytest.mark.parametrize("excerpts", [False, True])
def test_secrets_that_an_agent_wrote_are_masked(make_world, desk, excerpts):
    world = make_world(notify={"command": desk.command, "excerpts": excerpts})
    announce = Announcer(world)
    escalate(
        world.agent("builder"),
        issue_description="I set DB_PASSWORD=made-up-4471 for this",
        action="DB_PASSWORD=made-up-4471 make reset-db",
    )
    announce()
    assert ("make reset-db" in desk.texts[0]) == excerpts
    assert "made-up-4471" not in desk.read("items") + desk.read("texts")


@pytest.fixture
def loud(tmp_path):
    """The message about an agent that has put mentions and markup wherever it could."""
    world = World(tmp_path / "loud.db")
    with world.service:
        escalate(world.agent("@here <i>boss"), issue_description=LOUD, action=f"echo {LOUD}")
        (item,) = world.service.read(inbox.items, 1)
    return wording.message(item, world.service.settings)


def test_an_agent_cannot_add_a_line_a_mention_or_a_link(loud):
    assert loud.title == "Dialectic: An agent needs your decision"
    assert [line.partition(":")[0] for line in loud.text.splitlines()[:-1]] == (
        "Agent What Why Issue Action Review".split()
    )
    assert re.findall(r"@\w|<[\w/!@#]|\]\(|://|&\w+;", loud.text) == []
    assert " ".join(LOUD.split()) in loud.text.replace("\u200b", "")
    assert json.loads(loud.item)["issue_description"] == LOUD


DISCORD = f"discord://{'1' * 18}/{'t' * 64}"
SLACK = f"slack://T{'A' * 8}/B{'B' * 8}/{'c' * 24}"


@pytest.mark.parametrize(
    ("url", "renders_markdown"),
    [
        (SLACK, False),
        (f"{SLACK}?format=markdown", True),
        (DISCORD, True),
        (f"{DISCORD}?format=markdown", True),
        ("mmost://{address}/made-up-token", True),
        ("ntfy://{address}/topic?mode=private&format=markdown", True),
        ("json://{address}/?format=markdown", True),
        ("json://{address}/?format=html", False),
    ],
)
def test_at_each_service_it_arrives_as_text(loud, webhook, url, renders_markdown):
    service = apprise.Apprise.instantiate(url.format(address=webhook.address))
    # Slack's and Discord's own addresses are replaced by the mock's.
    service.webhook_url = service.notify_url = f"http://{webhook.address}"
    assert apprise_child._send(service, loud.title, loud.text)
    (post,) = webhook.posts
    arrived = json.dumps(post, ensure_ascii=False)
    assert "everyone" in arrived
    assert re.findall(r"@\w|<[!@]|</?[bi]>|\]\(|://a\.example|allow_mentions", arrived) == []
    if renders_markdown:
        assert "**all**" not in arrived
