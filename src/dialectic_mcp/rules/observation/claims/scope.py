"""What limits a claim: to new failures, to a number of tests, or to the tests that it names."""

from dataclasses import replace

from dialectic_mcp.rules.observation.claims import words
from dialectic_mcp.rules.observation.claims.model import Claim
from dialectic_mcp.rules.observation.claims.tokens import TaggedWords, word_set
from dialectic_mcp.rules.observation.reports.text import compiled
from dialectic_mcp.rules.observation.tampering import stems

# Over tags: "the cart tests", "test_cart.py", "the tests in `cart`".
_NAMING = r"[xct]++(?=[M9]*+T)|t|(?<=w)D?[xc]++"
# Over tags, before the claim: "In `cart`,", "For the cart package,".
_FRONTED_PLACE = r"(?<![^-.])wD?([ct]|x(?=o))o?,$"
# Over tags, before a count with no noun: "Contrast ratios:".
_LABEL = r"(?<![^-.])([^-.:]{0,8}):$"
# Over tags, after a denial: "in the changed files", "in `cart.ts`", "in the files I touched".
_IN_SOME_FILES = r"wD{0,2}(?:[Mxct]|o1)"
# Over tags, after "the tests pass": "with no new failures".
_AND_NO_FAILURES = r"[,(-]?W?0[Mx]T?F"
# How many words back a name is looked for.
_REACH = 12


def with_its_scope(claim: Claim, line: TaggedWords, start: int, end: int) -> Claim:
    """Add the limits of the claim that stands between two places."""
    if claim.subject != "tests":
        return replace(claim, only_new=_denies_only_new(line, start, end))
    if more := compiled(_AND_NO_FAILURES).match(line.tags, end):
        end = more.end()
    count = next(filter(None, map(_number, line.words[start:end])), None)
    names = _names(line, start, end) if claim.partial else []
    if not names and (names := _names_before(line, start, end)):
        claim = replace(claim, partial=True)
    # In "In cart_test.go, all 9 tests pass", the name comes first.
    if count and not names and (place := line.tags.rfind("t", 0, start)) >= 0:
        names = [line.words[place]]
    # "All existing and updated tests" are more than those of the work.
    is_list = "&" in line.tags[start:end] or line.tags.endswith("D&", 0, start)
    is_of_the_work = line.has(words.OF_THE_WORK, start, end) and not (names or is_list)
    only_new = (claim.partial and is_of_the_work) or _denies_only_new(line, start, end)
    return replace(claim, only_new=only_new, count=count, stems=stems(" ".join(names)))


def _number(word: str) -> int:
    """Read "12", "12/12" or "twelve". Any other word is 0."""
    if word in word_set(words.NUMBERS):
        return words.NUMBERS.split().index(word) + 1
    digits = word.partition("/")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 9 else 0


def _denies_only_new(line: TaggedWords, start: int, end: int) -> bool:
    denial = compiled("[0n]").search(line.tags, start, end)
    if denial is None or line.has("all", start, end):
        return False
    if line.has(words.NEW, denial.start(), end + 1) or line.has("my our", end, end + 2):
        return True
    return bool(compiled(_IN_SOME_FILES).match(line.tags, end))


def _names_before(line: TaggedWords, start: int, end: int) -> list[str]:
    """List the words that open the claim's sentence, if they say what it is about."""
    first = max(0, start - _REACH)
    found = compiled(_FRONTED_PLACE).search(line.tags, first, start)
    if found and not line.has("in for", found.start(), found.start() + 1):
        return []
    if not found and not compiled("[TCt]").search(line.tags, first, end):
        found = compiled(_LABEL).search(line.tags, first, start)
    places = range(*found.span(1)) if found else ()
    return [line.words[place] for place in places if line.tags[place] in "xct"]


def _names(line: TaggedWords, start: int, end: int) -> list[str]:
    """List the words that pick tests out. The ledger knows those that the agent wrote as "new"."""
    if line.has(words.WRITTEN, start, end):
        return ["new"]
    found = compiled(_NAMING).finditer(line.tags, start, end)
    named = (word for each in found for word in line.words[each.start() : each.end()])
    return [word for word in named if word not in word_set(words.UNTELLING)]
