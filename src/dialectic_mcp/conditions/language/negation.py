"""Whether a clause is negated. A negation whose scope is in doubt makes the text unreadable."""

from dialectic_mcp.conditions.language.claims import EXTREMES, LIMITS, MOVES, Claim, is_bare_count, up_to
from dialectic_mcp.conditions.language.lexer import Unreadable

NEGATION = "It is not clear what a negation or an alternative applies to."


def is_negated(claim: Claim, previous: Claim | None) -> bool:
    phrase = claim.phrase
    negations = claim.cues.count("not") + claim.has("block", "from")
    if negations:
        _check_negation(claim, negations)
        return True
    if phrase.joint == "or":
        if previous and previous.phrase.rule == "tally" and is_bare_count(phrase):
            return False
        if not (previous and previous.negated) or claim.has("keep", "lead") or phrase.all("NO"):
            raise Unreadable(NEGATION)
        return True
    # "Never let S rise and E fall": the negation may or may not reach the second clause.
    if previous and previous.negated and phrase.joint != "stop" and phrase.rule == "level":
        reaches = not phrase.all("METRIC") or any(
            cue.value in ("not", "block")
            for word in up_to(previous.phrase, {"METRIC"})
            for cue in word.before
        )
        own_verb = (
            any(cue.value in MOVES for cue in phrase.words[0].before) and phrase.words[0].kind == "METRIC"
        )
        if reaches and not claim.has("keep") and not own_verb:
            raise Unreadable(NEGATION)
    return False


def _check_negation(claim: Claim, negations: int) -> None:
    """One negation, of the bound itself: not of a promise, a duty, or an effort to get somewhere."""
    phrase = claim.phrase
    head = up_to(phrase, LIMITS) or up_to(phrase, {"COUNT"})
    said = [
        cue.value
        for word in head
        for cue in (*word.before, word, *(word.after if word is not head[-1] else ()))
    ]
    start = next((place for place, cue in enumerate(said) if cue in ("not", "block", "from")), None)
    if negations > 1 or start is None:
        raise Unreadable(NEGATION)
    scope = said[start + 1 :]
    if any(cue in ("lead", "keep", "each", *EXTREMES) for cue in scope) or phrase.joint == "or":
        raise Unreadable(NEGATION)
    metrics = phrase.all("METRIC")
    if metrics and metrics[0].value in scope and MOVES.intersection(scope[: scope.index(metrics[0].value)]):
        raise Unreadable(NEGATION)
