"""What every layer above the rules needs of this machine.

`location.py` says where the database is, and `passwords.py` keeps its password. `files.py` writes private files,
and `live_files.py` reads a project's without touching the database. `launcher.py` runs this installation again,
`logs.py` is the log, and `ctrl_z.py` holds a stop back during a write.
"""
