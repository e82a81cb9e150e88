from pathlib import Path

import pytest
from sqlalchemy import make_url

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import load_settings

CLEAN = '[review]\nrounds = 2\n\n[gate]\nhigh_stakes = ["rm *"]\n'


def load(tmp_path, content):
    (path := tmp_path / "config.toml").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return load_settings(config=path)


@pytest.mark.parametrize(
    "saved",
    [CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, f"\n\n{CLEAN}\n\n", CLEAN.replace('["rm *"]', '"rm *"')],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, saved):
    settings = load(tmp_path, saved)
    assert (settings.review.rounds, settings.gate.high_stakes) == (2, ("rm *",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[review]\nround = 2", r"line 2: unknown key review.round \(did you mean review.rounds"),
        ("[estimator]\nnonsense = 2", "line 2: unknown key estimator.nonsense"),
        ("\n[reveiw]\nrounds = 2", "line 2: unknown key reveiw"),
        ("# rounds = 1\n[review]\n'rounds' = 9", "line 3: review.rounds"),
        ("\ufeff[review]\r\n\r\npeer_wait = nan\r\n", "line 3: review.peer_wait"),
        ("review.rounds = 2\nnotify = { timeout = 0 }", "line 2: notify.timeout"),
        ("[notify]\ntimeout = 5\n[reviewer]\ntimeout = 0", "line 4: reviewer.timeout"),
        ("[gate]\nprompt = 7\nallow = [\n1,\n]", "line 3: gate.allow.0.*; line 2: gate.prompt"),
        ("[review]\n\nrounds = ", "line 3"),
        ('\n[reviewer]\nbase_url = "http://localhost/v1"', "line 2: .*needs model"),
        ('[reviewer]\ncommand = "claude -p"', "line 2: reviewer.command.*list"),
        (CLEAN.encode("utf-16"), "line 1: .*UTF-8"),
        (CLEAN.encode("utf-16-le"), "line 1"),
        (b"\n# caf\xe9", "line 2: .*UTF-8"),
        (CLEAN.replace('"rm *"', "“rm *”"), "line 5"),
        ('[gate]\nhigh_stakes = "rm *”', "line 2"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(tmp_path, content, cause):
    with pytest.raises(Refusal, match=f"config.toml: {cause}"):
        load(tmp_path, content)


def test_a_named_file_must_exist_but_the_default_need_not(tmp_path):
    assert load_settings().review.rounds == 3
    with pytest.raises(Refusal, match="No such file"):
        load_settings(config=tmp_path / "missing.toml")


def test_a_password_may_hold_an_at_sign():
    url = make_url(locate("postgresql://me:s3@cr@t@host/db").target)
    assert (url.password, url.host) == ("s3@cr@t", "host")


def test_the_home_of_an_unknown_user_is_just_a_missing_file():
    with pytest.raises(Refusal, match="No such file"):
        load_settings(config="~nobody-has-this-name/config.toml")


def test_a_flag_wins_over_the_environment(monkeypatch):
    monkeypatch.setenv("DIALECTIC_AGENT", "from-environment")
    assert (load_settings().agent, load_settings(agent="from-flag").agent) == (
        "from-environment",
        "from-flag",
    )


def test_the_default_database_does_not_depend_on_the_directory(tmp_path, monkeypatch):
    here = locate(None)
    monkeypatch.chdir(tmp_path)
    assert locate(None) == here
    assert locate("a.db").path == locate("sqlite:///a.db").path == Path.cwd() / "a.db"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgres://me:s3cr@t@host:5/db", "postgresql://me@host:5/db"),
        (
            "postgresql+psycopg://me@host/db?password=s3cr&sslmode=require",
            "postgresql://me@host/db?sslmode=require",
        ),
    ],
)
def test_a_location_never_shows_its_password(url, shown):
    assert str(locate(url)) == repr(locate(url)) == shown
