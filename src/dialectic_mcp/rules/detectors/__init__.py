"""The rules that guide, reject or pause an agent. Pure.

The estimator (`eisv`) only moves the metrics. After each step, `policy.assess` shows that step to
every detector in the table `policy.DETECTORS`, and the gravest alert is the verdict.

A detector (`detector.Detector`) is one file and one row of that table. It owns three things: what
it remembers between steps, the words of its advice and its pause, and its `Remedy`, which says what
terms lift that pause. An agent is **stuck** by one of four of them:

    same_failure.py   the same action fails the same way, with no edit in between
    same_error.py     the same error comes across different commands, or after edits
    undone_edits.py   an edit undoes the one before it, back and forth
    cycles.py         up to five calls go round with the same results

Only the first needs no hook. `waiting.py` counts polls, `rejects.py` success that is claimed against a
failing exit code, and `extremes.py` metrics that stay past their thresholds.

Claims are judged at the end of a turn, not after a step: `claims.py` sets the agent's last message against
the `ledger.py` of its checks, in which `red_tests.py` follows what became of tests that failed.
"""
