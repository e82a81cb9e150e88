def test_the_page_says_that_a_conceded_dispute_is_among_the_blocks(local):
    ann, bob = local.world.agent("ann"), local.world.agent("bob")
    assert "unopposed" not in local("stats")
    for agent, value in ((ann, "30"), (bob, "60"), (ann, "60")):
        agent.record_finding(summary=f"The timeout is {value} seconds", subject="timeout", value=value)
    assert local.json("stats")["ended_by"]["block"] == {"withdrawn": 1}
    assert "won unopposed" in local("stats")
