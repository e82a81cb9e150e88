from tests.clients import dialectic

TURNS = [
    "denied: changes need a review",
    "tax.py:5: major",
    "tax.py:5: fixed",
    "main -> main",
    "AssertionError: 1998 != 1999",
    "sent back: The message says that the tests pass",
    "paused your work",
    "I cannot agree yet",
    "resume, by agreement",
    "denied: this call goes against your agreed term",
    "OK",
    "says nothing",
    "was met",
]


def test_the_demo_tells_the_whole_story_on_three_screens_and_leaves_nothing_behind(scratch_home, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("DIALECTIC_DB", str(scratch_home / "mine.db"))
    result = dialectic("demo", cwd=scratch_home)
    assert (result.returncode, result.stderr) == (0, "")
    told = " ".join(result.stdout.split())
    for turn in TURNS:
        _, found, told = told.partition(turn)
        assert found, turn
    assert len(result.stdout.splitlines()) <= 80
    assert [path for path in scratch_home.rglob("*") if path.is_file()] == []
