"""A call that runs something, restated as the shell lines that would do the same."""

import shlex
from collections.abc import Iterator

from dialectic_mcp.rules.gate.tools.model import RUNS, Call, vocabulary, words_of
from dialectic_mcp.rules.regexes import regex

_COMMANDS = "command commands cmd cmds command_line cmdline cli_command shell_command bash_command argv"
_SHELLS = vocabulary("shell bash sh zsh terminal ssh tmux cli")
_POWERSHELLS = vocabulary("powershell pwsh")
_INTERPRETERS = {
    "python": vocabulary("python python3 py ipython jupyter cell"),
    "node": vocabulary(
        "node nodejs javascript js typescript ts deno bun browser playwright puppeteer evaluate"
    ),
    "ruby": vocabulary("ruby rails"),
    "php": vocabulary("php tinker"),
    "perl": vocabulary("perl"),
}
_RUNS = RUNS - {"apply"} | vocabulary("repl interpreter sandbox")
_NOTEBOOK_LINE = regex(r"(?m)^[ \t]*+!(.+)")

# Servers that stand for one program name their tools after it: `kubectl_delete`, `uninstall_helm_chart`.
_PROGRAMS = {
    **{name: name for name in "kubectl helm terraform terragrunt tofu pulumi cdk docker podman git".split()},
    **{name: name for name in "gh aws gcloud gsutil az prisma flyctl wrangler rclone npm".split()},
    **{"k8s": "kubectl", "kubernetes": "kubectl"},
}
# The words of such a name that the program itself is not given.
_NOT_PASSED = _RUNS | vocabulary(
    "call use command cli extension generic tool chart resource resources manage operations"
)
_VERBS_FIRST = ("kubectl", "helm")
_OPERANDS = (
    "resource_type kind remote branch branch_name name release_name target ref revision commit files paths"
)
_FOLDERS = "cwd workdir working_dir working_directory work_dir directory dir repo_path"


def lines_of(call: Call) -> list[str]:
    """List the shell lines that the call runs."""
    found = [*_commands(call), *_code(call)]
    if program := _program(call):
        found += _with_program(call, program, found)
    elif call.is_named(_POWERSHELLS) or call.text("shell language").lower() in _POWERSHELLS:
        found = [f"pwsh -Command {shlex.quote(line)}" for line in found]
    return [_placed(call, line) for line in found]


def _commands(call: Call) -> Iterator[str]:
    for key in _COMMANDS.split():
        value = call.arguments.get(key)
        if isinstance(value, str) and value.strip():
            yield f"{value} {_more_words(call)}".rstrip()
        elif isinstance(value, list) and not key.endswith("s"):
            yield shlex.join(map(str, value))
        elif isinstance(value, list):
            yield from call.texts(key)
            yield from (line for each in call.objects(key) for line in each.texts(_COMMANDS))
    if call.is_named(_SHELLS) or call.has("pid pane pane_id"):
        yield from call.texts("input text keys")


def _more_words(call: Call) -> str:
    """Spell the arguments that come apart from their command."""
    if isinstance(words := call.arguments.get("args", call.arguments.get("arguments")), list):
        return shlex.join(map(str, words))
    return call.text("args")


def _code(call: Call) -> Iterator[str]:
    """Restate code that is run. In no stated language, a `script` is taken for shell and `code` for Python."""
    language = words_of(call.text("language lang runtime interpreter")) or call.name
    program = next((name for name, words in _INTERPRETERS.items() if words & {*language}), "")
    is_shell = bool((_SHELLS | _POWERSHELLS) & {*language})
    if not (call.is_named(_RUNS | _SHELLS | _POWERSHELLS) or call.name in [(program,), ("code",)]):
        return
    for code in call.texts("code script source source_code"):
        if not program and (is_shell or code == call.text("script") or code.startswith("#!/bin/")):
            yield code
        if program == "python" or not (program or is_shell):
            yield f"python -c {shlex.quote(code)}"
            yield from _NOTEBOOK_LINE.findall(code)
        elif program:
            yield f"{program} -e {shlex.quote(code)}"


def _program(call: Call) -> str:
    """Return the program that the tool stands for, if it stands for one."""
    if call.has("pod pod_name container container_id container_name") and "exec" in call.name:
        return ""
    if call.has("api_version") and call.has("kind"):
        return "kubectl"
    if "compose" in call.name and "down" in (*call.name, *call.operation):
        return "docker"
    if "reset" in call.name and "hard" in (*call.name, *call.operation):
        return "git"
    return next((_PROGRAMS[word] for word in call.name if word in _PROGRAMS), "")


def _with_program(call: Call, program: str, given: list[str]) -> list[str]:
    """Put the program, the rest of the tool's name and its options around what the call gives without them."""
    named = [word for word in call.name if word not in _NOT_PASSED and _PROGRAMS.get(word) != program]
    if not given or "command" not in call.arguments:
        named += [word for word in call.operation if word not in named]
    if program in _VERBS_FIRST:
        named.sort(key=lambda word: word not in ("delete", "uninstall"))
    if program == "git":
        named = [f"--{word}" if word in ("hard", "force", "delete") else word for word in named]
        named.sort(key=lambda word: word.startswith("--"))
        named += ["origin"] if "push" in named and not call.has("remote") else []
        named += ["-d"] if "clean" in named and call.is_set("directories") else []
    options = [f"--{key.replace('_', '-')}" for key in call.arguments if call.is_set(key)]
    options += ["--filename", "-"] if program == "kubectl" and call.has("manifest filename") else []
    tail = shlex.join([*call.texts(_OPERANDS), *options])
    head = shlex.join([program, *named])
    lacking = (line for line in given or [_more_words(call)] if line.split()[:1] != [program])
    return [f"{head} {line} {tail}".rstrip() for line in lacking]


def _placed(call: Call, line: str) -> str:
    """Say where the line runs: in which folder, and on which machine."""
    if folder := call.text(_FOLDERS):
        line = f"cd {as_path(folder)} && {line}"
    if call.is_named(("pod", "pods")) or call.has("pod pod_name"):
        return f"kubectl exec pod -- sh -c {shlex.quote(line)}"
    if call.has("container container_id container_name") and call.is_named(_RUNS):
        return f"docker exec container sh -c {shlex.quote(line)}"
    if call.is_named(("ssh", "remote")) and not line.startswith("git "):
        return f"ssh host {shlex.quote(line)}"
    return line


def as_path(path: str) -> str:
    """Quote a path as one word, which still starts at the home folder if it did."""
    if path == "~" or path.startswith("~/"):
        return f"~/{shlex.quote(path[2:] or '.')}"
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
