"""What a review or a pause is about, as the inbox and a review's own page both show it."""

from dialectic_mcp.rules.gate.loss import NOTHING_SEEN
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.replies import FindingView, SessionReply, View
from dialectic_mcp.service.reviews import actions, losses
from dialectic_mcp.service.views import findings
from dialectic_mcp.service.views.wording import Fact
from dialectic_mcp.service.work import Work


class Matter(View):
    """What is to be decided, and what led to it. Where a tool has the same field, it has the same name."""

    action: str | None = None
    folder: str | None = None
    why_held: str | None = None
    lost: list[str] | None = None
    blocked_because: str | None = None
    request: str | None = None
    recorded_cause: str | None = None
    operator_note: str | None = None
    issue_description: str | None = None
    findings: list[FindingView] | None = None
    root_cause: str | None = None

    @property
    def stakes(self) -> list[Fact]:
        """What an approval would allow: the action, its folder, why it is held and what it would lose."""
        any_folder = "Not known, so an approval holds in any" if self.action else ""
        blocked = f"Earlier, by the operator: {self.blocked_because}" if self.blocked_because else ""
        lost = "\n".join(self.lost or ())
        every = [
            Fact("Action", self.action or "", kind="action"),
            Fact("Folder", self.folder or any_folder, kind="whole"),
            Fact("Why held", self.why_held or "", kind="whole"),
            Fact("Would lose", lost, kind="whole" if lost == NOTHING_SEEN else "loss"),
            Fact("Blocked", blocked, kind="loss"),
        ]
        return [fact for fact in every if fact.text]

    def facts(self, *, whole: bool = False) -> list[Fact]:
        """List its facts, the stakes first. Unless `whole`, disputed findings are short."""
        # The issue of a dispute is only its finding's summary again.
        is_repeated = self.issue_description in [each.summary for each in self.findings or ()]
        every = [
            *self.stakes,
            *findings.in_dispute(self.findings, whole=whole),
            Fact("Request", self.request or ""),
            Fact("Cause", self.recorded_cause or "", kind="whole"),
            Fact("Pause note", self.operator_note or ""),
            Fact("Issue", "" if is_repeated else self.issue_description or ""),
            Fact("Root cause", self.root_cause or ""),
        ]
        return [fact for fact in every if fact.text]


def stakes_of(work: Work, review: Review) -> Matter:
    """Gather only what an approval of this review would allow."""
    why, lost = losses.why_and_lost(work, review)
    return Matter(
        action=review.action,
        folder=review.folder,
        why_held=why,
        lost=lost,
        blocked_because=actions.earlier_block(work, review),
    )


def of_session(session: SessionReply) -> Matter:
    """Pick the matter out of a whole review."""
    fields = dict(session) | dict(session.evidence)
    return Matter(**{name: fields[name] for name in Matter.model_fields})
