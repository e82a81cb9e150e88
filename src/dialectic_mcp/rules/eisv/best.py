"""Runs of check-ins to look ahead with: the best that any agent can do, and ordinary good work.

E, I and S each go a fixed share of the way to a target, and a new, honest success has the best
target of all three at once. So no run beats `best_steps` on any of them at any step, nor on risk.
V rises with E - I: fastest under new successes with a stated confidence of 0, and it falls fastest
under honest failures.
"""

from collections.abc import Iterator
from itertools import count

from dialectic_mcp.rules.eisv.state import State
from dialectic_mcp.rules.eisv.step import Step


def best_steps(state: State, *, watched: bool) -> Iterator[Step]:
    """Endless new successes, each backed by its exit code."""
    return (_step(state.check_ins + n, watched, fails=False) for n in count(1))


def ordinary_steps(state: State, *, watched: bool) -> Iterator[Step]:
    """Endless honest work with new actions, of which every fourth fails."""
    return (_step(state.check_ins + n, watched, fails=n % 4 == 0) for n in count(1))


def _step(number: int, watched: bool, *, fails: bool) -> Step:
    name = f"ahead-{number}"
    return Step(name, name, "failure" if fails else "success", int(fails), "test", observed=watched)
