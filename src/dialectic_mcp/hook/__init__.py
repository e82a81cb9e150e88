"""`dialectic hook`: the way from a host's event to the answer that the hook prints.

The host starts the hook before and after every tool call, so its process must stay nearly empty.
`process.py` reads the event's bytes and `options.py` its flags, and `handover.py` passes both to any
running server of the same database, where `listener.py` takes them at one of `doors.py`. With no server, the
hook's own process does the same work, far more slowly. Either way `local.py` opens the database, and `stalls.py`
cuts a wait short.

`answering.py` is the place to start reading: `senders.py` has the host's adapter parse the event, `config.py`
loads the settings, `reading.py` makes plain data of the event, the service answers, and the adapter renders that.
If any of this fails, `faults.py` answers. Whether a call may run is decided by neither, but in `rules/decision.py`.

With `--url` the service is on another machine, and `remote/` takes the place of `local.py` and the server.
"""
