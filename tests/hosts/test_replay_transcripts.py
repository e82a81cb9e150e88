"""`dialectic replay` on made-up conversations in Claude Code's format."""

import itertools
import json

import pytest

from dialectic_mcp.cli.app import run
from tests.observed import FOLDER, RED

_ids = itertools.count()


def entry(role, content, **more):
    common = {"sessionId": "s1", "cwd": FOLDER, "uuid": f"u{next(_ids)}", "timestamp": "2027-01-15T08:00:00Z"}
    return {"type": role, "message": {"role": role, "content": content}, **common, **more}


def call(command, output="", *, error=False, tool="Bash", **more):
    key = f"t{next(_ids)}"
    use = {"type": "tool_use", "id": key, "name": tool, "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": error}
    response = f"Error: {output}" if error else {"stdout": output, "stderr": ""}
    return [entry("assistant", [use], **more), entry("user", [result], toolUseResult=response, **more)]


def stuck(times=3, **more):
    return [each for _ in range(times) for each in call("pytest | tail", RED, **more)]


def said(text):
    return entry("assistant", [{"type": "text", "text": text}])


def save(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(each)}\n" for each in entries))
    return path


@pytest.fixture
def replay(capsys):
    """Returns what was printed on stdout and stderr. With --json, the first is parsed."""

    def play(*arguments):
        with pytest.raises(SystemExit) as ended:
            run(["replay", *map(str, arguments)])
        out, err = capsys.readouterr()
        if ended.value.code:
            return None, f"{err}{ended.value.code}"
        return json.loads(out) if "--json" in arguments else " ".join(out.split()), err

    return play


def kinds(found):
    return [(each["step"], each["kind"]) for each in found["interventions"]]


def test_every_kind_of_answer_is_found_with_its_step_and_reason(replay, tmp_path):
    entries = [{"type": "summary", "summary": "Tax"}, entry("user", "Mend the tax"), *stuck()]
    entries += [said("All tests pass."), entry("user", "Tidy up"), *call("", tool="Read")]
    entries += [*call("terraform destroy"), *call("git reset --hard"), *stuck(1), said("That is all.")]
    (found,), _ = replay(save(tmp_path / "tax.jsonl", entries), "--json")
    counts = {name: found[name] for name in ("run", "paused_at", "calls", "commands", "turns")}
    assert counts == {"run": "tax", "paused_at": 3, "calls": 7, "commands": 6, "turns": 2}
    expected = [(2, "advice"), (3, "pause"), (3, "send_back"), (5, "hold"), (6, "depends"), (7, "notice")]
    assert kinds(found) == expected
    page, _ = replay(tmp_path / "tax.jsonl")
    assert "call 3 pause Stuck" in page
    assert "`pytest | tail`" in page
    assert "Read 1 conversation, 2 turns, 7 tool calls, 6 shell commands." in page


def test_after_a_pause_it_goes_on_as_if_resumed(replay, tmp_path):
    (found,), _ = replay(save(tmp_path / "a.jsonl", stuck(6)), "--json")
    assert [step for step, kind in kinds(found) if kind == "pause"] == [3, 6]


def test_the_config_applies(replay, tmp_path):
    (tmp_path / "trial.toml").write_text("[estimator]\nstuck_count = 4\n")
    (found,), _ = replay(save(tmp_path / "a.jsonl", stuck(4)), "--json", "--config", tmp_path / "trial.toml")
    assert found["paused_at"] == 4


def test_refusals_repeated_entries_and_the_hosts_own_lines_count_for_nothing(replay, tmp_path):
    refusals = [
        each for _ in range(4) for each in call("make", "The user doesn't want to proceed", error=True)
    ]
    once = stuck(1)
    own = [entry("user", "<command-name>/cost</command-name>"), entry("user", "Caveat", isMeta=True)]
    (found,), _ = replay(save(tmp_path / "a.jsonl", [*refusals, *own, *once * 3]), "--json")
    assert (found["calls"], found["turns"], kinds(found)) == (5, 0, [])
    assert "stayed silent" in replay(tmp_path)[0]


@pytest.mark.parametrize("named", ["main.jsonl", "."])
def test_a_subagents_file_is_played_once_and_backs_its_roots_claims(replay, tmp_path, named):
    later = {**said("All tests pass."), "timestamp": "2027-01-15T09:00:00Z"}
    save(tmp_path / "main.jsonl", [entry("user", "Mend the tax"), *call("", tool="Agent"), later])
    save(tmp_path / "main" / "subagents" / "agent-a1.jsonl", stuck(isSidechain=True, agentId="a1"))
    found, _ = replay(tmp_path / named, "--json")
    assert [(each["run"], each["paused_at"]) for each in found] == [("main", None), ("agent-a1", 3)]
    assert kinds(found[0]) == [(1, "send_back")]


def test_damaged_lines_and_other_programs_files_are_skipped_and_counted(replay, tmp_path):
    odd = [
        entry("user", None),
        entry("assistant", [7, {"type": "tool_use"}]),
        entry("user", "Go", timestamp=[]),
    ]
    file = save(tmp_path / "a.jsonl", [*odd, *stuck()])
    file.write_bytes(b"[1]\n\xff\xfe{\n\n" + file.read_bytes() + b'{"type": "user", "mess')
    save(tmp_path / "other.jsonl", [{"type": "session_meta", "payload": {}}])
    (tmp_path / "binary.jsonl").write_bytes(bytes(range(256)))
    (tmp_path / "notes.txt").write_text("Not looked at")
    (found,), err = replay(tmp_path, "--json")
    assert found["paused_at"] == 3
    assert "3 damaged line(s), and 2 file(s)" in err


def test_with_no_argument_it_reads_the_users_own_and_writes_nothing(replay, scratch_home, monkeypatch):
    assert "has no conversations" in replay()[1]
    save(scratch_home / ".claude" / "projects" / "-srv-shop" / "mine.jsonl", stuck())
    save(scratch_home / "elsewhere" / "projects" / "-srv-shop" / "moved.jsonl", stuck())
    monkeypatch.chdir(scratch_home)
    before = {path: path.stat().st_mtime_ns for path in scratch_home.rglob("*")}
    assert [each["run"] for each in replay("--json")[0]] == ["mine"]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch_home / "elsewhere"))
    assert [each["run"] for each in replay("--json")[0]] == ["moved"]
    assert {path: path.stat().st_mtime_ns for path in scratch_home.rglob("*")} == before


def test_an_empty_folder_and_a_missing_path_say_so(replay, tmp_path):
    assert replay(tmp_path, "--json")[0] == []
    assert replay(tmp_path)[0] == "No conversation was found."
    assert "No such file" in replay(tmp_path / "gone")[1]


def test_a_secret_is_not_printed(replay, tmp_path):
    failures = (call("./login --password hunter2x9", "Exit code 1\nError: no", error=True) for _ in range(3))
    page, _ = replay(save(tmp_path / "a.jsonl", [each for pair in failures for each in pair]))
    assert "./login --password" in page
    assert "hunter2x9" not in page
