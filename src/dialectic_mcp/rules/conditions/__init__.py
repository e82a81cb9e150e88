"""Conditions: reading them, checking them against live values and following them up. Pure.

`language/` parses a text into clauses. `check.py`, the place to start, settles each into a `Reading`
(`reading.py`), such as "S < 0.8 within 5 check-ins", and returns a `Condition` (`condition.py`).
`bounds.py` says what a bound means, `problems.py` what is wrong with one reading, `clash.py` which cannot
hold together, and `suggest.py` what to offer instead.

Whether a bound can be reached is found by trying. `runs.py` plays future check-ins on the real estimator
from the author's values (`live.py`), `steer.py` aims them, and `reach.py` judges them.

`lift.py` says which terms lift a pause, `terms.py` compares sets of terms, and `follow.py` follows an
agreed reading until it is met or breached.
"""
