"""Whether a text names an action and something that a reviewer could inspect.

Each clause is weighed: what its verb does, against how particular its object is. One clause that names
a thing is enough, because a reviewer will judge the rest. Clauses that name none must outnumber the vague ones.
"""

import re
from functools import lru_cache

from dialectic_mcp.conditions.language.lexicon import (
    DEEDS,
    DETERMINERS,
    GRAMMAR,
    IDEALS,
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
_ABSTRACT = IDEALS | NOTIONS
_FILLER = GRAMMAR | JUDGEMENTS | _ABSTRACT | {"%", "x", ","}
_EMPTY_VERBS = STANCES | LINKS
_COMPARING = frozenset({"above", "below", "under", "over", "than", "least", "most", "<", "<=", ">", ">="})
# These leave a text behind, whatever it is about.
_WRITING = frozenset({"describe", "document", "draft", "explain", "list", "record", "summarize", "write"})
_WATCHING = frozenset({"monitor", "track", "watch", "observe", "continue"})

# What a clause must weigh, by the class of its verb.
_NEEDED = {"deed": 1, "link": 3, "stance": 5}


def is_concrete(text: str, line: str) -> bool:
    """`line` is the text as `spelling.spell` writes it."""
    names = {(found[1] or found[2]).lower() for found in _NAME.finditer(text) if found[0] != text.strip()}
    words = _COMPARATIVE.sub(" over ", line).split(" ")
    lead = 0
    for clause in _clauses([word for word in words if word]):
        verdict = _verdict(clause, names)
        if verdict == "named":
            return True
        lead += (verdict == "plain") - (verdict == "vague")
    return lead > 0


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


def _verdict(clause: list[str], names: set[str]) -> str:
    """`named` if it acts on a known kind of thing, `plain` if on some other, `vague`, or `idle`."""
    line = f" {' '.join(clause)} "
    purpose = _PURPOSE.search(line, 2)
    verb, rest = _action((line[: purpose.start()] if purpose else line).split())
    force = "deed" if verb in DEEDS else "stance" if verb in STANCES else "link"
    classes = [_class_of(rest, place, verb, names) for place in range(len(rest))]
    count = classes.count
    named = count("anchor") or count("thing")
    if force == "stance" and not count("anchor") and (verb in _WATCHING or count("thing") < 2):
        return "idle" if named else "vague"
    if not count("anchor") and verb not in _WRITING and _is_abstract(force, rest, classes):
        return "vague"
    others = min(count("other"), 6) if force == "deed" or named else min(count("other"), 3) - 1
    particular = 6 * count("anchor") + 2 * count("thing") + others
    doubts = 4 * count("judgement") + count("ideal") + (count("ideal") + count("notion")) * (force != "deed")
    pointed = any(word in DETERMINERS or word in ("before", "after", "until", "no") for word in rest)
    if particular > 0 and particular + pointed - doubts >= _NEEDED[force]:
        return "named" if named else "plain"
    return "vague" if count("judgement") or count("ideal") else "idle"


def _is_abstract(force: str, words: list[str], classes: list[str]) -> bool:
    """Whether what the verb acts on is an idea, with no thing in the clause to pin it to."""
    head = _head(words, classes)
    if "thing" in classes:
        return head == "ideal" and force != "deed"
    if "ideal" in classes or (head == "notion" and words[0] in ("my", "our")):
        return True
    return force != "deed" and classes.count("notion") > 1


def _class_of(words: list[str], place: int, verb: str, names: set[str]) -> str:
    word = words[place]
    found = _listed_class(word)
    if word in names or found == "anchor" or (found == "figure" and _is_anchor(words, place, verb)):
        return "anchor"
    # In "a clean checkout" the praise only picks out a kind of thing.
    if found == "judgement" and verb in DEEDS and words[max(place - 1, 0)] in ("a", "an", "the"):
        return "" if THINGS.intersection(words[place + 1 : place + 3]) and word[-2:] != "er" else found
    return "" if found == "figure" else found


@lru_cache(maxsize=4096)
def _listed_class(word: str) -> str:
    """The class of a word, whatever stands around it."""
    if word.lstrip("-.")[:1].isdigit():
        return "figure"
    if _IDENTIFIER.search(word):
        return "anchor"
    if word in JUDGEMENTS or (word.endswith("er") and JUDGEMENTS.intersection((word[:-1], word[:-2]))):
        return "judgement"
    base = stem(word)
    if base in THINGS:
        return "thing"
    if base in IDEALS or word.endswith(("ness", "ism", "ship")):
        return "ideal"
    if base in NOTIONS or word.endswith(("ity", "ance", "ence")):
        return "notion"
    plain = len(word) > 2 and word[0].isalpha() and word not in GRAMMAR and not word.endswith("ly")
    return "other" if plain and base not in _EMPTY_VERBS else ""


def _head(words: list[str], classes: list[str]) -> str:
    """The class of the last noun in the first noun phrase, which is what the verb acts on."""
    head = ""
    for word, found in zip(words, classes, strict=True):
        if head and word in GRAMMAR:
            break
        if found and found != "judgement":
            head = found
    return head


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


def _is_figure_of_speech(words: list[str], place: int) -> bool:
    """As in "this one" and "give it 110%": a figure that is compared with nothing and counts nothing."""
    if _COMPARING.intersection(words[max(place - 2, 0) : place]):
        return False
    near = words[place + 1 : place + 2]
    if words[place] != "1" and near not in (["%"], ["times"], ["x"]):
        return False
    return all(word[0].isdigit() or stem(word) in _FILLER for word in words[max(place - 3, 0) : place + 4])


def _is_anchor(words: list[str], place: int, verb: str) -> bool:
    """Whether a figure measures something other than time passing or zeal."""
    near = words[place + 1 : place + 4]
    if _is_figure_of_speech(words, place):
        return False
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
        return stem(near[0]) not in _ABSTRACT or verb in DEEDS
    return not _ABSTRACT.intersection([*near[:1], *words[max(place - 2, 0) : place]]) or verb in DEEDS
