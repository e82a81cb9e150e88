"""What an agent's tool call amounts to, whichever host made it. Pure.

A host's adapter reads an event into a `ToolCall` (`calls.py`), which still has the raw command and
output. `observe.py` turns that into an observation (`model.py`): plain data that the service takes,
in this process or from another. The service's reply is an `Answer`, which the adapter renders.

`noise.py` strips what differs between two runs of the same thing, so that a repeat hashes alike.
"""
