"""`dialectic reviewer`, as a user types it."""

import os
import re
import sys
import tomllib

import pytest

from dialectic_mcp.cli.app import run
from dialectic_mcp.cli.install import install
from dialectic_mcp.install import doctor_checks
from dialectic_mcp.settings import ReviewerTable, default_config, load_settings
from tests.reviewers.models import KEY, Handler, answer, completion

CONFIG = """\
# My settings.
[reviewer]  # who reviews
base_url = "http://127.0.0.1:1/v1"
model = "old"
api_key_env = "OLD_KEY"
timeout = 30  # it is slow
excerpts = false

# What needs a review.
[gate]
high_stakes = ["./deploy *"]
"""


@pytest.fixture
def dialectic(capsys):
    """Run the command, and return its error, if any, and all that it printed."""

    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            run(list(map(str, arguments)))
        return ended.value.code or "", "".join(capsys.readouterr())

    return call


@pytest.fixture
def choose(dialectic, endpoint):
    return lambda *more: dialectic("reviewer", endpoint.settings["base_url"], "--model", "judge", *more)


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text(CONFIG)
    return path


@pytest.mark.parametrize("verdict", ["agree", "disagree", "block", "escalate"])
def test_an_endpoint_that_answers_is_saved(choose, endpoint, monkeypatch, verdict):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    endpoint.replies = [answer(verdict)]
    error, said = choose("--api-key-env", "JUDGE_KEY")

    assert not error
    assert all(part in said for part in (verdict, str(default_config()), "excerpts = true", "Restart"))
    assert load_settings().reviewer == ReviewerTable(
        **endpoint.settings, api_key_env="JUDGE_KEY", excerpts=True, code=True
    )
    assert endpoint.headers[0]["authorization"] == f"Bearer {KEY}"
    assert KEY not in said + default_config().read_text()
    assert not load_settings().db.path.exists()


def test_leave_to_approve_is_given_by_the_flag_and_passes_to_no_later_reviewer(choose, endpoint):
    endpoint.replies = [answer(), answer()]
    choose("--may-approve")
    assert load_settings().reviewer.may_approve
    choose()
    assert not load_settings().reviewer.may_approve


def test_the_rest_of_the_file_stays_and_the_old_key_goes(choose, endpoint, config, monkeypatch):
    monkeypatch.setenv("OLD_KEY", KEY)
    endpoint.replies = [answer(), answer()]
    assert not choose("--config", config)[0]

    expected = CONFIG.replace("http://127.0.0.1:1/v1", endpoint.settings["base_url"]).replace(
        '"old"', '"judge"'
    )
    expected = expected.replace("[gate]", "code = true\n[gate]")
    assert config.read_text() == expected.replace('api_key_env = "OLD_KEY"\n', "").replace("false", "true")
    assert "authorization" not in endpoint.headers[0]
    assert not default_config().exists()
    _, said = choose("--config", config)
    assert "already" in said
    assert "Restart" not in said


@pytest.mark.parametrize(
    "text",
    [
        '[reviewer]\ncli = "claude"\ncommand = ["/bin/claude"]\n\n# Mine.\n[gate]\n',
        '# Mine.\nreviewer = { command = ["judge"] }\n',
        '# Mine.\nreviewer.command = ["judge"]\n[gate]\n',
        "\ufeff# Mine.\r\n[gate]\r\n",
    ],
)
def test_any_layout_takes_it(choose, endpoint, config, monkeypatch, text):
    config.write_bytes(text.encode())
    monkeypatch.setenv("DIALECTIC_CONFIG", str(config))
    endpoint.replies = [answer()]
    assert not choose()[0]
    assert load_settings().reviewer == ReviewerTable(**endpoint.settings, excerpts=True, code=True)
    assert "# Mine." in config.read_text()


@pytest.mark.parametrize(
    ("cause", "replies"),
    [
        ("unauthorized: .*Wrong key", [(401, f"Wrong key {KEY}")]),
        ("bad_request: .*No such model", [(404, "No such model")]),
        ("unparsable: .*I agree", [completion("I agree")]),
        ("refused_answer: .*vague", [answer(conditions=["Be more careful"])] * 2),
        ("timeout: ", [Handler.hang]),
    ],
)
def test_a_failure_names_its_cause_and_saves_nothing(choose, endpoint, config, monkeypatch, cause, replies):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    endpoint.replies = list(replies)
    seconds = 0.3 if replies == [Handler.hang] else 30
    error, said = choose("--config", config, "--api-key-env", "JUDGE_KEY", "--timeout", seconds)
    assert re.match(cause, error)
    assert KEY not in error + said
    assert config.read_text() == CONFIG
    assert list(config.parent.iterdir()) == [config]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("http://me:hunter2@{host}/v1 --model m", "login or a query"),
        ("http://hunter2@{host}/v1 --model m", "login or a query"),
        ("http://{host}/v1?key=hunter2 --model m", "login or a query"),
        ("http://{host}/v1 --model m --api-key-env sk-hunter2", "a name, not a key"),
        ("http://{host}/v1 --model m --api-key-env hunter2", "missing_key"),
        ("http://{host}/v1 --model m --timeout nan", "above 0"),
        ("http://{host}/v1", "needs --model"),
        ("http://[hunter2", "Name one of claude, codex, gemini"),
        ("copilot", "Name one of claude, codex, gemini"),
        ("claude --api-key-env KEY", "its own login"),
        ("codex", "no program named codex"),
    ],
)
def test_bad_arguments_are_refused_and_not_repeated(
    dialectic, endpoint, monkeypatch, tmp_path, arguments, cause
):
    monkeypatch.setenv("PATH", str(tmp_path))
    error, said = dialectic("reviewer", *arguments.format(host=f"127.0.0.1:{endpoint.server_port}").split())
    assert cause in error
    assert "hunter2" not in error + said
    assert endpoint.requests == []
    assert not default_config().exists()


@pytest.mark.parametrize("text", ["[reviewer", "reviewer = 1", "[gaet]"])
def test_a_broken_config_is_refused_before_the_model_is_called(choose, endpoint, config, text):
    config.write_text(text)
    assert choose("--config", config)[0].startswith(f"bad_config: {config}")
    assert (endpoint.requests, config.read_text()) == ([], text)


def test_an_edit_during_the_trial_is_kept(choose, endpoint, config):
    def edit_and_answer(_):
        config.write_text(CONFIG + "[review]\nrounds = 2\n")
        return answer()

    endpoint.replies = [edit_and_answer]
    assert not choose("--config", config)[0]
    assert tomllib.loads(config.read_text())["review"] == {"rounds": 2}


def test_doctor_names_the_command(tmp_path):
    assert "`dialectic reviewer`" in doctor_checks.reviewer(ReviewerTable(), os.environ).detail
    gone = ReviewerTable(cli="gemini", command=("/bin/sh", str(tmp_path / "gemini")))
    check = doctor_checks.reviewer(gone, os.environ)
    assert (check.status, check.fix) == ("fail", "Run `dialectic reviewer` again.")


@pytest.mark.parametrize(
    ("terminal", "typed", "chosen"), [(True, " Codex", ["codex"]), (True, "", []), (False, "codex", [])]
)
def test_install_offers_a_cli_only_on_a_terminal(terminal, typed, chosen, monkeypatch, capsys):
    tried = []
    monkeypatch.setattr("dialectic_mcp.cli.reviewer.reviewer", lambda choice, config: tried.append(choice))
    monkeypatch.setattr("shutil.which", lambda name, **_: name if name == "codex" else None)
    monkeypatch.setattr("builtins.input", lambda _: typed)
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: terminal)
    install("gemini")
    assert tried == chosen
