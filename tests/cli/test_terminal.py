"""What holds for every command: its width, others' text, failures, pipes and completion."""

import os
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len

from dialectic_mcp.cli.app import run
from tests.cli.console import escalated
from tests.clients import DIALECTIC
from tests.world import LIFTING, on_probation

STEERING = "[bold]\x1b[2J\x9b31m\u202e\r:smile:[/nope]"
STYLE = re.compile("\x1b\\[[0-9;]*m")


def every_page(local, name, session_id):
    pages = [("inbox",), ("sessions",), ("agents",), ("agent", name), ("show", session_id), ("stats",)]
    return {page[0]: local(*page) for page in pages}


def test_pages_fit_80_columns_and_cut_no_id_or_command(local, monkeypatch):
    on_probation(local.world, LIFTING)
    name = "端末" * 50
    session_id = escalated(local.world.agent(name, cwd="/deep" * 40), "x" * 300)
    command = local.json("inbox")[0]["operator_command"]
    monkeypatch.setenv("COLUMNS", "80")
    pages = every_page(local, name, session_id)
    assert {line for page in pages.values() for line in page.splitlines() if cell_len(line) > 80} == {command}
    assert all(session_id in pages[page] for page in ("inbox", "sessions", "agent", "show"))
    assert "x" * 300 in "".join(pages["inbox"].split())


def test_a_pipe_gets_whole_names(local):
    name = "claude-code-" + "0123456789" * 8
    escalated(local.world.agent(name))
    assert name in local("sessions")
    assert name in local("agents")


@pytest.mark.parametrize("colour", [{}, {"FORCE_COLOR": "1"}, {"FORCE_COLOR": "1", "NO_COLOR": "1"}])
def test_what_agents_wrote_stays_text(local, monkeypatch, colour):
    name = "[red]:smile:"
    agent = local.world.agent(name, cwd=STEERING, client=STEERING)
    agent.succeed(summary=STEERING)
    session_id = escalated(agent, f"{STEERING}\ndialectic forged")
    for key, value in {"TERM": "xterm", "COLUMNS": "200", **colour}.items():
        monkeypatch.setenv(key, value)
    for command, page in every_page(local, name, session_id).items():
        text = STYLE.sub("", page) if colour else page
        assert text.replace("\n", "").isprintable()
        assert "\ndialectic forged" not in text
        assert command == "stats" or (name in text and "[bold]\\x1b[2J" in text)
        assert ("\x1b[33m" in page) <= (colour == {"FORCE_COLOR": "1"})


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["sesions"], "sessions"),
        (["sessions", "--jsn"], "--json"),
        (["sessions", "--since", "3x"], "90m"),
        (["sessions", "--since", "-2h"], "90m"),
        (["sessions", "--limit", "0"], "--limit"),
        (["sessions", "--phase", "done"], "resolved"),
        (["sessions", "--agent", "nobody"], "not_found"),
        (["show"], "ID"),
        (["show", "abc"], "not_found"),
        (["decide", "abc", "resume"], "--reason"),
        (["pause", "a\nb\x1b", "--reason", "Why"], "not_found"),
        (["pause", "a", "--reason", "caf\udce9"], "UTF-8"),
    ],
)
def test_a_failure_is_one_line(local, arguments, named):
    assert named in local.fails(*arguments)


@pytest.mark.parametrize(
    "command",
    [
        *("inbox", "sessions", "show a", "agents", "agent a", "stats", "watch", "review a"),
        *("decide a block -r why", "attest a.1 --met --note seen", "pause a -r why", "resume a -r why"),
    ],
)
def test_a_mistyped_database_is_not_created(local, tmp_path, command):
    assert "no database" in local.fails(*command.split(), "--db", str(tmp_path / "typo" / "x.db"))
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize("command", ["inbox", "sessions", "agents"])
def test_the_default_database_starts_empty(capsys, command):
    with pytest.raises(SystemExit) as ended:
        run([command, "--json"])
    assert (ended.value.code, capsys.readouterr().out) == (0, "[]\n")


def test_a_shell_completes_ids_and_names(local, monkeypatch, capsys):
    _, _, session_id = on_probation(local.world, [*LIFTING, "Add a regression test for the retry bug"])
    local.world.agent("author; reboot")

    def completions(line):
        words = line.format(db=local.world.db).split(" ")
        monkeypatch.setenv("_DIALECTIC_COMPLETE", "complete_bash")
        monkeypatch.setenv("COMP_WORDS", " ".join(["dialectic", *words]))
        monkeypatch.setenv("COMP_CWORD", str(len(words)))
        with pytest.raises(SystemExit):
            run([])
        return capsys.readouterr().out.split()

    assert completions(f"show --db {{db}} {session_id[:2]}") == [session_id]
    assert completions("--db {db} pause au") == ["author"]
    assert completions("sessions --db {db} --agent ") == ["author", "reviewer"]
    assert completions("attest --db {db} ") == [f"{session_id}.2"]
    assert completions(f"decide {session_id} b") == ["block"]
    assert completions("show --db {db}.typo ") == []


def test_help_shows_no_python_types(capsys):
    with pytest.raises(SystemExit):
        run(["replay", "--help"])
    shown = STYLE.sub("", capsys.readouterr().out)
    assert re.search(r"--config +FILE", shown)
    assert not re.search("<bool>|<list", shown)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *DIALECTIC[1:], "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.stdout.index(" install ") < ran.stdout.index(" inbox ") < ran.stdout.index(" serve ")
    assert "typer" in loaded
    assert not {"mcp", "sqlalchemy", "pydantic", "numpy"} & loaded


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(local, flags):
    escalated(local.world.agent("author"))
    reader, writer = os.pipe()
    os.close(reader)
    command = [*DIALECTIC, "inbox", "--db", local.world.db, *flags]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False, timeout=60)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")
