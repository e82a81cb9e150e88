def test_the_page_keeps_a_conceded_dispute_apart_from_the_blocks(local):
    ann, bob = local.world.agent("ann"), local.world.agent("bob")
    assert "unopposed" not in local("stats")
    for agent, value in ((ann, "30"), (bob, "60"), (ann, "60")):
        agent.record_finding(summary=f"The timeout is {value} seconds", subject="timeout", value=value)
    assert local.json("stats")["ended_by"]["block"] == {"withdrawn": 1}
    page = " ".join(local("stats").split())
    assert "block 0 0% escalate 0 0% withdrawn 1 100%" in page
    assert "won unopposed" in page
