"""The console: live pages on which a person sees what needs them, and settles it.

Start at `app.py`, the ASGI application. Every request first passes `guard.py`, which checks where it comes
from, and an entrance from `entrances.py`, which says who sent it: the holder of a one-time link on this
machine, or of an operator's token on a server. Then `pages.py` answers a GET and `forms.py` a POST, each
with one use case of `service.views` or `service.operator`. `rendering.py` fills the files in
`templates/console/`, which import the report's macros and extend its style sheet.

The scripts there hold no rule of the protocol. `session.js` keeps the session, which is no cookie, and loads
each page with it. `live.py` tells open pages that the record has changed; `console.js` then fetches the page
again, and `updating.js` shows it without moving anything that acts. `triage.js` opens and folds the inbox's
rows, and has its keys.
"""
