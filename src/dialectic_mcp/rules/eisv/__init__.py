"""The estimator: how each check-in moves the four metrics E, I, S and V. Pure.

`step.py` is what goes in, `state.py` what is remembered of an agent, and `estimator.py`, the place to
start, how one becomes the next. It gives no verdict: `detectors` does. `best.py` makes up the runs of
good work against which `conditions` tests whether a term can be reached.
"""
