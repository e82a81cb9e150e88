"""The internal dialectic's critic: the brief that it argues from, and the strawmen that it may not raise."""

from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import text
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Antithesis

DEFAULT_TEMPERATURE = 0.5
STRAWMAN_BELOW = 0.2
CRITICS_IN_A_BRIEF = 3
QUOTED = 200

# From the coldest, which tests evidence and details, to the hottest, which attacks the premises.
# A claim may explain a failure or argue for a decision, so each question has to fit both.
_CRITICS = (
    (
        "auditor",
        "Which observation, number or source supports {}?",
        "What in it was assumed and never checked?",
    ),
    (
        "tester",
        "In which situation, at which scale or with which timing does {} not hold?",
        "Which cheap check would show that now?",
    ),
    ("maintainer", "If you act on {}, what else does that touch?", "What breaks first, and who notices?"),
    (
        "diagnostician",
        "What is the strongest alternative to {}, given the same facts?",
        "What would decide between the two?",
    ),
    (
        "historian",
        "A month on, relying on {} has proved a mistake. What happened?",
        "Which early sign was passed over?",
    ),
    ("sceptic", "On which unstated premise does {} rest?", "What is left if that premise is wrong?"),
    (
        "adversary",
        "What is the best case for the opposite of {}?",
        "Why is the opposite course the better one?",
    ),
)
# Words of doubt that fit any thesis, and so contradict none.
_GENERIC = text.topic(
    "maybe perhaps possibly possible probably potential potentially really very quite some any all other "
    "another more further additional enough always never what how why which sure certain seems seem think "
    "thought believe wrong right correct incorrect true false good bad better best worse work works working "
    "fail fails failure risk risks risky issue issues problem problems concern concerns concerned mistake "
    "error errors thing things something anything everything approach plan idea solution thesis claim "
    "argument reasoning analysis assumption assumptions alternative alternatives option options way ways "
    "consider considered considering overlooked missed missing need needs needed careful carefully edge "
    "case cases unknown unexpected unforeseen consequences evidence flawed flaw flaws hold go going happen "
    "exist improve improved improvement optimal ideal fully entirely completely whole about just well out "
    "disagree agree convinced doubt doubts know unclear side effects factors account into take taken here "
    "too also still yet nothing perfect general overall downsides drawbacks thoroughly valid sound"
)
_NEGATION = frozenset("not no never nor cannot t without neither false".split())


@immutable
class Critic:
    """One entry of a brief: the critic's name (`voice`), the id of the claim that it attacks, and its questions."""

    voice: str
    claim: str
    questions: list[str]


def brief(review: Review) -> list[Critic]:
    """Share out all the claims among the neighbouring critics that suit the temperature.

    Every claim is questioned and every critic speaks. Each round, another critic begins.
    """
    temperature = DEFAULT_TEMPERATURE if review.temperature is None else review.temperature
    first = round(temperature * (len(_CRITICS) - CRITICS_IN_A_BRIEF))
    critics = []
    for place in range(max(len(review.claims), CRITICS_IN_A_BRIEF)):
        name, opening, follow_up = _CRITICS[first + (place + review.syntheses) % CRITICS_IN_A_BRIEF]
        claim = review.claims[place % len(review.claims)]
        quote = clipped(claim.text, QUOTED)
        critics.append(Critic(name, claim.id, [opening.format(f'"{quote}"'), follow_up]))
    return critics


def require_real_objection(review: Review, move: Antithesis) -> None:
    """Refuse an antithesis with no concern, or with one that is generic, too short or a repeat."""
    if not move.concerns:
        raise Refusal(
            "weak_argument", "a critic raises at least one concern. Answer a question of the brief."
        )
    earlier = [concern.text for concern in review.concerns]
    claims = [claim.text for claim in review.claims]
    for number, concern in enumerate(move.concerns, 1):
        if len(text.topic(concern) - _GENERIC) < 2 and len(text.words(concern)) > 1:
            fault = "would fit any thesis. Name the fact, input or cause that contradicts the claim"
        elif len(text.words(concern)) <= 1 and len(concern) < 12:
            fault = "is too short to argue anything. Say what contradicts the claim"
        elif any(_says_the_same(concern, claim) for claim in (*claims, " ".join(claims))):
            fault = "restates the thesis. Say what would make the claim false"
        elif any(_says_the_same(concern, other) for other in earlier):
            fault = "repeats an earlier concern. Attack another claim, or bring a new fact"
        else:
            earlier.append(concern)
            continue
        raise Refusal("weak_argument", f"concern {number} {fault}.")


def _says_the_same(new: str, old: str) -> bool:
    """Say whether `new` brings next to no subject of its own, and does not negate `old`."""
    subject = text.topic(new) - _GENERIC
    negates = bool(_NEGATION.intersection(text.words(new))) and not _NEGATION.intersection(text.words(old))
    return not negates and len(subject - text.topic(old)) <= len(subject) // 6
