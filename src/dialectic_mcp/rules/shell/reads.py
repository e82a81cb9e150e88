"""Whether a shell line only reads. It is an allow-list: whatever is not known to be a read is none.

It goes by the words as they are written, with no wrapper, assignment, substitution or group among them.
"""

import re
from collections.abc import Sequence

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Abbreviated
from dialectic_mcp.rules.shell.powershell import as_posix
from dialectic_mcp.rules.shell.syntax import Node, Part, Reader

# No argument makes these write or run anything.
_PLAIN = frozenset(
    "cat head tail ls wc grep egrep fgrep diff cmp comm cut tr nl tac od stat du df pwd cd echo true jq "
    "basename dirname realpath readlink which whoami id uname ps pgrep printenv md5sum sha256sum".split()
)
# These read, unless they are given one of these options.
_UNLESS = {
    "rg": "--pre --hostname-bin --search-zip -z",
    "sort": "-o --output --compress-program",
    "tree": "-o -R",
    "file": "-C --compile",
    "fd": "-x -X --exec --exec-batch",
    "test": "-v -R",
}
_FIND_ACTIONS = ("-delete", "-exec", "-ok", "-fprint", "-fls")
_SED_ADDRESS = r"(?:\+?\d++|\$|/[\w .:=(){}^$*-]++/)"
_SED_PRINTS = regex(rf"(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?[pq];? ?)++")

_GIT_READS = frozenset(
    "status diff log show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base "
    "check-ignore show-ref for-each-ref".split()
)
_GIT_UNLESS = "--output --ext-diff --textconv --filters --open-files-in-pager -O"
# Subcommands that also change things, in the forms in which they only show them.
_GIT_LISTINGS = regex(
    r"branch(?: (?:-[arv]++|--(?:all|remotes|list|show-current)))*+|tag(?: -l| --list)?|remote(?: -v)?"
    r"|(?:stash (?:list|show)|worktree list|reflog show|config (?:--get|--list))(?: .*)?|reflog(?: -\d++)?"
)

_CMDLETS = frozenset(
    "get-content gc cat type get-childitem gci ls dir get-item gi get-location pwd set-location cd test-path "
    "select-string sls select-object measure-object sort-object format-list format-table out-string".split()
)
# PowerShell can run code in brackets, in a variable and after `&`, and has quotes outside ASCII.
_PLAIN_POWERSHELL = regex(r"""[\w \t\n.,:;/\\'"*?|=~^+-]*+""", re.ASCII)
_POWERSHELL_SILENCE = regex(r" 2> ?(?:\$null|&1)\b")
_VARIABLE = regex(r"\$(?:\w++|\{\w++\}|\?)")
_BRACES = regex(r"\{.*(?:,|\.\.)")
_LONGEST = 4000


def only_reads(line: str, *, powershell: bool = False) -> bool:
    """Say whether every command of a line is known to change nothing and to start no other program."""
    if len(line) > _LONGEST:
        return False
    if powershell:
        line = _POWERSHELL_SILENCE.sub("", line)
        if not _PLAIN_POWERSHELL.fullmatch(line):
            return False
        line = as_posix(line)
    # The shell's rarer expansions can assign or evaluate, even between double quotes.
    if "$[" in line or "${" in _VARIABLE.sub("", line):
        return False
    nodes = Reader(line).nodes
    return bool(nodes) and all(_node_reads(node, line, powershell) for node in nodes)


def _node_reads(node: Node, line: str, powershell: bool) -> bool:
    # A node with no words is a group, a substitution or a bare redirect.
    if not node.words or node.inputs or node.after == "&":
        return False
    if not all(_is_harmless_redirect(*each) for each in node.redirects):
        return False
    program = re.sub("^(?:/usr)?/bin/", "", node.words[0])
    if powershell and program not in ("git", "rg"):
        return program.lower() in _CMDLETS
    if program in _PLAIN:
        return True
    # What the shell has yet to expand may turn out to be an option.
    parts = [(part, line[start:end]) for word in node.written for part, start, end in word.parts]
    bare = "".join(text for part, text in parts if part is Part.BARE)
    if _BRACES.search(bare) or any(part is Part.VARIABLE for part, _ in parts):
        return False
    return _reads_with(program, node.words[1:])


def _is_harmless_redirect(operator: str, target: str) -> bool:
    if operator == "<":
        # Bash opens a connection for /dev/tcp.
        return "$" not in target and not target.startswith("/dev/")
    return target == "/dev/null" or (operator.endswith(">&") and target in ("1", "2"))


def _reads_with(program: str, words: Sequence[str]) -> bool:
    """Judge a program that reads or not, depending on its arguments."""
    if program == "git":
        return _git_reads(words)
    if program == "find":
        return not any(word.startswith(_FIND_ACTIONS) for word in words)
    if program == "sed":
        script, *files = [word for word in words if word not in ("-n", "-E")] or [""]
        return bool(_SED_PRINTS.fullmatch(script)) and not any(each.startswith("-") for each in files)
    if program == "uniq":
        # A second operand is a file to write, and a wildcard may be two.
        return all(re.fullmatch("-[cdiu]+", word) for word in words)
    return program in _UNLESS and not _has_option(words, _UNLESS[program])


def _git_reads(words: Sequence[str]) -> bool:
    while words and words[0] in ("-C", "--no-pager", "-P"):
        words = words[2:] if words[0] == "-C" else words[1:]
    if not words or _has_option(words, _GIT_UNLESS):
        return False
    return words[0] in _GIT_READS or bool(_GIT_LISTINGS.fullmatch(" ".join(words)))


def _has_option(words: Sequence[str], options: str) -> bool:
    """Look at each word alone, since a `--` may be the value of the option before it."""
    return any(Abbreviated([word]).has(options) for word in words)
