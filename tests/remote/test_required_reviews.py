"""`[review] before` is the server's policy, and holds on an agent's machine."""

from dialectic_mcp.hook.remote import asking
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.review.moves import Antithesis, Thesis
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.reviews import moves, opening
from dialectic_mcp.settings import load_settings
from dialectic_mcp.worktree import changes
from tests.http.replicas import replica
from tests.projects import BUGGY, MENDED, TAX, Project
from tests.remote.machines import Conversation
from tests.reviewers import models


def test_a_push_and_a_plan_wait_for_their_reviews_and_an_outage_approves_no_push(tmp_path, monkeypatch):
    monkeypatch.setattr(asking, "PATIENCE", 30.0)
    project = Project(tmp_path / "shop", {"tax.py": TAX})
    project.publish()
    project.write({"tax.py": MENDED})
    project.commit()
    db, config = str(tmp_path / "server.db"), tmp_path / "config.toml"
    with models.serving() as model:
        model.replies = [models.Handler.hang]
        reviewer = f'[reviewer]\nbase_url = "{model.settings["base_url"]}"\nmodel = "judge"\n'
        config.write_text(f'[review]\nbefore = ["push", "plan"]\n{reviewer}')
        with replica(db, "--config", config) as server, Service(load_settings(db, config=config)) as service:
            chat = Conversation(server.url, service.write(tokens.add, "builder"), project.folder)
            assert 'changes="origin/main"' in chat.denial("git push")

            request = opening.ReviewRequest(
                changes="HEAD~1", work=changes.freeze(str(project.folder), "HEAD~1")
            )
            service.write(
                moves.request_review, Caller("author", "configured"), request, Thesis("Round the tax")
            )
            service.write(
                moves.make_move, Caller("peer", "configured"), Antithesis("I traced it with 105 cents")
            )
            assert chat.denial("git push") is None
            assert "get_session" in chat.denial(tool="ExitPlanMode", plan="Copy the orders.")

    project.write({"tax.py": BUGGY})
    assert chat.denial("git commit -am Again && git push")
    assert chat.denial(tool="ExitPlanMode", plan="Copy the orders.") is None
    assert chat.warning
