import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from dialectic_mcp.cli.replay import replay
from dialectic_mcp.replay.figures import share
from dialectic_mcp.rules.errors import Refusal

BAD = {"kind": "test", "action": "make test", "result": "2 failed", "ok": False}
GOOD = {**BAD, "result": "passed", "ok": True}
RUNS = [
    {"run": "stuck", "success": False, "steps": [BAD] * 4},
    {"run": "stuck at the end", "success": False, "steps": [BAD] * 3},
    {"run": "red-green", "success": True, "steps": [BAD, GOOD] * 3},
    {"run": "ungraded", "steps": [{"action": "ls", "ok": True}]},
]
PAUSES = [{"run": run["run"], "paused_at": at} for run, at in zip(RUNS, [3, 3, None, None], strict=True)]


def lines(runs):
    return "".join(json.dumps(run) + "\n" for run in runs).encode()


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(replay)

    def invoke(content, *options, config=""):
        (tmp_path / "config.toml").write_text(config)
        if content is not None:
            (tmp_path / "runs.jsonl").write_bytes(content)
        arguments = [str(tmp_path / "runs.jsonl"), "--config", str(tmp_path / "config.toml"), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False, env={"COLUMNS": "100"}).stdout

    return invoke


@pytest.mark.parametrize(
    "content",
    [
        lines(RUNS),
        lines(RUNS).rstrip(),
        b"\xef\xbb\xbf\r\n" + lines(RUNS).replace(b"\n", b"\r\n \r\n"),
        lines(RUNS).replace(b'"test"', b'"Test"'),
        lines({**each, "success": None} for each in RUNS),
        lines({**each, "success": True} for each in RUNS),
    ],
)
def test_json_gives_the_step_of_each_pause(run, content):
    assert json.loads(run(content, "--json")) == PAUSES


def test_the_policy_stands_beside_the_baseline(run):
    shown = [" ".join(line.split()) for line in run(lines(RUNS)).splitlines()]
    assert "stuck: 4 steps, failed, paused at 3 (stuck), baseline at 3" in shown
    assert "red-green: 6 steps, succeeded, not paused, baseline at 5" in shown
    assert "Failing runs caught 1/2 50.0% [9.5, 90.5] 1/2 50.0% [9.5, 90.5]" in shown
    assert "False pauses 0/1 0.0% [0.0, 79.3] 1/1 100.0% [20.7, 100.0]" in shown


def test_the_settings_apply(run):
    shown = run(lines(RUNS[:2]), "--json", config="[estimator]\nstuck_count = 4")
    assert [each["paused_at"] for each in json.loads(shown)] == [4, None]


def test_no_runs_and_no_steps(run):
    assert json.loads(run(b"\n", "--json")) == []
    assert run(b"") == "The file holds no runs.\n"
    assert "0/1" in run(lines([{"run": "a", "steps": []}]))


def test_a_name_stays_text(run):
    content = lines([{"run": "[red]\x1b[2J\nx\ud800", "steps": [{**BAD, "action": "\ud800"}] * 3}])
    assert run(content).startswith(r"[red]\x1b[2J\nx\ud800: 3 steps")
    assert json.loads(run(content, "--json"))[0]["run"] == "[red]\x1b[2J\nx\ud800"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"run": "a", "steps": [', "not JSON"),
        (b'{"run": "\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        (b"[]", "expected an object"),
        (b'{"steps": []}', '"run" must be'),
        (b'{"run": "a"}', '"steps" must be'),
        (b'{"run": "a", "steps": [], "success": "no"}', '"success" must be'),
        (b'{"run": "a", "steps": [3]}', "step 1 must be"),
        (lines([{"run": "a", "steps": [GOOD, {"ok": True}]}]), '"action" of step 2'),
        (lines([{"run": "a", "steps": [{**BAD, "result": []}]}]), '"result" of step 1'),
        (lines([{"run": "a", "steps": [{**BAD, "ok": 0}]}]), '"ok" of step 1'),
        (lines([{"run": "a", "steps": [{**BAD, "kind": "think"}]}]), '"kind" of step 1'),
    ],
)
def test_a_fault_names_its_line(run, line, cause):
    with pytest.raises(Refusal, match=f"runs.jsonl, line 3: .*{cause}"):
        run(lines(RUNS[:1]) + b"\n" + line)


def test_a_missing_file_is_named(run):
    with pytest.raises(Refusal, match=r"not_found: .*runs\.jsonl"):
        run(None)


def test_wilson_interval():
    found = share(np.arange(100) < 10)
    assert (found.count, round(found.low, 4), round(found.high, 4)) == (10, 0.0552, 0.1744)
