from pathlib import Path

import pytest
from sqlalchemy import make_url

from dialectic_mcp.location import locate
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
        ("[review]\nround = 2", r"unknown key review.round \(did you mean review.rounds"),
        ("[estimator]\nnonsense = 2", "unknown key estimator.nonsense"),
        ("[reveiw]\nrounds = 2", "unknown key reveiw"),
        ("[review]\nrounds = 9", "review.rounds"),
        ("[review]\npeer_wait = nan", "review.peer_wait"),
        ("[review]\n\nrounds = ", "line 3|end of document"),
        ('[reviewer]\nbase_url = "http://localhost/v1"', "needs model"),
        ('[reviewer]\ncommand = "claude -p"', "reviewer.command.*list"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.encode("utf-16-le"), "UTF-8"),
        (CLEAN.replace('"rm *"', "“rm *”"), "line 5.*curly quotes"),
        ('[gate]\nhigh_stakes = "rm *”', "curly quotes"),
        ("# The team’s list\n[gate\n", r"line 2, column \d+\)\.$"),
    ],
)
def test_a_fault_is_named(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause):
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
