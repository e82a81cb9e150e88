"""The rules that guide, reject or pause an agent. Pure.

The estimator (`eisv`) only moves the metrics. After each step, `policy.assess` shows that step to
every detector in the table `policy.DETECTORS`, and the gravest alert is the verdict.

A detector (`detector.Detector`) is one file and one row of that table. It owns three things: what
it remembers between steps, the words of its advice and its pause, and its `Remedy`, which says what
terms lift that pause. Nothing else in the package knows a detector by name.
"""
