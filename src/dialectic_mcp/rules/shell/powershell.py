"""PowerShell and cmd, respelled as the POSIX shell that the rest of this package reads."""

import re
from collections.abc import Sequence

from dialectic_mcp.rules.regexes import regex

_TOKEN = regex(
    r"""@(?P<mark>['"])\r?\n(?P<here>.*?)(?:\n(?P=mark)@|\Z)
    |'(?P<literal>(?:[^']++|'')*+)'?
    |"(?P<quoted>(?:[^"`]++|`.?)*+)"?
    |`(?P<escaped>\r?\n|.?)
    |\$(?P<assigned>[\w:]++)[ \t]*+=[ \t]*+
    |(?P<text>\$\{[^{}$]*+\}|\$(?i:env:)?|[^@'"`$]++|.)""",
    re.VERBOSE | re.DOTALL,
)
_ENVIRONMENT = regex(r"(?i)\benv:")
# The variables that name the user's folders, in any case, as PowerShell and as cmd write them.
_FOLDER = regex(r"(?i)\$env:((?:local)?appdata|userprofile)\b|%((?:local)?appdata|userprofile)%")
_PART = r"""('[^']{0,200}'|"[^"]{0,200}"|[^\s()'"]{1,200})"""
_JOINED = regex(rf"(?i)\(Join-Path (?:-Path )?{_PART} (?:-ChildPath )?{_PART}\)")
_ITEM = regex(r"(?i)\$(?:_|PSItem)\.FullName")
_PLAIN = str.maketrans({"\\": "/", "{": ";", "}": ";", ",": " , "})
_SLASH_OPTION = regex(r"/[A-Za-z](?::\w+)?")

# For each cmdlet: the POSIX command that does the same to files, and how many operands are paths.
_CMDLETS = {
    name: (tuple(program.split()), paths)
    for names, program, paths in [
        ("remove-item ri rm del erase rd rmdir", "rm", 99),
        ("set-content out-file clear-content clc export-csv export-clixml", "tee", 1),
        ("add-content ac tee-object", "tee -a", 1),
        ("new-item ni", "touch", 1),
        ("copy-item cpi cp copy", "cp", 2),
        ("move-item mi mv move rename-item ren rni", "mv", 2),
        ("set-location sl chdir cd", "cd", 1),
        ("push-location", "pushd", 1),
        ("pop-location", "popd", 0),
        ("get-childitem gci ls dir get-item gi", "find", 1),
    ]
    for name in names.split()
}
_PATH_OPTIONS = ("-path", "-literalpath", "-filepath")
_TARGET_OPTIONS = ("-destination", "-newname")
_NAME_OPTIONS = ("-filter", "-include")
_OTHER_OPTIONS = (
    "-value",
    "-encoding",
    "-itemtype",
    "-type",
    "-erroraction",
    "-ea",
    "-exclude",
    "-inputobject",
)


def as_posix(line: str) -> str:
    """Respell a PowerShell line's quoting, variables and backslashes."""
    line = _FOLDER.sub(lambda found: f"${{{(found[1] or found[2]).upper()}}}", line)
    line = _JOINED.sub(r"\1/\2", _ITEM.sub("$_", line))
    return _TOKEN.sub(_respell, line)


def _respell(token: re.Match[str]) -> str:
    kind = token.lastgroup or "text"
    text = token[kind]
    if kind in ("here", "literal"):
        return "'" + text.replace("\\", "/").replace("''", "'").replace("'", "'\\''") + "'"
    if kind == "quoted":
        return '"' + _ENVIRONMENT.sub("", text).replace("\\", "/").replace('`"', '\\"').replace("`", "") + '"'
    if kind == "escaped":
        return "\\" + text
    if kind == "assigned":
        return _ENVIRONMENT.sub("", text) + "="
    return _ENVIRONMENT.sub("", text) if text.startswith("$") else text.translate(_PLAIN)


def script_of(program: str, argv: Sequence[str]) -> str:
    """The text that this command hands to PowerShell or cmd, if any."""
    if program.lower() in ("iex", "invoke-expression"):
        return " ".join(argv[1:])
    if program.lower() in ("powershell", "pwsh", "cmd"):
        for at, word in enumerate(argv):
            if word.lower() in ("-c", "-command", "/c", "//c"):
                return " ".join(argv[at + 1 :])
        if program.lower() == "powershell" and argv[1:] and not argv[1].startswith("-"):
            return " ".join(argv[1:])
    return ""


def posix_argv(argv: tuple[str, ...], *, aliases: bool) -> tuple[str, ...]:
    """Turn a cmdlet that works on files into its POSIX peer. Short names count only with `aliases`."""
    name = argv[0].lower() if argv else ""
    if name not in _CMDLETS or not (aliases or "-" in name):
        return argv
    program, most = _CMDLETS[name]
    paths: list[str] = []
    targets: list[str] = []
    names: list[str] = []
    recursive = False
    words = iter(argv[1:])
    for word in words:
        option = word.lower().partition(":")[0]
        if option == "-whatif" and not word.lower().endswith("false"):
            return ("true",)
        if word == ",":
            most += 1
        elif not (word.startswith("-") or _SLASH_OPTION.fullmatch(word)):
            paths.append(word)
        elif option in ("/s", "-rf", "-fr") or _abbreviates(option, ["-recurse"]):
            recursive = True
        elif _abbreviates(option, _PATH_OPTIONS) and option != "-f":
            paths.insert(0, next(words, ""))
        elif _abbreviates(option, _TARGET_OPTIONS):
            targets.append(next(words, ""))
        elif option in _NAME_OPTIONS:
            names += ["-name", next(words, "")]
        elif option in _OTHER_OPTIONS:
            next(words, "")
        elif option == "-append":
            program = ("tee", "-a")
    if program == ("find",):
        return ("find", *(paths[:most] or ["."]), *names)
    if program == ("rm",) and names:
        paths = [f"{path}/**/{names[-1]}" for path in paths]
    return (*program, *(["-r"] if recursive else []), *paths[:most], *targets)


def _abbreviates(option: str, names: Sequence[str]) -> bool:
    return len(option) > 1 and any(name.startswith(option) for name in names)
