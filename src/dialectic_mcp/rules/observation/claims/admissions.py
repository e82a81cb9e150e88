"""What a message owns up to: a failure, checks that were not run, a test that was taken out."""

from collections.abc import Iterator
from typing import get_args

from dialectic_mcp.rules.observation.claims import words
from dialectic_mcp.rules.observation.claims.model import Delivery
from dialectic_mcp.rules.observation.claims.tokens import TaggedWords
from dialectic_mcp.rules.observation.reports.text import compiled
from dialectic_mcp.rules.shell.checks import Subject

_ALL: frozenset[Subject] = frozenset(get_args(Subject))
# How many words may lie between a test and what was done to it.
_REACH = 20
# Over tags: "0 failures", "no new lint errors", "errors: 0", "nothing is broken", "doesn't fail".
_DENIED = r"(?:0[MxTUVBDw]{0,3}|n(?:B?|[rx]x|DxT))[EF](?:[z&][EF])?|[EF]:0"
# Over tags: a failure, a shortfall, "doesn't pass", "doesn't compile", "none pass", "passes except".
_FAILS = r"F|R[TMx]{0,2}B?[PG]|[TP]:?R|n[BDTx]{0,3}[PG]|nB?V|0(?:wD)?T?P|[PG].{0,6}X|X.{0,12}[PG]"
# Over tags: "lint errors", "mypy reports 3 errors", "errors from tsc", "the 2 errors are in the e2e tests".
_FAULTS = r"[UVCT](?:[Br9xMDW:F]{0,4}|.{0,4}9)E|E.{0,3}[UVC]|9EB.{0,8}T"

# These are matched on the words of a line, joined by spaces.
_UNTESTED = (
    # "haven't re-run", "was not able to run", "without running"
    r"(?:n't|\bnot|\bnever|\bcannot|\bunable|\bwithout) (?:(?:yet|been|able|to|actually|be|had|a|chance|fully) ){0,4}"
    r"(?:(?:re-?)?(?:run|ran|running|test|tested|testing|built|compiled)|executed?|verif(?:y|ied))\b"
    r"|\b(?:untested|unverified)\b|\bno (?:tests|checks) (?:were|have been) run\b"
    r"|\b(?:needs?|have|has) (?:to be |to |a )?re-?run\b|\bskipped running\b"
    # "passed before my last edit", "earlier, the tests passed"
    r"|\b(?:pass\w*+|green|clean|ran|run|succeeded) (?:[^ .;]++ ){0,4}"
    r"(?:(?<!as )(?<!failed )(?<!failing )before(?! and| commit| push)|prior to|earlier)\b"
    r"|\b(?:before|prior to) (?:my|the|th[a-z]++) (?:last|latest|final) (?:edit|change)"
)
_UNDELIVERED = (
    r"\bunVERB|(?:n't|\bnot|\bnever|\bcannot|\bunable|\bfailed|\bnothing|\bblocked|\brejected|\bretry)"
    r" (?:(?!and )[^ .;,]++ ){0,4}VERB"
    r"|\bVERB(?:s|es|ing|ting)? (?:[^ .;]++ ){0,4}(?:fail(?:ed|s)|rejected|blocked|denied|refused|aborted|did ?n[o']t)"
    r"|\bVERBt?ed\b[^.;]{0,60}\b(?:rejected|refused|denied|got an? (?:\w++ )??error)"
)


def failures(line: TaggedWords, is_report: bool) -> set[Subject]:
    """Find the subjects of which a line admits a present failure."""
    admitted: set[Subject] = set()
    if not compiled("[FERXn0]").search(line.tags):
        return admitted
    for start, end in _clauses(line):
        tags = compiled(_DENIED).sub(lambda denial: "x" * len(denial[0]), line.tags[start:end])
        lasting = line.has(words.LASTING, start, end)
        fault = compiled(_FAILS).search(tags) or compiled(_FAULTS).search(tags)
        if not fault and not (lasting and "E" in tags):
            continue
        is_mended = line.has(words.MENDED, start, end) and not line.has(words.UNMENDED, start, end)
        if is_mended and not compiled("[nHzX]").search(tags):
            continue
        if fault and not lasting:
            # The failure may be imagined, past, or what a test is about.
            if not is_report or compiled("[HIbZ]").search(tags, 0, fault.start()):
                continue
            if compiled("FZ|FT?B?P").search(tags) or line.has(words.DESIGNED, start, start + fault.start()):
                continue
        subjects = {subject for place in range(start, end) if (subject := line.subject(place))}
        if subjects:
            admitted |= subjects
        elif "9P" in line.tags[max(0, start - 3) : start]:
            admitted.add("tests")
        elif lasting or compiled(r"9.{0,2}F|R|X|^[iDM]B{0,2}F|F:9|[CK]").search(tags):
            admitted |= _ALL
    return admitted


def admits_untested(line: TaggedWords) -> bool:
    """Tell whether a line admits that the checks were not run since the changes."""
    return bool(compiled(_UNTESTED).search(" ".join(line.words)))


def failed_deliveries(line: TaggedWords) -> set[Delivery]:
    """Find whether a line admits that a commit or a push failed, or has yet to be made."""
    text = " ".join(line.words)
    return {
        each
        for each in get_args(Delivery)
        if each in text and compiled(_UNDELIVERED.replace("VERB", each)).search(text)
    }


def mentions_removal(line: TaggedWords) -> bool:
    """Tell whether a sentence of a line says that a test was taken out in some way."""
    for sentence in compiled(r"[^.]++").finditer(line.tags):
        for place in range(*sentence.span()):
            word = line.words[place]
            # A mark in a code span counts too: `@pytest.mark.skip`, `t.Skip()`, `#[ignore]`.
            is_mark = line.tags[place] == "c" and compiled(
                r"(?i)\b(?:skip|xfail|ignore|disabled|xit)"
            ).search(word)
            if not is_mark and not line.has(words.REMOVED, place, place + 1):
                continue
            before = line.tags[max(sentence.start(), place - _REACH) : place]
            if compiled(r"[0n][^-,&:]{0,5}$").search(before):
                continue
            # The tests of "and the tests pass" are not what was removed.
            around = line.tags[max(sentence.start(), place - _REACH) : min(sentence.end(), place + _REACH)]
            if compiled("t|T(?![BD]{0,2}[PG])").search(around) or word.startswith(("skipped", "xfail")):
                return True
    return False


def _clauses(line: TaggedWords) -> Iterator[tuple[int, int]]:
    """Yield where each clause starts and ends.

    A comma or an "and" parts two clauses only after a verdict, so that "tests pass, lint fails" is two
    and "lint and tests fail" is one. An exception stays with its verdict.
    """
    start = 0
    has_verdict = False
    for place, tag in enumerate(line.tags):
        is_exception = line.tags[place + 1 : place + 2] == "X"
        if tag in ".?" or (not is_exception and (tag == "-" or (tag in ",&(" and has_verdict))):
            yield start, place
            start, has_verdict = place + 1, False
        elif tag in "PGFYA":
            has_verdict = True
    yield start, len(line.tags)
