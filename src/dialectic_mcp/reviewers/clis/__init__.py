"""An agent CLI as the model: with the user's login, and with nothing else of the user's set-up.

The author's words reach the CLI, and the author may have edited its settings. So it gets no tools, hooks,
servers, skills or instructions, and works in an empty folder. `running.py` has the table of CLIs, and calls one.
`claude.py`, `codex.py` and `gemini.py` each prepare a run, in the scratch folder of `scratch.py`.
"""
