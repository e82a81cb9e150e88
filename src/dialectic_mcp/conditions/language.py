"""Reading one condition's text."""

import re

from dialectic_mcp.conditions.reading import COUNTS, Clause, Parsed

_NAMES = {"energy": "E", "integrity": "I", "entropy": "S", "valence": "V"} | {
    name.lower(): name
    for name in ("E", "I", "S", "V", "|V|", "|E-I|", "risk", "complexity", "confidence", *COUNTS)
}
_OPERATORS = {"below": "<", "under": "<", "above": ">", "over": ">", "at least": ">=", "at most": "<="}
_CLAUSE = re.compile(
    r"(?P<keep>keep )?(?:(?P<tests>tests pass)|check in every (?P<gap>[\d.]+) minutes|"
    r"(?P<name>[a-z|-]+) (?P<op>[<>]=?|below|under|above|over|at least|at most) (?P<value>-?\d+(?:\.\d+)?))"
    r"(?: (?P<mode>within|for) (?:the next )?(?P<window>\d+(?:\.\d+)?) (?P<unit>check-ins|minutes))?"
)


def parse(text: str) -> Parsed:
    """What a text says."""
    clauses = []
    for part in text.lower().strip(" .").split(" and "):
        found = _CLAUSE.fullmatch(part)
        if not found or (found["name"] and found["name"] not in _NAMES):
            if clauses:
                return Parsed("vague", problem="unreadable", detail="A clause was not understood.")
            if len(text.split()) > 5:
                return Parsed("attested")
            return Parsed("vague", problem="vague", detail="Nobody could check this.")
        name = "tests" if found["tests"] else "cadence" if found["gap"] else _NAMES[found["name"]]
        op = _OPERATORS.get(found["op"], found["op"]) or "<="
        value = float(found["value"] or found["gap"] or 0)
        mode = found["mode"] or ("for" if found["keep"] else None)
        if name in COUNTS:
            op, value, mode = "<=", value - (op == "<"), "for"
        window = float(found["window"]) if found["window"] else None
        clauses.append(Clause(name, op, value, mode, window, found["unit"]))  # type: ignore[arg-type]
    return Parsed("measured", tuple(clauses))
