"""Talk that runs straight into a clause, such as "my plan is to"."""

from itertools import pairwise

from dialectic_mcp.conditions.language.claims import MOVES
from dialectic_mcp.conditions.language.lexer import SUBJECTS, Word
from dialectic_mcp.conditions.language.lexicon import DEEDS
from dialectic_mcp.conditions.language.talk import MODALS, NOUNS, SPEAKERS, is_reserved, is_talk

_COPULAS = frozenset({"is", "are", "be"})
_LINKS = _COPULAS | {"to", "that", "like", "for"}
_ORDERS = (DEEDS | {"answer"}) - {"commit", "deliver", "note", "plan", "request"}


def with_lead_ins_as_cues(part: list[Word], timed: bool) -> list[Word]:
    """Talk becomes a cue where it leads up to a clause, or from a quantity to its bound."""
    if not timed and not any(word.value in ("keep", "not", *MOVES) for word in part):
        return part
    kept: list[Word] = []
    run: list[Word] = []
    for word in part:
        opens = not kept or kept[-1].kind == "JOINT" or _is_time(kept)
        if word.kind in ("cue", "other") or (word.text == "with" and run and opens):
            run.append(word)
            continue
        links = not opens and kept[-1].kind in SUBJECTS and bool(run) and run[0].text in _COPULAS | MODALS
        if word.kind != "JOINT" and (opens or links):
            run = _as_cues(run, opens)
        kept += [*run, word]
        run = []
    return kept + (_as_cues(run, opens=True) if _is_time(kept) else run)


def _is_time(kept: list[Word]) -> bool:
    return len(kept) == 1 and kept[0].kind in ("WINDOW", "EVERY")


def _as_cues(run: list[Word], opens: bool) -> list[Word]:
    unknown = [place for place, word in enumerate(run) if word.kind != "cue"]
    if not unknown or not all(is_talk(run[place]) for place in unknown) or run[0].text in _ORDERS:
        return run
    lead, rest = run[: unknown[-1] + 1], run[unknown[-1] + 1 :]
    if is_reserved(run) or (not opens and not any(word.text == "to" for word in rest)):
        return run
    if not _hands_over(run) or any(word.value in ("not", "block", "only", "ever") for word in lead):
        return run
    return [word if word.value == "keep" else Word("cue", "lead", word.text) for word in lead] + rest


def _hands_over(run: list[Word]) -> bool:
    """Whether its nouns introduce the bound, as in "the plan is to".

    In "the plan must have" the noun owns the quantity, and in "give me a plan to" it is the thing asked for.
    """
    texts = [word.text.split()[0] for word in run]
    if texts[0] != "as" and any(word in ("a", "an") and noun in NOUNS for word, noun in pairwise(texts[1:])):
        return False
    nouns = [place for place, word in enumerate(run) if word.kind == "other" and word.text in NOUNS]
    if not nouns or (nouns[-1] and texts[nouns[-1] - 1] in SPEAKERS | MODALS):
        return True
    return any(text in SPEAKERS or text in _LINKS for text in texts[nouns[-1] + 1 :])
