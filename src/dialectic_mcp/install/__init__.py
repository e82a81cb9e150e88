"""Connecting a host to this server, disconnecting it, and checking the connection.

A host's config file belongs to the user, so a change touches as little of its text as it can, and a file
that cannot be rewritten safely is refused. Start at `plans.py`: an `Edit` says what to change, `plan`
works out the new bytes, and `Plan.carry_out` writes them. `catalog.py` says where each host keeps its
files, and `hook_files.py` its hooks. `entries.py` changes the parsed data. `json_text.py`, `jsonc_text.py`
and `toml_text.py` carry that change into the text, and `config_files.py` replaces the file, with a backup.

`hook_lines.py` spells a hook's command for each system, and `windows.py` has what only Windows needs.

`doctor.py` reads back what is installed and examines it, using the checks in `doctor_checks.py`.
`probes.py` runs the server and the hook for real, with the variables of `environments.py`, and calls the
reviewer's endpoint. `hooks_off.py` and `codex_trust.py` find hooks that a host would skip.

`reviewer_choice.py` and `reviewer_config.py` write the reviewer that the user chose into this product's config.
"""
