"""The rules of a review. Pure: time is an argument, and `service.reviews` does the loading and logging.

An author states a thesis, a reviewer answers with an antithesis, and the two exchange syntheses until both
accept the same terms or the review ends otherwise. Start at `table.py`, which is the whole protocol.
`model.py` is the stored review, `subjects/` what it can be about, and `moves.py` what a side sends. `argue.py`
applies a move, with `offers.py` for its terms and `text.py` for its words, and `flow.py` changes the stage.

Work, which is changes or a document, is argued by `argue_work.py` instead. `frozen.py` holds the texts of one
version, `diffs.py` compares them, and `quotes.py` finds the line of a defect.

`seats.py` says who may review, `bystanders.py` who is asked to, and `praise.py` which assent is too little.
`deadlines.py` says what silence does, and `follow_up.py` what a resume grants. A matter is what all reviews of
the same thing share; `matters.py` carries a block on to the next of them. `evidence.py` is the built-in
reviewer, and `critic.py` the critic of an internal review.
"""
