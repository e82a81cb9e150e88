"""Stage 3: leaving out the words of a text that promise nothing.

Words go only if they are known to be idle. Any others stay, and the grammar then refuses the text.

On every try, `asides.py` leaves out reasons, means and remarks about the past or the present.

On the second try only, `verbs.py` first passes over unknown verbs, and `framing.py` leaves out what stands
around the bound. It cuts the text into parts and asks `labels.py`, `remarks.py` and `lead_ins.py` about each.

Two files hold the tests that these share. `harmless.py` looks for an exception or a further promise among
any words, and `small_talk.py` knows the words with which a term is offered.
"""
