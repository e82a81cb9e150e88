"""What an agent's tool call amounts to, whichever host made it. Pure.

A host's adapter reads an event into a `HostCall` (`calls.py`), which still has the raw command and
output. `observe.py`, the place to start, turns that into an observation (`model.py`): plain data that
the service takes, in this process or from another. The service's reply is an `Answer`.

An observation has two halves. Its `Facts` are hashes, counts and flags: all that detectors see. Its
`Excerpt` is masked text for people and reviewers, and may be dropped without changing a verdict.

    actions.py      what a call does, as a decision sees it: a shell line, an edit or another tool's call
    shell_line.py   what a shell line does: its commands and their roles, waiting, edits, commits
    checks.py       the result of each check in it, from the exit code and from `reports/`
    deliveries.py   whether it committed or pushed
    logs.py         which checks a log of background work shows to pass
    invocations.py  which command a check is, apart from its pipes and its cosmetic flags
    edits.py        what a call did to the code and, by `tampering.py`, to the tests
    inert_edits.py  which edits cannot change a result
    claims/         what the agent's last message says of its checks
    errors.py       the lines that name an error, and what makes two errors the same
    excerpts.py     what is kept as text, masked
    noise.py        what differs between two runs of the same thing, so that a repeat hashes alike
"""
