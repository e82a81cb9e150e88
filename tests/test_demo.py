from tests.clients import dialectic


def test_the_demo_tells_the_whole_story_and_leaves_nothing_behind(scratch_home):
    result = dialectic("demo")
    assert (result.returncode, result.stderr) == (0, "")
    turns = ["-> guide", "-> pause", "-> refused: bad_conditions", "-> counter-offer", "-> resume", "-> kept"]
    places = [result.stdout.index(turn) for turn in turns]
    assert places == sorted(places)
    assert not list(scratch_home.rglob("*.db"))
