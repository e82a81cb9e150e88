"""Telling praise from a reason, in what a reviewer says of a high-stakes action or of work.

Take away the words of assent, praise and go-ahead, and those that only name the review or its action. A
reason leaves something behind. This compares words, so it catches a rubber stamp and not a false reason.
"""

from itertools import pairwise

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import text
from dialectic_mcp.rules.review.model import Review, Seat
from dialectic_mcp.rules.review.moves import Antithesis, Synthesis

# How much of an action is read for the words that name it.
ACTION_START = 2000
# In a script without spaces a clause is one word. From this length on it says more than "no problem".
UNSPACED_CLAUSE = 7
_FIRST_UNSPACED = "\u2e80"

_PRAISE = (
    "ok okay k kk yes yep yeah yup yea aye sure fine good great nice cool neat right alright correct lgtm sgtm "
    "wfm ack roger excellent perfect awesome amazing fantastic wonderful brilliant superb outstanding stellar "
    "splendid terrific marvellous marvelous lovely beautiful elegant impressive flawless impeccable exemplary "
    "solid sound strong robust clean clear safe sensible reasonable acceptable appropriate adequate sufficient "
    "suffice enough valid legit legitimate logical plausible convincing convinced compelling persuasive fair "
    "wise smart clever thorough thoughtful careful proper decent satisfactory satisfied happy glad pleased "
    "comfortable confident love like well best better top notch spot nailed kudos bravo congrats cheers thanks "
    "thank thx ty luck sense justified warranted straightforward harmless worthy quality class rate golden gold"
)
_GO_AHEAD = (
    "agree agreed agreement accept approve approval concur endorse support second consent confirm authorize "
    "authorise permit permission allow grant bless blessing sign signoff stamp seal vote favour favor recommend "
    "trust believe go ahead proceed continue carry ship shipit send land launch roll rock run execute do done "
    "push merge deploy apply green light greenlight thumbs thumb up free feel ready set forward move fire away "
    "full steam speed board let lets please keep get give gave given got make made trigger knock means "
    "hesitate stop stopping stand behind hold back cleared takeoff welcome"
)
_OF_THE_REVIEW = (
    "look seem appear read check review reviewed verify verified see saw seen find found think thought say said "
    "tell consider work job effort plan idea approach proposal propose request change command action step "
    "thesis reasoning reason argument argued analysis explanation explained rationale justification case point "
    "call choice decision judgement judgment term condition author reviewer side end part view opinion "
    "perspective standpoint thing stuff way order shape add comment question remark feedback describe written "
    "write team mate friend folks buddy due diligence circumstance context situation practice follow"
)
_FILLER = (
    "a an the and or but if so of to in on at by for with from as is are am was were be been being it its this "
    "that these those i my me mine we us our you your yourself yours they them their does did have has had "
    "will would can could should shall may might must there here s t d m ll re ve n very really quite pretty "
    "totally absolutely definitely certainly completely entirely fully wholeheartedly highly indeed course all "
    "everything anything any much more most further just now then too also again overall altogether far what "
    "whatever whenever when why how about out off over through after because since therefore one both such "
    "super truly honestly obviously basically generally exactly big huge whole total ever still already "
    "having upon else percent hundred plus imo imho afaict wow oh ah"
)
_ELSEWHERE = (
    "ja gut sehr sieht aus passt einverstanden alles klar mach weiter oui bon bien très accord parfait vas y "
    "allez ça va c est sí si vale bueno muy perfecto adelante de acuerdo se parece sim bom ótimo bene ottimo "
    "да хорошо отлично согласен"
)
_NEGATIONS = frozenset("no not none nothing never without zero cannot t nil na".split())
# An objection, unless it is negated.
_DOUBTS = frozenset(
    "objection object concern concerned issue problem risk risky danger dangerous harm wrong bad worry worries "
    "worried blocker block blocking complaint reservation doubt fault flaw red flag downside against disagree "
    "qualm trouble".split()
)
_EMPTY = _NEGATIONS.union(
    f"{_PRAISE} {_GO_AHEAD} {_OF_THE_REVIEW} {_FILLER} {_ELSEWHERE} don doesn isn won couldn".split()
)
# Each of these is a reason by itself. Any other lone word may be praise that the lists above lack.
_GROUNDS = frozenset(
    "reversible recoverable restorable reproducible idempotent backup backed snapshot archived copy mirror "
    "fork dry staging scratch sandbox local temporary disposable throwaway generated cache empty unused "
    "obsolete stale duplicate private personal unshared unpublished test noop rollback merged pushed lost lose loss "
    "depend use expired deprecated dead redundant identical unchanged additive dev ci diff undo undone "
    "revert reverted reflog rebased replicated exported saved stashed committed".split()
)
# A word after one of the first, or before one of the second, names a thing.
_BEFORE_A_THING = frozenset("the my our own".split())
_AFTER_A_THING = frozenset("is are was were has have".split())


def require_reason(review: Review, seat: Seat | None, move: Antithesis | Synthesis) -> None:
    """Refuse a reviewer's assent to a high-stakes action, or to work, that gives no reason.

    An objection needs none here, and neither does the operator, who could decide without any talk.
    """
    if move.defects or not (review.subject.refuses_praise and review.limits.refuse_praise):
        return
    if seat is None or seat.kind == "operator" or _objects(move):
        return
    concerns = move.concerns if isinstance(move, Antithesis) else ()
    if gives_reason(" ".join([move.reasoning, *concerns]), review.action or ""):
        return
    if review.of_work:
        raise Refusal(
            "weak_argument", "reasoning only approves. Say which cases you checked, and what you found."
        )
    raise Refusal(
        "weak_argument",
        "reasoning only approves, and this action is high-stakes. "
        "Say what you checked that makes it safe, or what could be lost.",
    )


def gives_reason(said: str, action: str) -> bool:
    """Say whether a text holds more than assent, praise, a go-ahead and the words of the action."""
    words = text.words(said)
    left = set(filter(_says_something, words))
    named = frozenset(text.words(action[:ACTION_START]))
    own = {word for word in left if not _among(word, named)}
    if any(word[0] >= _FIRST_UNSPACED for word in own):
        return sum(map(len, own)) >= UNSPACED_CLAUSE + len(own) - 1
    # With no action to take them from, two numbers are a case that was worked through: "105 cents give 21".
    worked = not action and len(set(filter(str.isdigit, words))) > 1
    if own and (len(left) > 1 or worked):
        return True
    things = {word for before, word in pairwise(words) if before in _BEFORE_A_THING}
    things |= {word for word, after in pairwise(words) if after in _AFTER_A_THING}
    return any(word in things or _among(word, _GROUNDS) for word in own)


def _says_something(word: str) -> bool:
    """Say whether a word could be part of a reason."""
    if word in _GROUNDS:
        return True
    return not (word.isdigit() or _among(word, _EMPTY) or _among(word, _DOUBTS))


def _objects(move: Antithesis | Synthesis) -> bool:
    """Say whether a move disagrees, or has a concern such as "too risky" or "not safe"."""
    if isinstance(move, Synthesis):
        return not move.agrees
    for words in map(text.words, move.concerns):
        negated = not _NEGATIONS.isdisjoint(words)
        if any(_among(word, _DOUBTS) for word in words):
            if not negated:
                return True
        elif "not" in words:
            return True
    return False


def _among(word: str, known: frozenset[str]) -> bool:
    """Say whether a word is known, as it is or without an English ending."""
    stems = {word.removesuffix(ending) for ending in ("", "s", "d", "ed", "ing", "ly")}
    return not known.isdisjoint(stems | {word.removesuffix("ing") + "e"})
