"""What the server makes of the words of a move: claims, links, and arguments that say nothing."""

import unicodedata
from collections.abc import Iterator, Sequence
from hashlib import sha256

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.review.model import ThesisClaim

MOST_CLAIMS = 12
_WORD = regex(r"\w+")
_STOP = regex(r"[.!?]+[\"'”’)]*\s+|[。！？]|\n")
# After one of these a full stop ends no sentence, since a name or a number follows.
_BEFORE_A_NAME = frozenset(
    "mr mrs ms dr prof st mt sr jr gen gov sen rep vs cf viz e.g i.e approx ca est incl excl".split()
)
# A short word may be an abbreviation, as in "Sec. 4.2" or "sq. ft.", if no capital follows it.
_LONGEST_ABBREVIATION = 4
_INITIALS = regex(r"(?:[^\W\d_]\.)*[^\W\d_]")
_BULLET = regex(r"(?:[-*•]|\d+[.)])(?:\s+|$)")
_ASSENT = frozenset(
    "ok okay k yes yep yeah no nope sure fine agree agreed disagree accept accepted approve approved ack "
    "lgtm good great right alright sounds looks done thanks whatever i we me to it that is s 1".split()
)
_COMMON = frozenset(
    "a an the and or but if so of to in on at by for with from as is are was were be been it its this that "
    "these those i my me we our you your not no do does did have has had will would can could should may "
    "might there s t".split()
)
# After an initial, as in "plan B." or "the U.S.", only such a word shows that a new sentence begins.
_OPENERS = _COMMON | {"then", "now", "next", "however", "also", "he", "she", "they", "when", "after"}
_UNSPECIFIC = frozenset(
    "something things thing stuff went wrong issue issues problem problems error errors mistake mistakes "
    "made bug bugs unknown unclear unsure sure know don idea some various general bad failed failure "
    "failures happened got stuck confused careless careful enough just too much n none tbd".split()
)


def words(text: str) -> list[str]:
    """Split a text into normalised, case-folded words."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def topic(text: str) -> set[str]:
    """Return the words that carry a text's subject, cut to a rough stem."""
    return {word.removesuffix("s")[:6] for word in words(text) if word not in _COMMON}


def gist(text: str) -> str:
    """Return a digest that ignores case, punctuation and words of assent."""
    return sha256(" ".join(w for w in words(text) if w not in _ASSENT).encode()).hexdigest()[:16]


def require_substance(reasoning: str, said: Sequence[str]) -> None:
    """Refuse reasoning that is mere assent, or whose gist is among those already `said`."""
    if _ASSENT.issuperset(words(reasoning)):
        raise Refusal("weak_argument", "reasoning gives no reason. Say what in the evidence leads you there.")
    if gist(reasoning) in said:
        raise Refusal(
            "weak_argument",
            "reasoning only copies an earlier move. Say in new words why you stand there now.",
        )


def sentences(text: str) -> Iterator[str]:
    """Split prose at its line ends and at the stops that end a sentence."""
    start = 0
    for stop in _STOP.finditer(text):
        before = text[max(start, stop.start() - 40) : stop.start()].rpartition(" ")[2].lstrip("([\"'“‘")
        after = text[stop.end() : stop.end() + 40].partition(" ")[0]
        if stop[0][0] != "." or "\n" in stop[0] or _ends_sentence(before, after):
            yield text[start : stop.end()].strip()
            start = stop.end()
    yield text[start:].strip()


def _ends_sentence(before: str, after: str) -> bool:
    """Say whether the full stop between these two words ends a sentence, and not an abbreviation."""
    if before.lower() in _BEFORE_A_NAME:
        return False
    if _INITIALS.fullmatch(before):
        return after[:1].isupper() and after.lower().rstrip(",") in _OPENERS
    if before.isalpha() and len(before) <= _LONGEST_ABBREVIATION and before not in _COMMON:
        return after[:1].isupper()
    return True


def split_claims(root_cause: str, reasoning: str, first: int = 1) -> list[ThesisClaim]:
    """Make claims of the root cause and each sentence of the reasoning. A long tail becomes one last claim."""
    parts = [root_cause.strip()]
    for sentence in sentences(reasoning):
        bullet = _BULLET.match(sentence)
        parts.append(sentence[bullet.end() :] if bullet else sentence)
    texts = list(dict.fromkeys(part for part in parts if _WORD.search(part))) or [reasoning.strip()]
    if len(texts) > MOST_CLAIMS:
        texts[MOST_CLAIMS - 1 :] = [" ".join(texts[MOST_CLAIMS - 1 :])]
    return [ThesisClaim(f"claim-{number}", text) for number, text in enumerate(texts, first)]


def nearest_claim(concern: str, claims: Sequence[ThesisClaim]) -> ThesisClaim:
    """Return the claim that shares most of the concern's subject; with none shared, the first."""
    subject = topic(concern)
    return max(claims, key=lambda claim: len(subject & topic(claim.text)))


def names_nothing(root_cause: str) -> bool:
    """Say whether a root cause is as unspecific as "something went wrong"."""
    specific = [word for word in words(root_cause) if word not in _COMMON and word not in _UNSPECIFIC]
    return len(specific) < 2 and sum(map(len, specific)) < 12


def read_ids(given: Sequence[str], noun: str, known: Sequence[str], argument: str) -> list[str]:
    """Normalise ids sent as `claim-2`, `Claim 2` or just `2`, and refuse any that is not known."""
    found = [f"{noun}-{each.strip().lower().removeprefix(noun).lstrip('-_ #')}" for each in given]
    if not set(found) <= set(known):
        remedy = f"Use: {', '.join(known)}." if known else f"There is none: leave {argument} out."
        raise Refusal("invalid_argument", f"{argument} names a {noun} that this review lacks. {remedy}")
    return found
