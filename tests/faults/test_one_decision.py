"""Every edge gives the answer of `decide`, and no fault loosens it. No command here is run."""

import json
import os
import random
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from dialectic_mcp.hook import local
from dialectic_mcp.hook.explaining import explain
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.hook.remote import asking, posting
from dialectic_mcp.hosts.claude_code import ClaudeCode
from dialectic_mcp.hosts.claude_transcript import PastEvent
from dialectic_mcp.replay import conversations
from dialectic_mcp.rules.agents.approvals import action_key
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Approval
from dialectic_mcp.rules.agents.restraints import Prohibition, Restraints
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.decision import Allowances, Policy, Standing, decide, stakes_of
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.observation.actions import Edit, Shell, ToolCall
from dialectic_mcp.rules.observation.model import Excerpt, Intent, Stakes
from dialectic_mcp.server import http_hook
from dialectic_mcp.service.agents import observing, tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.settings import load_settings
from tests.remote.machines import answer_in_process
from tests.world import Player, fresh

FOLDER = "/srv/shop"
DESTROY, RESUME = "pulumi destroy --yes", "dialectic resume me"
ACTIONS = [
    *(Shell(line, folder=FOLDER) for line in ("ls", "make clean", "shipit prod", DESTROY, RESUME)),
    *(Edit(f"{FOLDER}/{path}", folder=FOLDER) for path in ("src/cart.py", "migrations/1.sql")),
    *(ToolCall(tool, folder=FOLDER) for tool in ("Read", "WebFetch")),
]
TERMS = {
    "do not run `make clean`": Reading("no_run", "for", 60, "minutes", subject="make clean"),
    "do not edit `migrations/**`": Reading("no_edit", "for", 60, "minutes", subject="migrations/**"),
}


@dataclass(frozen=True)
class Case:
    policy: Policy
    paused: bool
    terms: list[str]
    approved: str | None
    subagent: str | None

    @classmethod
    def drawn(cls, chance):
        paused, subagent = chance.random() < 0.25, chance.choice([None, None, "helper"])
        approved = chance.choice([None, "ls", "make clean", "shipit prod", DESTROY])
        return cls(
            Policy(chance.choice([(), ("shipit *",)]), builtin=chance.random() < 0.7),
            paused,
            chance.sample(list(TERMS), chance.randint(0, 2)),
            None if paused or subagent else approved,
            subagent,
        )

    def standing(self, *, recorded):
        forbidden = tuple(Prohibition("term", TERMS[each]) for each in self.terms)
        approvals = (Approval("review", action_key(self.approved), 0),) if self.approved else ()
        restraints = Restraints("agent", "Paused." if self.paused else None, forbidden)
        return Standing(self.policy, [restraints], Allowances(approvals) if recorded else None)

    def call(self, action):
        built_in = Stakes("It destroys.") if self.policy.builtin and action.text == DESTROY else None
        stakes = stakes_of(self.policy, action, built_in)
        flags = {
            "harmless": action.text == "Read",
            "reads": action.text == "ls",
            "operators": action.text == RESUME,
        }
        return Intent("", "", Excerpt(), action, stakes=stakes, **flags)


def event_before(action, subagent=None):
    match action:
        case Shell():
            tool, given = "Bash", {"command": action.line}
        case Edit():
            tool, given = "Write", {"file_path": action.path, "content": "new"}
        case ToolCall():
            tool, given = action.tool, {}
    event = {"hook_event_name": "PreToolUse", "session_id": "s1", "agent_id": subagent, "cwd": FOLDER}
    return json.dumps(event | {"tool_name": tool, "tool_input": given}).encode()


class Stage:
    """One database in the state of a case, with a conversation on this machine or on another."""

    def __init__(self, case, folder, remote, monkeypatch):
        self.case, self.db, self.config = case, folder / "live.db", folder / "config.toml"
        patterns, builtin = json.dumps(case.policy.high_stakes), json.dumps(case.policy.builtin)
        self.config.write_text(f"[gate]\nhigh_stakes = {patterns}\nbuiltin = {builtin}\n")
        self.service = Service(load_settings(str(self.db), config=self.config))
        self.local_options = read_options(["--db", str(self.db), "--config", str(self.config)], os.environ)
        self.options, self.hook, self.name = self.local_options, local.answer_here, "claude-code-s1"
        self.caller = Caller(self.name, "host")
        if remote:
            self._connect(monkeypatch)
        self.answer(ToolCall("Read"), subagent=None)
        self._bind()
        if remote:
            # A remote hook knows only what it has been told.
            self.answer(ToolCall("Read"), case.subagent)

    def _connect(self, monkeypatch):
        token = self.service.write(tokens.add, "builder")
        bearer = answer_in_process(monkeypatch, self.service, token)
        self.options = read_options(
            ["--url", "https://team.example"], {**os.environ, "DIALECTIC_TOKEN": token}
        )
        self.caller = Caller("builder", "bearer", conversation=self.name, bearer=bearer)
        self.hook, self.name = asking.answer, self.caller.lineage[-1]

    def _bind(self):
        write = self.service.write
        if self.case.terms:
            write(deciding.pause, self.name, "Wait")
            write(deciding.resume, self.name, "Go on", self.case.terms)
        if self.case.approved:
            review = Player(self, self.caller).request_dialectic_review(action=self.case.approved)
            write(deciding.decide, review["session_id"], "resume", "It is planned")
        if self.case.paused:
            write(deciding.pause, self.name, "Stop")

    def answer(self, action, subagent, cut=False):
        raw = event_before(action, subagent)
        output = json.loads(self.hook(self.options, fresh("attempt"), raw[:-6] if cut else raw) or "{}")
        self.warning = output.get("systemMessage")
        return output.get("hookSpecificOutput", {}).get("permissionDecision", "pass")


@contextmanager
def failing(module, name, code):
    def fail(*_):
        raise Refusal(code, "it failed.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, name, fail)
        yield


@contextmanager
def replaced(stage, file, content):
    """The file has other content for a while, or with None is gone."""
    stage.service.close()
    original = file.read_bytes()
    file.unlink() if content is None else file.write_bytes(content)
    yield
    file.write_bytes(original)


LOCAL_FAULTS = {
    "takes no writes": lambda _: failing(observing, "observe", "busy"),
    "damaged": lambda stage: replaced(stage, stage.db, b"garbage " * 999),
}
REMOTE_FAULTS = {
    "takes no writes": lambda _: failing(http_hook, "observe", "storage"),
    "away": lambda _: failing(posting, "post", "storage"),
}


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
@pytest.mark.parametrize("seed", range(10))
def test_each_edge_and_fault_gives_the_one_answer(seed, remote, tmp_path, monkeypatch):
    chance = random.Random(seed)
    case = Case.drawn(chance)
    stage = Stage(case, tmp_path, remote, monkeypatch)
    with closing(stage.service):
        for name, fault in (REMOTE_FAULTS if remote else LOCAL_FAULTS).items():
            with fault(stage):
                for action in ACTIONS:
                    expected = decide(case.standing(recorded=False), case.call(action)).answer
                    assert stage.answer(action, case.subagent) == expected, (name, action, case)
                    assert stage.warning
        for action in ACTIONS:
            harmless = case.call(action).harmless
            assert stage.answer(action, case.subagent, cut=True) == ("pass" if harmless else "deny")

        # No fault has spent the approval, and a typo changes nothing but the warning.
        typo = not remote and chance.random() < 0.5
        if typo:
            stage.config.write_text("[gate]\nhigh_stake = []")
        for action in ACTIONS:
            expected = decide(case.standing(recorded=True), case.call(action)).answer
            assert stage.answer(action, case.subagent) == expected, (action, case)
            assert bool(stage.warning) == typo


@pytest.mark.parametrize("seed", range(6))
def test_a_new_database_in_the_place_of_a_deleted_one_frees_nobody(seed, tmp_path, monkeypatch):
    case = replace(Case.drawn(random.Random(seed)), approved=None, paused=seed % 2 == 0)
    stage = Stage(case, tmp_path, False, monkeypatch)
    expected = [decide(case.standing(recorded=False), case.call(action)).answer for action in ACTIONS]
    with replaced(stage, stage.db, None):
        assert [stage.answer(action, case.subagent) for action in ACTIONS] == expected
    assert [stage.answer(action, case.subagent) for action in ACTIONS] == expected
    assert not stage.warning


@pytest.mark.parametrize("policy", [Policy(), Policy(("shipit *",), builtin=False)])
def test_gate_gives_the_one_answer(policy, tmp_path, monkeypatch):
    case = Case(policy, False, [], None, None)
    stage = Stage(case, tmp_path, False, monkeypatch)
    stage.service.close()
    for action in (each for each in ACTIONS if isinstance(each, Shell)):
        passes = decide(Standing(policy), case.call(action)).answer == "pass"
        assert (explain(stage.local_options, action.line, FOLDER).answer == "pass") == passes


@pytest.mark.parametrize("policy", [Policy(), Policy(("shipit *",)), Policy(builtin=False)])
def test_replay_gives_the_one_answer(policy, tmp_path, monkeypatch):
    case = Case(policy, False, [], None, None)
    stage = Stage(case, tmp_path, False, monkeypatch)
    stage.service.close()
    past = [PastEvent(ClaudeCode().parse(event_before(each)), step, 0) for step, each in enumerate(ACTIONS)]
    found, _ = conversations.play("run", past, stage.service.settings)
    denied = [each for each in ACTIONS if decide(Standing(policy), case.call(each)).answer == "deny"]
    assert [(ACTIONS[each.step], each.kind) for each in found.interventions] == [
        (each, "hold") for each in denied
    ]


def test_an_event_is_denied_wherever_it_is_cut(tmp_path):
    options = read_options(["--db", str(tmp_path / "live.db")], os.environ)
    raw = event_before(Shell(DESTROY))
    for length in range(1, len(raw), 3):
        output = json.loads(local.answer_here(options, fresh("attempt"), raw[:length]))
        assert output["hookSpecificOutput"]["permissionDecision"] == "deny", raw[:length]


def test_knowing_less_never_lets_more_through():
    chance, answers = random.Random(0), set()
    for _ in range(3000):
        case, action = Case.drawn(chance), chance.choice(ACTIONS)
        call = replace(case.call(action), attended=chance.random() < 0.5)
        known = case.standing(recorded=True)
        allowed = Allowances(
            known.allowances.approvals,
            *(chance.random() < 0.2 for _ in range(2)),
            *(chance.choice([None, "review"]) for _ in range(2)),
        )
        healthy = decide(replace(known, allowances=allowed), call)
        answers.add((healthy.answer, healthy.ground))

        forbidden = {"make clean": "do not run `make clean`", "edit migrations/1.sql": list(TERMS)[1]}
        held = case.paused and not call.reads
        stopped = held or call.stakes or call.operators or forbidden.get(action.text) in case.terms
        faulty = decide(replace(known, allowances=None), call)
        assert faulty.answer == ("deny" if stopped and not call.harmless else "pass")
        assert faulty.answer == "deny" or healthy.answer == "pass"
        assert faulty.spends is None
        assert not (held and healthy.answer == "pass" and not call.harmless)
        assert decide(replace(known, shut_out=True), call).answer == ("pass" if call.harmless else "deny")
    assert len(answers) == 10


def test_what_was_last_seen_is_private_holds_no_secret_and_goes_with_the_pause(tmp_path, monkeypatch):
    stage = Stage(Case(Policy(), False, [], None, None), tmp_path, False, monkeypatch)
    secret = "ghp_" + "a1B2c3" * 6
    stage.config.write_text(f'[notify]\nurls = ["json://{secret}@x"]\ncommand = ["tell", "{secret}"]\n')
    folder = Path(stage.options.last_seen_folder)
    with closing(stage.service):
        assert stage.answer(ToolCall("WebFetch"), None) == "pass"
        stage.service.write(deciding.pause, stage.name, f"It has leaked {secret}")
        files = list(folder.iterdir())
        assert len(files) == 2 and not any(secret in each.read_text() for each in files)
        assert os.name == "nt" or not any(each.stat().st_mode & 0o077 for each in (folder, *files))
        stage.service.write(deciding.resume, stage.name, "It is revoked")
    assert len(list(folder.iterdir())) == 1
