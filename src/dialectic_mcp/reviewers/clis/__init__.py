"""An agent CLI as the model: with the user's login, and with nothing else of the user's set-up.

The author's words reach the CLI, and the author may have edited its settings. So it gets no hooks, servers,
skills or instructions. To review changes it may read and search one folder, the copy of the frozen tree;
otherwise it has no tools. `running.py` has the table of CLIs, and calls one.
`claude.py`, `codex.py` and `gemini.py` each prepare a run, in the scratch folder of `scratch.py`.
"""
