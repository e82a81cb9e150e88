"""Telling the operator that something needs a person, through a command or Apprise URLs.

Start at `notifier.py`. Its `notifying` is the one way in: a server or the console holds it open for as
long as it runs. It asks `service/notices` what is due, and leases each notice, so that however many
processes run, one sends it.

`wording.py` turns an inbox item into a title and a text in which an agent's words are inert. `targets.py`
names the configured targets, and `senders.py` delivers to one. Every delivery runs in a child process,
which can be killed when it hangs; for a URL that is `apprise_child.py`. So a server never loads Apprise,
nor sees its logs, which quote URLs.
"""
