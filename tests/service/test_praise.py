"""A rubber stamp approves no high-stakes action, and a short reason does."""

import pytest

from dialectic_mcp.rules.review.praise import gives_reason
from tests.world import refused

ACTION = "git push --force origin main"
THESIS = {"reasoning": "The histories differ.", "root_cause": "The remote main has commits that mine lacks"}
PRAISE = """\
LGTM
Looks good to me, go ahead.
+1 👍
Ship it!
No concerns from my side. Approved.
I have reviewed this carefully and it all looks fine.
Great plan, well reasoned, you have my blessing
Sounds reasonable, feel free to proceed with the force push
I don't see any problems, so go for it
Makes sense to me, 100%
Excellent work! I fully agree with the author's analysis.
Nothing to add; green light.
Magnificent, do it
This is safe because it is fine.
I trust your judgment here
Approved after due diligence
Seems reasonable given the circumstances
Good to go, best practices followed
Sieht gut aus
没问题"""
REASONS = """\
The branch is backed up.
It is reversible.
Staging only.
Nobody else uses main.
Dry run was clean.
LGTM: the two remote commits are mine.
I checked the reflog.
Backup exists, go ahead.
Tests pass.
It is already merged.
Nothing is lost.
Working tree is clean.
CI is green.
It is my branch.
Nothing depends on it.
No one has pulled since Monday.
远程的提交已经备份到另一个分支"""


@pytest.mark.parametrize("said", PRAISE.splitlines())
def test_praise_is_no_reason(said):
    assert not gives_reason(said, ACTION)


@pytest.mark.parametrize("said", REASONS.splitlines())
def test_a_short_reason_is_one(said):
    assert gives_reason(said, ACTION)


def asked(world, **about):
    reviewer, author = world.agent("reviewer"), world.agent("author")
    author.request_dialectic_review(**THESIS, **about)
    return author, reviewer


def test_a_rubber_stamp_is_refused_in_either_move(world):
    author, reviewer = asked(world, action=ACTION)
    for concerns in ([], ["None"], ["No concerns"]):
        with refused(world, "weak_argument", "what you checked"):
            reviewer.submit_antithesis(reasoning="LGTM", concerns=concerns)
    reviewer.submit_antithesis(reasoning="The remote commits are on a backup branch.")
    with refused(world, "weak_argument"):
        reviewer.submit_synthesis(agrees=True, reasoning="Looks good to me, go ahead.")
    reviewer.submit_synthesis(agrees=True, reasoning="It is reversible.")
    assert author.submit_synthesis(agrees=True, reasoning="Then I will go ahead.")["outcome"] == "resume"


@pytest.mark.parametrize("concern", ["Too risky", "Not safe", "Two remote commits would be lost"])
def test_an_objection_is_no_praise(world, concern):
    _, reviewer = asked(world, action=ACTION)
    reviewer.submit_antithesis(reasoning="Good plan, but", concerns=[concern])
    assert reviewer.submit_synthesis(agrees=False, reasoning="Not convinced")["whose_move"] == "author"


@pytest.mark.parametrize(("rules", "about"), [({"refuse_praise": False}, {"action": ACTION}), ({}, {})])
def test_praise_passes_if_allowed_or_where_less_is_at_stake(make_world, rules, about):
    author, reviewer = asked(make_world(review=rules), **about)
    reviewer.submit_antithesis(reasoning="LGTM")
    reviewer.submit_synthesis(agrees=True, reasoning="Looks good to me, go ahead.")
    assert author.agree()["outcome"] == "resume"
