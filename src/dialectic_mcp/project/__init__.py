"""A project's own rules, and what the user has set for a project. All of it lies on the agent's machine.

`roots.py` finds the projects that a folder lies in. `rules_file.py` reads a project's `.dialectic.toml`, which
only tightens. `controls.py` keeps what loosens, which is the user's alone: `trust`, `allow` and `off`.
`passes.py` remembers which commands have passed in a working tree since its last edit.
`git_changes.py` sees a git command that would change the file without naming it.
`first_file.py` is what `init` writes.

`bearing.py` puts them together for one action. It has no rule of its own: `rules/decision.py` decides.
"""
