"""Spelling out a limit that a list of counts shares, so that each count has its own."""

from dataclasses import replace

from dialectic_mcp.conditions.language.lexer import COMPARISONS, Word

_LISTING = ("pause", "and")


def with_shared_limits(words: list[Word]) -> list[Word]:
    """The words are terminals with their cues."""
    return _with_limits(_with_operators(words)) if sum(word.kind == "COUNT" for word in words) > 1 else words


def _kinds(words: list[Word]) -> list[str]:
    return ["&" if word.kind == "JOINT" and word.value in _LISTING else word.kind for word in words]


def _with_operators(words: list[Word]) -> list[Word]:
    """One operator covers both in "at most 2 failures and 1 reject" and "cap failures at 2 and rejects at 1"."""
    kept: list[Word] = []
    for place, word in enumerate(words):
        ahead = _kinds(words[place : place + 3]) if word.kind == "NUM" and not word.before else []
        bare = ahead[1:2] == ["COUNT"] and "POST" not in ahead and word.numbers != [0]
        if bare and _kinds(kept[-3:]) == ["NUM", "COUNT", "&"]:
            operator = kept[-4] if len(kept) > 3 and kept[-4].kind in COMPARISONS else None
            cues = tuple(cue for cue in (operator or kept[-3]).before if cue.value != "lead")
            if operator:
                kept.append(replace(operator, before=cues))
            else:
                word.before = cues
        elif (
            word.kind == "COUNT"
            and not word.before
            and _kinds([*kept[-3:], *words[place + 1 : place + 2]]) == ["COUNT", "NUM", "&", "NUM"]
        ):
            word.before = tuple(cue for cue in kept[-3].before if cue.value != "lead")
        kept.append(word)
    return kept


def _with_limits(words: list[Word]) -> list[Word]:
    """What follows the last count may cover all: "1 failure and 1 reject at most", "failures and rejects at 0"."""
    kept: list[Word] = []
    limit: list[Word] = []
    kinds = _kinds(words)
    for place in reversed(range(len(words))):
        word = words[place]
        if word.kind == "COUNT":
            numbered = kinds[place - 1 : place] == ["NUM"]
            listed = ["&", "NUM", "COUNT"] if numbered else ["&", "COUNT"]
            if kinds[place + 1 : place + 1 + len(listed)] != listed:
                limit = _shared_limit(words[place + 1 : place + 4], numbered)
            elif not word.after and not COMPARISONS.intersection(kinds[max(place - 2, 0) : place]):
                kept += [replace(each, after=()) for each in reversed(limit)]
        kept.append(word)
    return kept[::-1]


def _shared_limit(words: list[Word], numbered: bool) -> list[Word]:
    """A figure above zero needs "each", or it may limit the sum."""
    kinds = _kinds(words)
    if numbered:
        return words[:1] if kinds[:1] == ["POST"] else []
    if "NUM" not in kinds[:2] or kinds[0] not in ("NUM", *COMPARISONS):
        return []
    number = kinds.index("NUM")
    limit = words[: number + 1 + (kinds[number + 1 : number + 2] == ["POST"])]
    cues = [cue.value for word in limit for cue in word.before + word.after]
    return limit if words[number].numbers == [0] or "apiece" in cues else []
