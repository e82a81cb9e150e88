"""Findings and their disputes, as the operator reads them."""

LONG = "The pool is sized in the config. " * 300


def dispute(world):
    ann, bob = world.agent("ann"), world.agent("bob")
    old = ann.record_finding(summary=LONG, subject="pool", value="9" * 500, details="Read in db.toml")
    new = bob.record_finding(summary="The pool holds 60", subject="pool", value=60)
    bob.thesis([])
    ann.object([f"The log of worker {number} is from staging" for number in range(20)])
    bob.end_review(end="escalate", reasoning="A person should read the config")
    return old["finding_id"], new["session_id"]


def test_a_list_fits_the_terminal_and_one_finding_is_whole(local, monkeypatch):
    old, _ = dispute(local.world)
    assert LONG.strip() in local("findings")
    monkeypatch.setenv("COLUMNS", "80")
    lines = local("findings").splitlines()
    assert len(lines) < 20
    assert max(map(len, lines)) <= 80
    assert local("findings", old).count("config.") == 300


def test_a_limit_is_a_count(local):
    dispute(local.world)
    assert len(local.json("findings", "-n", "1")) == 1
    assert "There are more" in local.run("findings", "-n", "1").err
    assert "not a count" in local.fails("findings", "--limit", "9" * 30)


def test_the_inbox_keeps_a_dispute_to_one_screen_and_show_has_it_all(local, monkeypatch):
    old, session_id = dispute(local.world)
    monkeypatch.setenv("COLUMNS", "80")
    inbox = local("inbox")
    assert len(inbox.splitlines()) <= 24
    assert inbox.count("The pool holds 60") == 1
    assert "and 17 more" in inbox
    assert "Read in db.toml" in local("show", session_id)
    receipt = " ".join(local("decide", session_id, "resume", "-r", "I read it").split())
    assert f"{old} by ann, superseded" in receipt
    assert "by bob, current" in receipt
