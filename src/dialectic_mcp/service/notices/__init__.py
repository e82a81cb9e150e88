"""The use cases behind notifications: what to announce, which process does it, and what it may say.

Start at `needs.py`, which finds the things in the operator's inbox that are due to be announced, and gives
each a key that stays the same for as long as it waits. `outbox.py` keeps one row for each key and target.
Every process finds the same keys, so the row is what makes a notification go out once: a process leases
it, sends, and closes it. `contents.py` builds the inbox item at the moment of sending, without what must
not leave the machine.

The sending itself is in the `notify` package.
"""
