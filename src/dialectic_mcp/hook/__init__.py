"""`dialectic hook`: the way from a host's event to the answer that the hook prints.

The host starts the hook before and after every tool call, so its process must stay nearly empty.
`process.py` reads the event's bytes and `options.py` its flags, and `handover.py` passes both to any
running server of the same database. There `listener.py` takes them. With no server, `alone.py` does
the same work in the hook's own process, far more slowly, and `lock_marks.py` spares it a long wait at every event.

Both end in `answering.py`, which is the place to start reading: the host's adapter parses the event,
`reading.py` makes plain data of it, the service answers, and the adapter renders that.

With `--url` the service is on another machine, and `remote/` takes the place of `alone.py` and the server.
"""
