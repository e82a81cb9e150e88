"""What the operator reads: one typed view of each thing, with its wording.

`cli.pages` lays the views out for a terminal, and `web` as HTML for the console and the report. A renderer
chooses colours, clocks and where to cut. What a thing is called, and which of its facts are shown in which
order, is decided here, so that all three say the same.

| Thing | File |
|---|---|
| An agent | `agents.py` in a list, `agent_detail.py` in full, `history.py` for its charts |
| A review | `reviews.py`, with `transcript.py` and `matters.py` (what it is about) |
| What needs a person | `inbox.py`, and `cases.py` for what a form needs to settle it |
| An event | `events.py`, for `watch` and an agent's timeline |
| A step, a term, a finding, the figures | `steps.py`, `terms.py`, `findings.py`, `stats.py` |

`wording.py` has what all of them share. `screens.py` and `reports.py` only gather views, for a page of the
console and for a report. A view that is a pydantic model is also what `--json` prints: its fields are public,
and its wording is in properties.
"""
