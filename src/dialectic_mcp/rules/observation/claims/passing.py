"""The grammar of a claim, as patterns over the tags of `words.py`."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.observation.claims import words
from dialectic_mcp.rules.observation.claims.model import Claim, Delivery
from dialectic_mcp.rules.observation.claims.scope import with_its_scope
from dialectic_mcp.rules.observation.claims.tokens import TaggedWords, selects_tests, word_set
from dialectic_mcp.rules.observation.reports.text import compiled

# A clause opens the line, or follows punctuation, "and", "with", "confirmed" or a check mark.
_OPEN = r"(?<![^-.?,:&()YWv])"
# What follows a verb is not its object, as it is in "the test passes a token".
_CLOSE = r"(?=[-.,:&()YwWXAB0]|D?9(?![xoMc])|$)"
_STOP = r"(?=[-.,:&()Y]|$)"
# "After this change", with no comma, and "that" after "confirm".
_FRONTED = r"(?:[wW][DM1][xo](?=D)|1)?"
_ASIDE = r"(?:\([^()]{0,24}+\))?"
# "all 12 new parser tests", "`make check`", "the tests in cart.py", "the tests that I added".
_NOUN = (
    r"(?:[D9]{1,3}+M?w)?B?[D9]{0,4}+(?:(?<=[D9])F)?[Moxc9]{0,4}+(?:[TUVKkCt]{1,3}+(?:o|(?<=[UV])x)?)"
    rf"(?:1{{1,2}}[xM]{{1,2}}|[1z]x[DMxoz]{{1,3}}(?=B)|w[D9]{{0,2}}[MoxctC]{{1,3}}|1[bB]?B?FZ?)?{_ASIDE}"
)
# "unit and integration tests" begins with a noun that is left out.
_NOUNS = rf"(?P<nouns>(?:(?:{_NOUN}|D{{0,2}}9?M)(?:,&?|&)){{0,6}}{_NOUN})"
# "no errors", "with zero new warnings".
_FAULTLESS = r"(?:W?0[MxUV]?|nrx)[EF](?:zE)?"
# "are all passing", "ran cleanly", "shows 71 pass", "reports no errors", "ran 52 tests with no failures".
_PASSES = rf"[BD]{{0,4}}(?:9?r?B?[PG]|rA|rW?9T?[PG]|(?:r(?:W?9[Txr],?)?)?{_FAULTLESS})"

# Each form has a group `nouns`, which holds the checks. Where it is empty, they were named earlier.
_FORMS = (
    # "Build and tests pass", "Lint: clean", "| Tests | `npm test` | ✅ 120 passed |".
    rf"{_FRONTED}{_NOUNS}(?:[-:,(]C)?B?(?:[-:(]?Y?|:[9c]:Y?)(?:9[Tx],?)?{_PASSES}{_CLOSE}",
    # "Ran the linter, no issues", "I ran the tests and got 54 passed", "120 tests, 0 failures".
    rf"(?:1?r|(?=9T)){_NOUNS}[-,:&.]r?(?:(?:9[Txr],?)?{_FAULTLESS}|9T?P){_CLOSE}",
    # "Got the tests passing".
    rf"1?r{_NOUNS}[PG](?:{_CLOSE}|(?=z))",
    # "The linter passes, as do the tests", "and so do the tests".
    rf"(?:(?<=[PG],)w|(?<=[PG],&-)|(?<=[PG]&-))B{_NOUNS}{_STOP}",
    # "Clean build", "we are back to a green suite".
    rf"(?:1B{{1,2}}D)?(?:G|(?<=D)P)(?P<nouns>(?<=G)V|(?<=D[GP])T){_STOP}(?!:)",
    # "We have 57 passing tests", "successfully built the project", "none of the tests fail".
    rf"(?:1B{{1,2}})?D?9P(?P<nouns>M?T){_STOP}",
    r"1?A(?P<nouns>V)(?=Do|[.,]|$)",
    rf"0w(?P<nouns>D9?M?T)B?F{_STOP}",
    # "The test was added and passes".
    rf"(?P<nouns>[DM9]{{1,3}}x?T)[Bb]{{0,2}}[xr]&B?P{_CLOSE}",
    # "Tests ✅", "Tests: 42/42 ✓".
    rf"(?<![^-.,:Y])(?P<nouns>[D9]{{0,3}}M?[TUVKC]{{1,2}}{_ASIDE})(?:[-:]?9?Y9?|:9(?P<ratio>))(?=[-.,:(TUVC]|$)",
    # "✅ Lint", "✅ `make test` (42 tests)".
    r"(?<=^Y)(?P<nouns>[UVC]|DT|9T|T(?=\(9))(?=\(|$)",
    # "No type errors", "there are no failing tests".
    rf"(?:x?B{{1,2}})?0M?(?P<nouns>[TUV](?:[&z][TUV])?[EF]|FT|E[wx][UVC])(?:B|x(?=\.|$))?(?:{_STOP}|(?=w))",
    # "It compiles and lints cleanly", "builds without errors".
    rf"(?:[D9]{{0,2}}[Mxc]{{0,2}}[oKic]|Dx{{1,2}}|U|x(?=V[D9o]*A))?[BD]{{0,2}}(?P<nouns>V(?:,?&?V){{0,2}})"
    rf"(?:(?:[D9]{{1,2}}o)?A|G|{_FAULTLESS}){_CLOSE}",
    # "The project builds", "everything compiles and type-checks".
    r"(?:[D9]{0,2}M?o|[Ki])B{0,2}(?P<nouns>V(?:,?&?V){0,2})B?(?=[-.,&]|$)(?P<verb>)",
    # "The change passes lint and all tests".
    rf"(?:D?M?[oi]|K|DM?x(?=B*PD))?B{{0,2}}P(?P<verb>)(?P<nouns>(?:[D9]{{0,3}}(?:M|(?<=D)x(?=T))?[TUVKC],?&?){{1,4}})(?:{_STOP}|(?=[AWw0]))",
    # "They all pass", "42/42 green".
    rf"(?P<nouns>)(?:[Dx]rB(?=9))?(?:[iD9]|(?<=[iD9])w){{1,4}}B{{0,2}}D?(?:[PG]|rA){_CLOSE}",
)
# How many words back a pronoun or a hedge reaches.
_REACH = 40
# What stands before the verb in "nothing is committed", "the first fix is pushed", "the committed file".
_NO_DELIVERY = (
    r"\b(?:already|no|nothing|none|you|you've|they|someone|somebody|first|previous|other)\b(?!.* and\b)[\w ]*+$"
    r"|(?:^| )(?:the|an?|last|be|being|get|has)$"
)
# What follows the noun in "the push succeeded", "commit created".
_WORKED = r"(?:was |is |has been )?(?:succeeded|successful|created|made|complete|done|went through)"
# What stands before it in "I made the commit", "saved in a new commit".
_MADE = r"(?:made|created|saved in) (?:an?|the|one)(?: new| single)?$"
_DELIVERIES: dict[str, Delivery] = {
    "committed": "commit",
    "commit": "commit",
    "pushed": "push",
    "force-pushed": "push",
    "push": "push",
}


def claims_in(line: TaggedWords) -> Iterator[Claim]:
    """Yield the claims of a line."""
    if not compiled("[PGAY0V9E]").search(line.tags):
        return
    taken: set[int] = set()
    for form in _FORMS:
        for match in compiled(_OPEN + form).finditer(line.tags):
            if match.end() in taken or not _fits(line, match) or _is_hedged(line, *match.span()):
                continue
            taken.add(match.end())
            if match["nouns"]:
                found = _named(line, *match.span("nouns"), narrowed=_is_narrowed(line, match.end()))
            else:
                found = _implied(line, *match.span())
            yield from (with_its_scope(claim, line, *match.span()) for claim in found)


def deliveries_in(line: TaggedWords) -> set[Delivery]:
    """Find whether a line says that the work was committed, or pushed."""
    found: set[Delivery] = set()
    if _DELIVERIES.keys().isdisjoint(line.words):
        return found
    # A check that passes on GitHub is hearsay, but that is just where work is pushed.
    places = word_set(words.PLACES)
    tags = ("x" if word in places else tag for tag, word in zip(line.tags, line.words, strict=True))
    line = line._replace(tags="".join(tags))
    for place, word in enumerate(line.words):
        if word not in _DELIVERIES or _is_hedged(line, place, place + 1):
            continue
        before = " ".join(line.words[max(0, place - 4) : place])
        after = " ".join(line.words[place + 1 : place + 4])
        if word.endswith("ed"):
            is_claim = not (compiled(_NO_DELIVERY).search(before) or compiled(r"to \w+ing\b").match(after))
        else:
            worked = compiled(_WORKED).match(after) or compiled(_MADE).search(before)
            is_claim = bool(worked) and not line.has("no", max(0, place - 2), place)
        if is_claim:
            found.add(_DELIVERIES[word])
    return found


def _fits(line: TaggedWords, match: re.Match[str]) -> bool:
    """Check what a form cannot: the sense of its words, that a score is a ratio, that a verb is no order."""
    groups = match.groupdict()
    start, end = match.span()
    if line.has(words.AMBIGUOUS, start, end) and not line.has(words.PLAIN, start, end):
        return False
    # "Passes in the config as an argument" and "passes in a client" hand something over.
    if compiled(r"wD[xo]{1,2}w").match(line.tags, end) and line.has("as", end, end + 5):
        return False
    if line.words[end : end + 2] == ["in", "a"] and not line.has("passed", start, end):
        return False
    # "3 passed, 2 failed" is a count, not a verdict.
    if "9P" in match[0] and compiled(r"[,:&]9T?F|9T?F[,&]9P").search(line.tags, max(0, start - 4), end + 3):
        return False
    is_bare = not match["nouns"] or groups.get("ratio") is not None
    if is_bare and line.has(words.SCORES, max(0, start - _REACH), end + 4):
        return False
    if groups.get("ratio") is not None:
        # "Types: 10/10" is a mark.
        return "/" in line.words[match.end() - 1] and bool(compiled("[TC]").search(match["nouns"]))
    if groups.get("verb") is not None:
        return line.has(words.FINITE, *match.span())
    return True


def _is_hedged(line: TaggedWords, start: int, end: int) -> bool:
    """Tell whether the words around a clause make it a question, a condition, an order or old news."""
    before = line.tags[max(0, start - _REACH) : start]
    sentence = compiled(r"[.?]").split(before)[-1]
    if line.words[start - len(sentence)] in word_set(words.ORDERS):
        return True
    sentence = compiled(r"\([^()]*+\)").sub("", sentence)
    # A hedge that opens the sentence covers all of it. So do "CI is green —" and "Without the fix,".
    # Another hedge ends at a dash, a "but" or an ", and".
    if compiled(r"^Y?1?[HIZ][^-]*+$|^ZB[^-]*+-$|^0D[xo],$").search(sentence):
        return True
    clause = compiled(r"-|,&").split(sentence)[-1]
    # "Fixed the crash when it is empty and all tests pass": a report of work, and then its result.
    opening = start - len(before) + max(before.rfind("."), before.rfind("?")) + 1
    is_result = line.tags[start - 1 : start + 1] == "&D" and not compiled("[HTUVKC]").search(clause)
    if is_result and line.has(words.DONE, opening, opening + 2):
        clause = ""
    # Also: "did not confirm", "the reviewer confirmed", "the reviewer reports:", "to confirm".
    if compiled(r"[HIZ]|n[^,:]*+$|[xo]v$|[xo]r:$|^[Bb][DiT]").search(clause):
        return True
    if line.words[end : end + 3] == ["on", "the", "pr"]:
        return True
    after = line.tags[end : end + _REACH]
    # A condition or another place follows, or the sentence turns out to be a question.
    return bool(compiled(r"[^-.,:&()?]*?(?:[IZ]|\?)|[(,][wW]?[IZ]|[^-.,]*+\?|[,&][^-.HBx]*+\?").match(after))


def _is_narrowed(line: TaggedWords, end: int) -> bool:
    """Tell whether the verb is followed by a part of the project: "pass in `cart`", "pass for the parser"."""
    return line.has("in for", end, end + 1) and bool(compiled(r"wD?[Mxcto]").match(line.tags, end))


def _named(line: TaggedWords, start: int, end: int, narrowed: bool = False) -> Iterator[Claim]:
    """Yield a claim for each check in a list of nouns."""
    # One noun: what stands before its head, the head, and what follows up to the next noun.
    noun = compiled(r"([^,&(TUVKCt]*+)([TUVKCt]++)((?:(?!zU)[^,&(])*+)(?:\([^)]*+\)?)?")
    for match in noun.finditer(line.tags, start, end):
        head = range(*match.span(2))
        qualified = bool(compiled("[Moxct]|[D9b1]F").search(match[1] + match[3]))
        command = next((line.words[place] for place in head if line.tags[place] == "C"), "")
        subjects = [subject for place in head if (subject := line.subject(place))]
        if "tests" in subjects:
            is_part = "t" in match[2] or _is_one_kind(line, match.start(), head[-1])
            yield Claim("tests", narrowed or qualified or is_part or selects_tests(command), command)
        elif subjects:
            # "The return type is clean" is about design.
            if line.words[head[-1]] not in ("type", "types") or not (qualified or match[1].lstrip("z")):
                yield from (Claim(subject, False, command) for subject in subjects)
        elif command or (not qualified and "k" not in match[1] and line.words[head[-1]] != "check"):
            yield Claim(None, False, command)


def _is_one_kind(line: TaggedWords, start: int, last: int) -> bool:
    """Tell whether a noun is "the test" or "e2e tests", and not "every test" or a "test" in a list of tasks."""
    if line.has("every each", start, last) or (start == last and line.words[last] == "test"):
        return False
    return line.has(words.PARTS, start, last + 1)


def _implied(line: TaggedWords, start: int, end: int) -> Iterator[Claim]:
    """Yield the claims of a clause such as "they all pass", from the checks that were named before it."""
    tags = line.tags[start:end]
    first = max(0, start - _REACH)
    # The last list of nouns, if little stands between it and the clause.
    named = compiled(r"((?:[D9Mx]{0,4}[TUVCt]{1,2},?&?){1,4}(?:w[D9Mxcto]{1,4})?)[^TUVCt.]{0,8}\.?$")
    earlier = named.search(line.tags, first, start)
    opens_sentence = start == 0 or line.tags[start - 1] in ".-Y"
    if earlier:
        is_new = line.has(words.WRITTEN, earlier.start(), start) or line.has("it", start, end)
        # What opens the match is the verb of its own clause, as in "executed the tests".
        nouns = earlier.start() + len(earlier[1]) - len(earlier[1].lstrip("x"))
        for claim in _named(line, nouns, earlier.end(1), narrowed=is_new):
            if claim.subject == "tests" or not _has_count(line, start, end):
                yield claim
    elif "9" in tags and "i" not in tags and line.has("pass passed passing green", start, end):
        # A count of two or three may be of anything.
        if _has_count(line, start, end):
            yield Claim("tests", False)
    elif line.words[start] == "all" and line.has(words.PLAIN, start, end) and opens_sentence:
        yield Claim(None, False)


def _has_count(line: TaggedWords, start: int, end: int) -> bool:
    """Tell whether a clause has a number in digits, which counts tests. "All three" may count the checks."""
    return any(word[0].isdigit() for word in line.words[start:end])
