"""The use cases of a review: the rules of `review`, with loading, locking and logging around them.

Start at `moves.py`. `opening.py` opens a review, and `addressing.py` finds the one that a move is meant
for. Every move, whoever makes it, goes through `referee.py`, which also applies deadlines and passes the
seat on. When a review resolves, `outcomes.py` acts on its author.

`model_turns.py` is the model's way in, `attesting.py` settles attested terms, and `sessions.py` reads
reviews. `review_views.py` builds the replies, and `guidance.py` their `next`. A review of changes or a
document keeps its texts through `frozen_work.py`, and has its own `next` in `work_guidance.py`.
`actions.py` makes the subject for an action, `losses.py` keeps what that would lose and who was shown it, and
`weighing.py` looks at the working tree again.
"""
