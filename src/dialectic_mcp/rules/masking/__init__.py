"""Masks the secrets in a command, an error or a request before it is stored or sent. Pure.

Masking has two steps. First, finders point at spans of the text, each by its own kind of evidence:

    shapes.py     the value itself: a well-known token, a private key, a long random string, a hex run
    passwords.py  the value itself, when a person chose it: `Summer2031!`
    labels.py     the name before it: `DB_PASS=x`, `"apiKey": "x"`, `--token x` (names.py judges the name)
    formats.py    its place in a URL, a header, SQL or XML
    programs.py   the program that it is given to: `mysql -pX`, `echo X | sudo -S`
    calls.py      the function that it is given to: `create_user("me", "x")`
    prose.py      the sentence around it: "my password is x"

They share values.py, which says where a value ends and whether it is only a type, a path or a reference.
Then masker.py, the place to start reading, replaces the spans.

A command takes one step more, because a reviewer approves it by reading its masked form. The shell reader
splits it, and inert.py cuts each span down to the literal text of one word that does not run.
Where hiding a secret would hide something that runs, the text stays.
A tool's arguments are masked one by one, in arguments.py.

Every command passes through here, so a pattern is compiled and tried only when one of its cues is in the
text (finding.py). To keep the time linear, a pattern either consumes what it scans or scans a bounded stretch.
"""

from dialectic_mcp.rules.masking.arguments import mask_arguments
from dialectic_mcp.rules.masking.finding import MASK
from dialectic_mcp.rules.masking.masker import mask, mask_command, mask_path, mask_request, secrets_in

__all__ = ["MASK", "mask", "mask_arguments", "mask_command", "mask_path", "mask_request", "secrets_in"]
