"""Lead-ins: small talk that runs straight into a clause, such as "my plan is to"."""

from itertools import pairwise

from dialectic_mcp.rules.conditions.language.omissions.small_talk import has_reservation, is_small_talk
from dialectic_mcp.rules.conditions.language.tokens import DENIALS, MOVES, SUBJECTS, Sense, Tag, Token
from dialectic_mcp.rules.conditions.language.vocabulary import word_class

_MODALS = word_class("modals")
_SPEAKERS = word_class("speakers")
_TERM_NAMES = word_class("term_names")
_COPULAS = frozenset({"is", "are", "be"})
_HANDING_OVER = _SPEAKERS | _COPULAS | {"to", "that", "like", "for"}
_ORDERS = (word_class("actions") | {"answer"}) - word_class("actions_that_lead_in")
_UNDERTAKING = MOVES | {Sense.KEEP, Sense.NOT}
_RESTRICTING = DENIALS | {Sense.ONLY, Sense.EVER}


def with_lead_ins_marked(part: list[Token], has_window: bool) -> list[Token]:
    """Turn small talk into modifiers where it leads up to a clause, or from a quantity to its bound."""
    if not has_window and not any(token.value in _UNDERTAKING for token in part):
        return part
    kept: list[Token] = []
    # The modifiers and unknown words since the last token of any other sort.
    run: list[Token] = []
    for token in part:
        opens_clause = not kept or kept[-1].tag is Tag.JOINER or _is_only_a_time(kept)
        if token.tag in (Tag.MODIFIER, Tag.UNKNOWN) or (token.text == "with" and run and opens_clause):
            run.append(token)
            continue
        if token.tag is not Tag.JOINER and (opens_clause or _leads_from_subject(kept[-1], run)):
            run = _marked(run, opens_clause)
        kept += [*run, token]
        run = []
    if _is_only_a_time(kept):
        run = _marked(run, opens_clause=True)
    return kept + run


def _is_only_a_time(tokens: list[Token]) -> bool:
    """Whether the tokens are a window or a pace alone, after which the clause has yet to begin."""
    return len(tokens) == 1 and tokens[0].tag in (Tag.WINDOW, Tag.EVERY)


def _leads_from_subject(previous: Token, run: list[Token]) -> bool:
    """Whether a run goes on from a quantity with a verb, as in "entropy is going to be"."""
    if not run or previous.tag not in SUBJECTS:
        return False
    return run[0].text in _COPULAS or run[0].text in _MODALS


def _marked(run: list[Token], opens_clause: bool) -> list[Token]:
    """Mark a run as a lead-in as far as its last unknown word, or leave it as it is if it may say more."""
    unknown = [place for place, token in enumerate(run) if token.tag is not Tag.MODIFIER]
    if not unknown or not all(is_small_talk(run[place]) for place in unknown):
        return run
    if run[0].text in _ORDERS or has_reservation(run) or not _introduces_bound(run):
        return run
    lead_in, rest = run[: unknown[-1] + 1], run[unknown[-1] + 1 :]
    if not opens_clause and not any(token.text == "to" for token in rest):
        return run
    if any(token.value in _RESTRICTING for token in lead_in):
        return run
    marked = [
        token if token.value is Sense.KEEP else Token(Tag.MODIFIER, Sense.LEAD_IN, token.text)
        for token in lead_in
    ]
    return marked + rest


def _introduces_bound(run: list[Token]) -> bool:
    """Whether the nouns of a run introduce the bound, as in "the plan is to".

    In "the plan must have" the noun owns the quantity, and in "give me a plan to" it is the thing asked for.
    """
    words = [token.text.split()[0] for token in run]
    asks_for_one = any(word in ("a", "an") and noun in _TERM_NAMES for word, noun in pairwise(words[1:]))
    if asks_for_one and words[0] != "as":
        return False
    nouns = [
        place for place, token in enumerate(run) if token.tag is Tag.UNKNOWN and token.text in _TERM_NAMES
    ]
    if not nouns:
        return True
    last = nouns[-1]
    # In "we plan" and "will plan" it is a verb.
    if last > 0 and (words[last - 1] in _SPEAKERS or words[last - 1] in _MODALS):
        return True
    return any(word in _HANDING_OVER for word in words[last + 1 :])
