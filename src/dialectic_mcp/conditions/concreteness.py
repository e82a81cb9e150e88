"""Whether a text names an action and something that a reviewer could inspect.

Each clause is weighed: what its verb does, against how particular its object is. One concrete clause
is enough, because a reviewer will judge the rest.
"""

import re

from dialectic_mcp.conditions.lexicon import (
    DEEDS,
    DETERMINERS,
    GRAMMAR,
    JUDGEMENTS,
    LINKS,
    NOTIONS,
    STANCES,
    THINGS,
    stem,
)

# A name set in code marks or written in camel case.
_NAME = re.compile(r"`([^`\s]++)[^`]*+`|\b([A-Za-z][a-z]++[A-Z][a-z]\w*+)")
_IDENTIFIER = re.compile(r"_|\w\w\.[a-z]|/\w*+[/.]|[a-z][0-9]")
_BREAK = frozenset(".;:!?—\n")
_COORDINATORS = frozenset({"and", "then", "but", ",", "-"})
_PURPOSE = re.compile(
    r" (?:so that|so|because|in order to|to (?:ensure|avoid|prevent|improve|keep|make|help|stay)|rather than"
    r"|instead of) "
)
_COMPARATIVE = re.compile(
    r" (?:more|less|higher|greater|smaller|faster) than (?=\S*[0-9])| or (?:more|less|higher|better) | as well "
)
_OPENING = frozenset({
    "agree", "promise", "pledge", "intend", "agent", "author", "going", "need", "needs", "condition", "happy",
    "alright", "understood", "do",
})  # fmt: skip
_AUXILIARIES = frozenset({"must", "shall", "should", "will", "is", "are", "be", "been", "gets"})
_ABSTRACT_ENDINGS = ("ness", "ity", "ism", "ship", "ance", "ence")
_EMPTY_VERBS = STANCES | LINKS
_WATCHING = frozenset({"monitor", "track", "watch", "observe", "continue"})

# What a clause must weigh, by the class of its verb.
_NEEDED = {"deed": 1, "link": 3, "stance": 5}


def is_concrete(text: str, line: str) -> bool:
    """`line` is the text as `spelling.spell` writes it."""
    names = {(found[1] or found[2]).lower() for found in _NAME.finditer(text) if found[0] != text.strip()}
    words = _COMPARATIVE.sub(" over ", line).split(" ")
    return any(_is_concrete_clause(clause, names) for clause in _clauses([word for word in words if word]))


def _is_verb(word: str) -> bool:
    return word in DEEDS or word in STANCES or word in LINKS


def _clauses(words: list[str]) -> list[list[str]]:
    clauses: list[list[str]] = [[]]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        joins = word in _COORDINATORS and (_is_verb(following) or following in ("i", "we"))
        means = word == "by" and following.endswith("ing") and stem(following) in DEEDS
        if word in _BREAK or joins or means:
            clauses.append([])
        else:
            clauses[-1].append(word)
    return [clause for clause in clauses if clause]


def _is_concrete_clause(clause: list[str], names: set[str]) -> bool:
    line = f" {' '.join(clause)} "
    purpose = _PURPOSE.search(line, 2)
    verb, rest = _action((line[: purpose.start()] if purpose else line).split())
    force = "deed" if verb in DEEDS else "stance" if verb in STANCES else "link"
    anchors = sum(word in names or _is_anchor(rest, place, verb) for place, word in enumerate(rest))
    things = others = doubts = 0
    for word in rest:
        base = stem(word)
        if word in JUDGEMENTS:
            doubts += 4
        elif base in THINGS:
            things += 1
        elif base in NOTIONS or word.endswith(_ABSTRACT_ENDINGS):
            doubts += force != "deed"
        elif len(word) > 2 and word not in GRAMMAR and not word.endswith("ly") and base not in _EMPTY_VERBS:
            others += word[0].isalpha()
    if force == "stance" and not anchors and (verb in _WATCHING or things < 2):
        return False
    particular = 6 * anchors + 2 * things + min(others, 6 if force == "deed" or things else 2 + (others > 3))
    pointed = any(word in DETERMINERS or word in ("before", "after", "until", "no") for word in rest)
    return particular > 0 and particular + pointed - doubts >= _NEEDED[force]


def _action(words: list[str]) -> tuple[str, list[str]]:
    """The clause's verb, and the words that say what it is done to."""
    start = 0
    while start < len(words) and _is_opening(words, start):
        start += 1
    if start == len(words):
        return "", []
    first, rest = stem(words[start]), words[start + 1 :]
    if first in ("keep", "continue") and rest and (rest[0].endswith("ing") or rest[:2] == ["an", "eye"]):
        return (
            ("continue", rest[1:])
            if first == "keep" or stem(rest[0]) not in DEEDS
            else (stem(rest[0]), rest[1:])
        )
    subject = (start > 0 and words[start - 1] in DETERMINERS) or (rest[:1] and rest[0] in _AUXILIARIES)
    # "Have somebody approve it": the deed is theirs.
    if words[start - 1 : start] == ["have"] or words[start - 2 : start - 1] == ["have"]:
        return next((word for word in rest if word in DEEDS), ""), words[start:]
    if _is_verb(first) and not subject and "should" not in rest[:2]:
        return first, rest
    # A statement: "the schema is documented", "the hook must reject it".
    for place in range(start + 1, len(words)):
        verb = stem(words[place])
        if (
            words[place - 1] in _AUXILIARIES
            and verb != "be"
            and _is_verb(verb)
            and words[place] not in JUDGEMENTS
        ):
            return verb, words[:place] + words[place + 1 :]
    return "", words


def _is_opening(words: list[str], place: int) -> bool:
    word = words[place]
    if word == "be":
        return words[place + 1 : place + 2] == ["sure"]
    if word in ("commit", "plan", "remember", "try"):
        return words[place + 1 : place + 2] == ["to"] and not DETERMINERS.intersection(
            words[place + 2 : place + 3]
        )
    return (
        (word in GRAMMAR and word != "back")
        or word in _OPENING
        or not word[0].isalnum()
        or (word.endswith("ly") and not _is_verb(word))
    )


def _is_anchor(words: list[str], place: int, verb: str) -> bool:
    """An identifier, or a figure that measures something other than time passing or zeal."""
    word = words[place]
    if not word.lstrip("-.")[:1].isdigit():
        return _IDENTIFIER.search(word) is not None
    near = words[place + 1 : place + 4]
    if "checkin" in near[:2] or (
        near[:1] in (["%"], ["times"])
        and any(word in JUDGEMENTS or word in ("as", "effort") for word in near)
    ):
        return False
    if near[:1] == ["minutes"]:
        return verb in _WATCHING or not {"next", "for", "within"}.intersection(
            words[max(place - 1, 0) : place]
        )
    if near and near[0].isalpha() and near[0] not in GRAMMAR:
        return stem(near[0]) not in NOTIONS or verb in DEEDS
    return not NOTIONS.intersection([*near[:1], *words[max(place - 2, 0) : place]]) or verb in DEEDS
