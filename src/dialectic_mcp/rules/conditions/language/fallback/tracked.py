"""Whether a text that was not read still bounds something that the server tracks.

Such a text is refused, since to attest it would have a reviewer sign off what the server could measure.
"""

from itertools import pairwise, takewhile

from dialectic_mcp.rules.conditions.language.tokens import (
    BANDS,
    COMPARISONS,
    DENIALS,
    MOVES,
    Joiner,
    Preposition,
    Sense,
    Tag,
    Token,
)
from dialectic_mcp.rules.conditions.language.vocabulary import word_class
from dialectic_mcp.rules.conditions.language.vocabulary.stems import stem
from dialectic_mcp.rules.conditions.reading import Quantity

# How many tokens from a quantity its bound is looked for.
_REACH = 12
# No metric's value lies further from zero.
_LARGEST_METRIC = 2

_ACTIONS = word_class("actions")
_AUTHORING = word_class("authoring_verbs")
_BEFORE_STEERING = word_class("before_a_steering_verb")
_CONTENT_OPENERS = word_class("content_openers")
_EXCEPTIONS = word_class("exceptions")
_NEAR_METRICS = word_class("near_metrics")
_POINTING_WORDS = word_class("pointing_words")
_NOT_NOUNS = word_class("function_words") | word_class("statistics")
_NEVER_QUALIFIERS = word_class("attitudes") | word_class("light_verbs") | {"fewer", "less", "more"}
_ACTIONS_OR_TRIGGERS = _ACTIONS | _CONTENT_OPENERS | {"after", "upon"}
# The values of tokens that point at a number without comparing.
_POINTING = frozenset(
    {Sense.TO, Sense.EQUALS, Sense.CAP, Sense.MAX, Sense.MIN, Sense.FLOOR, Preposition.WITHIN}
)
_UNDERTAKING = MOVES | {Sense.SO, Sense.KEEP}
_VALUE_TAGS = BANDS | {Tag.NUMBER, Tag.NO, Tag.SIGN, Tag.FREE}
_FIGURES = (Tag.NUMBER, Tag.NO)
_ONE_SIDED_BOUNDS = ([Tag.COMPARISON, Tag.NUMBER], [Tag.AMOUNT, Tag.NUMBER], [Tag.NUMBER, Tag.POSTFIX])
_BOUND_TAGS = (Tag.MODIFIER, Tag.COMPARISON, Tag.AMOUNT, Tag.NUMBER)
_ATTACHING = ("of", "in", "on", "per", "that", "to", "with", "for", "from", "among")
# A quantity that is tied to one of these is still the agent's own: "2 failures in a row", "per attempt".
_OWN_WORK = frozenset(
    "row step action attempt try call turn task session conversation rest remainder future".split()
)
_CADENCE_TAGS = (Tag.CHECKIN, Tag.GAP)


def mentions(tokens: list[Token]) -> tuple[Quantity, ...]:
    """List the tracked quantities that the tokens speak of, each once."""
    found: list[Quantity] = []
    for place, token in enumerate(tokens):
        if _belongs_elsewhere(tokens, place):
            continue
        if token.tag in (Tag.METRIC, Tag.COUNT) and not _is_qualified(tokens, place):
            found.append(token.quantity)
        elif token.tag is Tag.TESTS:
            found.append("tests")
        elif token.tag in _CADENCE_TAGS and "checkin" in token.text:
            found.append("cadence")
    return tuple(dict.fromkeys(found))


def bounds_tracked(tokens: list[Token]) -> bool:
    """Whether the tokens put a bound on a tracked quantity."""
    windows = [token for token in tokens if token.tag is Tag.WINDOW]
    # Only the server counts in check-ins, so such a window marks the quantity as one of its own.
    in_checkins = any("checkin" in window.text for window in windows)
    if in_checkins and _has_quantity_and_value(tokens):
        return True
    timed = bool(windows) or any(token.text == "hour" for token in tokens)
    excepted = any(token.text in _EXCEPTIONS for token in tokens)
    for place, token in enumerate(tokens):
        if not in_checkins and _belongs_elsewhere(tokens, place):
            continue
        if _is_metric(token):
            bounded = (timed or not _is_described(tokens, place)) and _bounds_metric(tokens, place, timed)
        elif token.tag in _CADENCE_TAGS:
            bounded = ("checkin" in token.text or excepted) and _has_pace(tokens, place)
        elif token.tag is Tag.COUNT:
            bounded = _bounds_count(tokens, place, in_checkins, timed)
        elif token.tag is Tag.TESTS:
            bounded = _bounds_tests(tokens, place, in_checkins, excepted)
        else:
            continue
        if bounded:
            return True
    return False


def _has_quantity_and_value(tokens: list[Token]) -> bool:
    """Whether a metric or a count, and a value that could be its bound, stand anywhere in the tokens."""
    if not any(_is_metric(token) or token.tag in (Tag.COUNT, Tag.FREE) for token in tokens):
        return False
    return any(_is_free_value(tokens, place) for place in range(len(tokens)))


def _is_free_value(tokens: list[Token], place: int) -> bool:
    """Whether a value stands here that does not count some other thing, as in "3 mitigations"."""
    token, ahead = tokens[place], tokens[place + 1 : place + 4]
    if token.tag not in _VALUE_TAGS:
        return False
    is_whole = token.tag in _FIGURES and "." not in token.text
    if is_whole and ahead and _is_noun(ahead[0]):
        return any(later.tag is Tag.COUNT for later in ahead)
    return True


def _bounds_metric(tokens: list[Token], place: int, timed: bool) -> bool:
    """Whether a metric has a bound near it. Its name has to stand alone, or the number look like a metric's."""
    metric = tokens[place]
    behind = tokens[max(place - 2, 0) : place]
    ahead = list(takewhile(lambda token: token.value is not Joiner.STOP, tokens[place + 1 : place + _REACH]))
    is_other_thing = _is_qualified(tokens, place) or (bool(ahead) and _extends_name(ahead[0]))
    is_spelled_out = len(metric.text) > 1
    if is_spelled_out and (timed or not is_other_thing) and _has_fraction([*behind, *ahead[:7]]):
        return True
    if is_other_thing:
        return False
    # Whether a word so far leads one to expect a value.
    compared = bool(behind) and behind[-1].value in _POINTING
    for step, token in enumerate(ahead):
        if not is_spelled_out and _is_noun(token):
            break
        is_odd_figure = token.tag is Tag.UNKNOWN and token.text[0].isdigit()  # Such as "1/2".
        if token.tag in BANDS or (compared and is_odd_figure and step < 3):
            return True
        has_postfix = step + 1 < len(ahead) and ahead[step + 1].tag is Tag.POSTFIX
        if token.tag is Tag.NUMBER and (compared or has_postfix):
            return _is_value_of_metric(ahead, step)
        if token.tag in COMPARISONS or token.value in _POINTING or token.text in _POINTING_WORDS:
            compared = True
    return [token.tag for token in behind] == [Tag.NUMBER, Tag.COMPARISON]


def _is_value_of_metric(ahead: list[Token], step: int) -> bool:
    """Whether a number some steps after a metric is its value, judging by distance, size and unit."""
    number = ahead[step]
    has_unit = step + 1 < len(ahead) and _is_noun(ahead[step + 1])
    is_close = step < 5 and not any(map(_is_noun, ahead[:step]))
    if abs(number.numbers[0]) <= _LARGEST_METRIC:
        return is_close or not has_unit or "." in number.text
    return is_close and not has_unit


def _has_fraction(tokens: list[Token]) -> bool:
    """Whether a decimal on the scale of the metrics stands here with no unit, whatever verb leads to it."""
    for place, token in enumerate(tokens):
        if token.tag is not Tag.NUMBER or "." not in token.text or abs(token.numbers[0]) > _LARGEST_METRIC:
            continue
        has_unit = place + 1 < len(tokens) and _is_noun(tokens[place + 1])
        is_version = place > 0 and tokens[place - 1].text in ("version", "section", "release")
        if not has_unit and not is_version:
            return True
    return False


def _is_described(tokens: list[Token], place: int) -> bool:
    """Whether a metric belongs to a thing to be made: "add an alert that fires when risk exceeds 0.7"."""
    before = _clause_before(tokens, place)
    if any(token.value in _UNDERTAKING or token.text == "my" for token in before):
        return False
    words = [token.text for token in before]
    return bool(_AUTHORING.intersection(words[:3]) and _CONTENT_OPENERS.intersection(words[1:]))


def _has_pace(tokens: list[Token], place: int) -> bool:
    """Whether something near a mention of check-ins says how often they come."""
    if any(token.tag is Tag.EVERY for token in tokens[max(place - _REACH, 0) : place + _REACH]):
        return True
    near = tokens[max(place - 3, 0) : place + 6]
    if any(token.tag is Tag.DURATION for token in near):
        return True
    return any(
        token.text == "every" and after.tag in (Tag.WINDOW, Tag.NUMBER) for token, after in pairwise(near)
    )


def _bounds_count(tokens: list[Token], place: int, in_checkins: bool, timed: bool) -> bool:
    """Whether a count has a bound near it, and counts no other thing."""
    if in_checkins:
        # A bound with a value would have been found already.
        return any(token.value in DENIALS for token in tokens[max(place - 4, 0) : place])
    if place + 1 < len(tokens) and _is_noun(tokens[place + 1]):
        return False
    if timed and _is_counted_over_time(tokens, place):
        return True
    previous = tokens[place - 1].tag if place else None
    ahead = [token for token in tokens[place + 1 : place + 6] if token.tag is not Tag.MODIFIER]
    if previous is Tag.NO:
        limited = not ahead or ahead[0].tag in (Tag.WINDOW, Tag.JOINER) or ahead[0].text in _EXCEPTIONS
    else:
        limited = previous is Tag.NUMBER or [token.tag for token in ahead[:2]] in _ONE_SIDED_BOUNDS
    return limited and _opens_clause(tokens, place)


def _is_counted_over_time(tokens: list[Token], place: int) -> bool:
    """Whether a figure or a denial stands by a count of no named thing, in a clause that orders no action."""
    before = _clause_before(tokens, place)
    if _is_qualified(tokens, place) or any(token.text in _ACTIONS_OR_TRIGGERS for token in before):
        return False
    near = [*before[-2:], *tokens[place + 1 : place + 6]]
    return any(token.tag in _FIGURES or token.text == "nothing" for token in near)


def _bounds_tests(tokens: list[Token], place: int, in_checkins: bool, excepted: bool) -> bool:
    """Whether tests are to pass with a window or an exception. With neither, a reviewer can sign them off."""
    near = tokens[max(place - 3, 0) : place + 8]
    if not any(token.tag is Tag.PASS or token.text in ("passed", "succeeded") for token in near):
        return False
    if in_checkins:
        return True
    wider = tokens[max(place - 6, 0) : place + 8]
    timed = any(token.tag is Tag.WINDOW and token.value is not Preposition.BARE for token in wider)
    if timed and not _is_qualified(tokens, place):
        return True
    return excepted and place < 4 and _opens_clause(tokens, place)


def _is_metric(token: Token) -> bool:
    return token.tag is Tag.METRIC or token.text in _NEAR_METRICS


def _is_noun(token: Token) -> bool:
    """Whether an unknown word may name or qualify a thing."""
    text = token.text
    return (
        token.tag is Tag.UNKNOWN and text[0].isalpha() and not text.endswith("ly") and text not in _NOT_NOUNS
    )


def _is_qualified(tokens: list[Token], place: int) -> bool:
    """Whether the word before a quantity makes it another thing, as in "password entropy"."""
    if not place or not _is_noun(tokens[place - 1]):
        return False
    word = stem(tokens[place - 1].text)
    if word in _NEVER_QUALIFIERS:
        return False
    if place > 1:
        before = tokens[place - 2]
        if before.text in ("my", "your", "agent"):
            return False
        if before.tag is not Tag.JOINER and before.text not in _BEFORE_STEERING:
            return True
    # The word stands where a verb would, as in "wrestle entropy down".
    is_moved = place + 1 < len(tokens) and tokens[place + 1].text in ("to", "back", "down", "up")
    return not is_moved and word not in _ACTIONS


def _belongs_elsewhere(tokens: list[Token], place: int) -> bool:
    """Whether a phrase after a quantity, or after its bound, makes it another thing.

    So it is in "risk of stroke", "check in with the client" and "rejects under 2% of the batch".
    """
    if tokens[place].tag not in (Tag.METRIC, Tag.COUNT, Tag.CHECKIN):
        return False
    ahead = tokens[place + 1 : place + _REACH]
    bound = list(takewhile(_is_part_of_bound, ahead))
    if _has_fraction(bound):
        return False
    phrase = [token for token in ahead[len(bound) :] if not _only_picks_out(token)]
    if len(phrase) < 2 or phrase[0].text not in _ATTACHING:
        return False
    return _is_noun(phrase[1]) and stem(phrase[1].text) not in _OWN_WORK


def _is_part_of_bound(token: Token) -> bool:
    return token.text not in _ATTACHING and token.tag in _BOUND_TAGS


def _only_picks_out(token: Token) -> bool:
    return token.tag is Tag.NUMBER or token.text in ("a", "an", "the", "each", "every")


def _extends_name(token: Token) -> bool:
    """Whether the word after a quantity makes it another thing, as in "confidence interval"."""
    return _is_noun(token) and not token.text.endswith(("s", "ed", "ing")) and token.text != "imbalance"


def _clause_before(tokens: list[Token], place: int) -> list[Token]:
    """List the tokens between the last joiner and this place."""
    before = tokens[max(place - _REACH, 0) : place]
    for at in reversed(range(len(before))):
        if before[at].tag is Tag.JOINER and before[at].value is not Joiner.WITH:
            return before[at + 1 :]
    return before


def _opens_clause(tokens: list[Token], place: int) -> bool:
    """Whether only known words stand between the last joiner and this place."""
    before = _clause_before(tokens, place)
    return all(token.tag is not Tag.UNKNOWN or token.text in ("then", "(") for token in before)
