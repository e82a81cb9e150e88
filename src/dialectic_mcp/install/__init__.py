"""Connecting a host to this server, disconnecting it, and checking the connection.

Nothing here names a host: what differs between them is in `hosts`.

A host's config file belongs to the user, so a change touches as little of its text as it can, and a file
that cannot be rewritten safely is refused. Start at `plans.py`: a `FileEdit` says what to change, `plan`
works out the new bytes, and `Plan.carry_out` writes them. `entries.py` changes the parsed data. `json_text.py`,
`jsonc_text.py` and `toml_text.py` carry that change into the text, and `config_files.py` replaces the file,
with a backup. `remote.py` has what a server on another machine needs, and `wrapping.py` puts a host's other
servers behind the relay.

`doctor.py` reads back what is installed and examines it, by the host's own checks and those in
`doctor_checks.py` and `notify_checks.py`. `probes.py` runs the server and the hook for real, and calls the
reviewer's endpoint.

`reviewer.py` writes the reviewer that the user chose into this product's config.
"""
