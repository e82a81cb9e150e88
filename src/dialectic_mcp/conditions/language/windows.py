"""Which window belongs to which clause, and whether the bound must be reached in it or held through it."""

from dialectic_mcp.conditions.language.claims import MOVES, Claim
from dialectic_mcp.conditions.language.lexer import Unreadable, Word
from dialectic_mcp.conditions.reading import Clause, Mode, Unit

UNCLEAR = "It is not clear whether the bound must be reached by the end of the window or held all through it."

_STANDING = ("tally", "cadence")
_CROSSING = ("exceed", "surpass", "top", "cross", "breach")


def clauses_of(claims: list[Claim]) -> tuple[Clause, ...]:
    clauses = []
    verbs = _verbs(claims)
    for claim, verb, window in zip(claims, verbs, _windows(claims, verbs), strict=True):
        mode = _mode(claim, verb, window)
        length = window.numbers[-1] if window else None
        unit: Unit | None = None if not window else "minutes" if "minutes" in window.text else "check-ins"
        clauses += [
            Clause(quantity, op, value, mode, length, unit) for quantity, op, value in claim.clauses()
        ]
    return tuple(clauses)


def _verbs(claims: list[Claim]) -> list[str]:
    """In "keep S low and E high" the second clause borrows the verb of the first."""
    verbs, lent = [], ""
    for claim in claims:
        if claim.phrase.joint == "stop":
            lent = ""
        verbs.append(claim.verb or lent)
        if claim.verb:
            lent = (
                ""
                if claim.negated or (claim.phrase.rule in _STANDING and claim.verb != "keep")
                else claim.verb
            )
    return verbs


def _own(claim: Claim) -> Word | None:
    windows = claim.phrase.all("WINDOW")
    if len(windows) > 1:
        raise Unreadable("A clause has more than one window.")
    return windows[0] if windows else None


def _windows(claims: list[Claim], verbs: list[str]) -> list[Word | None]:
    windows: list[Word | None] = []
    leading = None
    for claim in claims:
        own = _own(claim)
        if own is claim.phrase.words[0]:
            leading = own
        same_subject = not claim.phrase.all("METRIC") and claim.phrase.rule == "level" and not claim.verb
        windows.append(own or leading or (windows[-1] if same_subject else None))
    last = None
    for place in reversed(range(len(claims))):
        claim = claims[place]
        if windows[place]:
            last = claim if claim.phrase.words[-1] is windows[place] else None
        elif last and _shares(claim, verbs[place], last):
            windows[place] = last.phrase.words[-1]
        if last and claim.phrase.joint == "stop" and not last.has("shared"):
            last = None
    return windows


def _shares(claim: Claim, verb: str, last: Claim) -> bool:
    """Whether the window that ends a later clause plainly covers this one too."""
    binding, rule = last.phrase.words[-1].value, claim.phrase.rule
    if last.has("shared") or rule == last.phrase.rule == "tally":
        return True
    if binding == "within" and last.phrase.rule == "level" and (last.verb or verb) == "keep":
        raise Unreadable(UNCLEAR)
    holds = binding == "for" or (
        binding != "within" and (last.verb == "keep" or last.phrase.rule in _STANDING)
    )
    if rule == "cadence":
        return holds and "minutes" in last.phrase.words[-1].text
    if rule == "tests":
        return not holds
    if verb == "keep":
        return holds or (binding != "within" and last.verb != "move") or last.phrase.rule == "tally"
    if verb == "move" and holds:
        return not last.verb and last.phrase.rule not in _STANDING
    if rule != "tally" and not verb and last.phrase.rule in _STANDING and binding in ("in", "within"):
        raise Unreadable(UNCLEAR)
    return True


def _is_stretch(claim: Claim, window: Word) -> bool:
    """Whether "within" names the time that a bound is held for, and not a deadline to get there."""
    if not window.text.startswith("within") or "next" not in window.text or window is claim.phrase.words[0]:
        return False
    if claim.negated:
        return claim.has(*MOVES) or any(word.text.startswith(_CROSSING) for word in claim.phrase.all("CMP"))
    return not claim.has(*MOVES, "up", "down")


def _mode(claim: Claim, verb: str, window: Word | None) -> Mode | None:
    rule = claim.phrase.rule
    if window is None:
        if rule == "tally" and claim.negated and not claim.phrase.all("NUM"):
            raise Unreadable("It needs a number or a window.")
        return "for" if rule in _STANDING or (verb in ("keep", "cap") and rule != "tests") else None
    binding = window.value
    if claim.negated and any(
        run in window.text for run in ("consecutive", "in a row", "straight", "running")
    ):
        raise Unreadable("It is not clear whether one lapse breaks the bound or only a run of them.")
    if rule in _STANDING:
        # "No failures by the fifth check-in" may mean that they have stopped by then.
        if binding == "within" and not window.text.startswith(("within", "in")):
            raise Unreadable(UNCLEAR)
        if rule == "tally" and claim.bounds[0][1] > 0 and {"each", "every"} & set(window.text.split()):
            raise Unreadable("A count is taken over the whole window, not at each check-in.")
        return "for"
    denied = claim.negated or any(word.text.startswith("no ") for word in claim.phrase.all("CMP", "AMOUNT"))
    if binding == "bare" or (binding == "any" and not denied):
        raise Unreadable(UNCLEAR)
    if rule == "tests":
        if "under" in window.text or "less than" in window.text:
            raise Unreadable("It is not clear whether the time is a deadline or how long the tests may run.")
        if binding == "for" or (binding == "over" and claim.verb != "move"):
            raise Unreadable("Tests can be promised to pass once by a deadline, not to keep passing.")
        return "within"
    if binding == "within":
        if claim.verb != "keep":
            return "within"
        if not _is_stretch(claim, window):
            raise Unreadable(UNCLEAR)
        return "for"
    if binding in ("for", "any") or verb in ("keep", "cap"):
        return "for"
    return "within" if binding == "in" or verb == "move" else "for"
