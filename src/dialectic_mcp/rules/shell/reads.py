"""Whether a shell line only reads. It is an allow-list: whatever is not known to be a read is none.

It goes by the words as they are written, with no assignment, substitution or group among them. Only `xargs` and
`find -exec` may start another program, and only one that reads whatever its arguments are.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Abbreviated
from dialectic_mcp.rules.shell.powershell import as_posix
from dialectic_mcp.rules.shell.syntax import Node, Part, Reader

# No argument makes these write or run anything.
_PLAIN = frozenset(
    "cat head tail ls wc grep egrep fgrep diff cmp comm cut tr nl tac od stat du df pwd cd echo true jq "
    "basename dirname realpath readlink which whoami id uname ps pgrep printenv md5sum sha256sum "
    "sha1sum shasum hexdump strings column paste rev zcat type pushd popd false".split()
)
# These read, unless they are given one of these options.
_UNLESS = {
    "rg": "--pre --hostname-bin --search-zip -z",
    "sort": "-o --output --compress-program",
    "tree": "-o -R",
    "file": "-C --compile",
    "fd": "-x -X --exec --exec-batch",
    "test": "-v -R",
    "[": "-v -R",
    "printf": "-v",
}
# These read only with such arguments. An operand may be a file to write, a time to set or a program to run.
_ONLY_WITH = {
    "uniq": r"(?:-[cdiu]++ ?)*+",
    "xxd": r"(?:[\w./-]++)?",
    "date": r"(?:-u ?)?(?:\+\S++)?",
    "env": "",
    "command": "-v .*",
}
_XARGS_OPTIONS = regex(r"(?:(?:-[0r]|-[nL] ?\d++|-I ?\{\}) )*+")
_FIND_ACTIONS = ("-delete", "-exec", "-ok", "-fprint", "-fls")
# In awk, `>` compares until something is printed.
_AWK_EFFECTS = regex(r"system|getline|@|\\\n|(?<!\|)\|(?!\|)|\A(?>.*?print).*>", re.DOTALL)
_AWK_OPTION = regex(r"-F.")

# Text up to a slash. Versions of sed differ on a slash in square brackets, so there may be none.
_SED_TEXT = r"(?:\\.|\[\^?+[^][/\\\n]++\]|[^[/\\\n])*+/"
_SED_ADDRESS = rf"(?:\+?\d++|\$|/{_SED_TEXT})"
_SED_COMMAND = rf"(?:[pqd=]|s/{_SED_TEXT}{_SED_TEXT}[gpI\d]*+)"
_SED_PRINTS = regex(rf"(?:(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)?{_SED_COMMAND}(?:; ?|\Z))++")

_GIT_READS = frozenset(
    "status diff log show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base "
    "check-ignore show-ref for-each-ref diff-tree name-rev show-branch --version".split()
)
_GIT_OPTIONS = ("-C", "--no-pager", "-P", "--no-optional-locks")
_GIT_UNLESS = "--output --ext-diff --textconv --filters --open-files-in-pager"
# Subcommands that also change things, in the forms in which they only show them.
_GIT_LISTINGS = regex(
    r"remote(?: -v| get-url \S++)?|reflog(?: -(?:n )?\d++)?|config \w++\.[\w.]++"
    r"|(?:stash (?:list|show)|worktree list|reflog show|config (?:--get|--list|-l))(?: .*)?"
)
# With one of these, `branch` and `tag` take a name as something to look for, and not as one to create.
_GIT_FILTERS = frozenset("-l --list --contains --no-contains --merged --no-merged --points-at".split())
_GIT_LAYOUT = regex(r"-[arv]++|--(?:all|remotes|show-current|no-color|(?:sort|format)=.*)")

_CMDLETS = frozenset(
    "get-content gc cat type get-childitem gci ls dir get-item gi get-location pwd set-location cd test-path "
    "resolve-path select-string sls findstr select-object select where-object where measure-object measure "
    "sort-object format-list fl format-table ft out-string convertfrom-json echo write-output write-host".split()
)
# PowerShell can run code in brackets, in a variable and after `&`, and has quotes outside ASCII.
# The line may also be for cmd, in which single quotes protect nothing.
_PLAIN_POWERSHELL = regex(
    r"""(?:'[^'\u2018-\u201e&<>]*+'|"[^"\u2018-\u201e$`]*+"|&&|(?<!-)%|[\w \t\n.,:;/\\*?|=~^+-])*+"""
)
_POWERSHELL_SILENCE = regex(r" 2> ?(?:\$null|&1)\b")
_POWERSHELL_SLICE = regex(r"\A\(([^()]++)\)(?:\[[\d.-]++\]|\.Count\b)")
_VARIABLE = regex(r"\$(?:\w++|\{\w++\}|\?)")
_BRACES = regex(r"\{.*(?:,|\.\.)")
_LONGEST = 4000


def only_reads(line: str, *, powershell: bool = False) -> bool:
    """Say whether every command of a line is known to change nothing and to start no other program."""
    # To the reader a carriage return is a blank. To Bash it is a letter, so a `#` after it starts no comment.
    if len(line) > _LONGEST or "\r" in line:
        return False
    if powershell:
        line = _POWERSHELL_SLICE.sub(r"\1", _POWERSHELL_SILENCE.sub("", line))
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
        pairs = pairwise([*words, ""])
        return all(
            word == "-exec" and after in _PLAIN for word, after in pairs if word.startswith(_FIND_ACTIONS)
        )
    if program == "xargs":
        at = next((at for at, word in enumerate(words) if word in _PLAIN), None)
        return at is not None and bool(_XARGS_OPTIONS.fullmatch(" ".join([*words[:at], ""])))
    if program == "sed":
        return bool(
            _SED_PRINTS.fullmatch(_script([word for word in words if word not in ("-n", "-E", "-r")]))
        )
    if program == "awk":
        script = _script(words[1:] if words and _AWK_OPTION.fullmatch(words[0]) else words)
        return bool(script) and not _AWK_EFFECTS.search(script)
    if program in _ONLY_WITH:
        return bool(re.fullmatch(_ONLY_WITH[program], " ".join(words)))
    return program in _UNLESS and not _has_option(words, _UNLESS[program])


def _script(words: Sequence[str]) -> str:
    """Return the script that comes before the files, or "" if there is an option, which could name another."""
    return words[0] if words and not any(word.startswith("-") for word in words) else ""


def _git_reads(words: Sequence[str]) -> bool:
    while words and words[0] in _GIT_OPTIONS:
        words = words[2:] if words[0] == "-C" else words[1:]
    if not words or _has_option(words, _GIT_UNLESS) or (words[0] == "grep" and _has_option(words, "-O")):
        return False
    if words[0] in ("branch", "tag"):
        others = [word for word in words[1:] if not (word in _GIT_FILTERS or _GIT_LAYOUT.fullmatch(word))]
        looks_for_them = not _GIT_FILTERS.isdisjoint(words) and not any(
            each.startswith("-") for each in others
        )
        return not others or looks_for_them
    return words[0] in _GIT_READS or bool(_GIT_LISTINGS.fullmatch(" ".join(words)))


def _has_option(words: Sequence[str], options: str) -> bool:
    """Look at each word alone, since a `--` may be the value of the option before it."""
    return any(Abbreviated([word]).has(options) for word in words)
