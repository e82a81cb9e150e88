"""Programs that run other programs, and how to find the one that they run."""

import re
from collections.abc import Sequence
from functools import lru_cache

from dialectic_mcp.rules.regexes import regex

ASSIGNMENT = regex(r"([A-Za-z_]\w*+)\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
GIT_OPTIONS = frozenset({"-C", "-c", "--git-dir", "--work-tree", "--namespace"})
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "coproc"})
_PYTHON = regex(r"(?:python|pypy)[\d.]*w?|py")
_SYNTAX = regex(r"""[\s;&|()<>`'"\\]""")

_UV = (
    "--from --with -w --with-editable --with-requirements --python -p --project --directory --package "
    "--extra --group --only-group --no-group --env-file --index --index-url -i --default-index "
    "--extra-index-url --find-links -f --cache-dir --config-file --color --constraints -c --exclude-newer"
)
_CONTAINER = (
    "-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net "
    "--entrypoint --platform -l --label -m --memory --cpus --add-host --index --pull --link --gpus"
)
_COMPOSE = "-f --file -p --project-name --profile --env-file --project-directory -H --host --context"
_KUBECTL = "-n --namespace --context --kubeconfig -c --container"
_CONDA = "-n --name -p --prefix --cwd"
# For each wrapper: its options that take a value, and how many operands come before the program.
_WRAPPERS = {
    name: (frozenset(options.split()), operands)
    for names, options, operands in [
        (
            "sudo doas pkexec run0",
            "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir",
            0,
        ),
        ("env", "-u -C -P --unset --chdir", 0),
        ("time", "-f -o --format --output", 0),
        ("timeout gtimeout", "-k -s --kill-after --signal", 1),
        ("xargs", "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs", 0),
        ("nice ionice", "-n -c --adjustment --class --classdata", 0),
        ("stdbuf", "-i -o -e", 0),
        ("exec", "-a", 0),
        ("watch", "-n --interval", 0),
        ("strace ltrace", "-e -o -p -s -u", 0),
        ("flock", "-w -E --timeout", 1),
        ("ssh", "-b -c -D -E -e -F -i -J -L -l -m -o -p -R -S -W", 1),
        ("sshpass", "-p -f -d -P", 0),
        ("parallel", "-j --jobs -n -I", 0),
        ("chroot taskset function", "", 1),
        ("nohup setsid command builtin eval source . busybox caffeinate unbuffer xvfb-run", "", 0),
        ("chronic devbox:run asdf:exec rbenv:exec pyenv:exec terramate:run", "", 0),
        ("uvx uv:run uv:tool:run", _UV, 0),
        ("pipx:run", "--spec --python --index-url -i --pip-args", 0),
        ("poetry:run pdm:run hatch:run pipenv:run pixi:run rye:run", "-C -P -p -e --directory", 0),
        ("conda:run mamba:run micromamba:run", _CONDA, 0),
        ("npx bunx npm:exec pnpm:exec pnpm:dlx yarn:exec yarn:dlx bundle:exec", "-p --package", 0),
        ("docker:exec podman:exec docker:run podman:run docker:container:exec", _CONTAINER, 1),
        ("docker:compose:exec docker:compose:run docker-compose:exec docker-compose:run", _CONTAINER, 1),
        ("kubectl:exec oc:exec", _KUBECTL, 1),
        ("aws-vault:exec", "-d --duration --region -t --mfa-token", 1),
        ("direnv:exec", "", 1),
        ("dotenv dotenvx:run env-cmd cross-env", "-e -f -c -v --env-file", 0),
        ("doppler:run op:run infisical:run", "-p --project -c --config --env --env-file", 0),
        ("heroku:run railway:run", "-a --app -s --service -e --environment", 0),
        ("coverage:run", "--source --rcfile --include --omit", 0),
    ]
    for name in names.split()
}
# The first words of wrappers that have several, such as "uv" and "uv:tool".
_STEMS = {name[: colon.start()]: _WRAPPERS[name][0] for name in _WRAPPERS for colon in re.finditer(":", name)}
_STEMS |= dict.fromkeys(["docker", "docker:compose", "docker-compose"], frozenset(_COMPOSE.split()))
_STEMS["pnpm"] |= {"--filter", "-F", "-C", "--dir"}
_JOINED_FLAG = regex(r"\A(?:--command=|-[Cc](?=.))")
_SHELL_OPTIONS = frozenset({"-o", "+o", "-O", "+O", "--rcfile", "--init-file"})


@lru_cache(maxsize=64)
def program_name(word: str) -> str:
    """Return a program without its directory; every version of Python is "python"."""
    name = word.rpartition("/")[2].rpartition("\\")[2]
    if name.lower().endswith(".exe"):
        # Windows ignores case.
        name = name[:-4].lower()
    return "python" if _PYTHON.fullmatch(name) else name


def skip_options(words: Sequence[str], at: int, valued: frozenset[str]) -> int:
    """Return the place of the first operand from `at` on. `valued` are the options that take a value."""
    while at < len(words) and words[at].startswith("-"):
        word = words[at]
        if word == "--":
            return at + 1
        # In a cluster such as -Eu, the first letter that takes a value takes the rest of the word.
        letters = [] if word.startswith("--") else [f"-{letter}" in valued for letter in word[1:]]
        ends_in_valued = any(letters[-1:]) and not any(letters[:-1])
        at += 2 if word in valued or ends_in_valued else 1
    return at


def unwrap(words: Sequence[str]) -> tuple[list[int], str | None]:
    """Return where each layer of a command starts, and the shell text that the innermost runs, if any."""
    starts, script = find_layers(words)
    if script is None:
        return starts, None
    return starts, _JOINED_FLAG.sub("", " ".join(words[script]))


def find_layers(words: Sequence[str]) -> tuple[list[int], slice | None]:
    """Return where each layer of a command starts, and which words the innermost hands to a shell, if any."""
    starts = [0]
    last_syntax = max((at for at, word in enumerate(words) if _SYNTAX.search(word)), default=-1)
    while (at := starts[-1]) < len(words):
        name = program_name(words[at])
        if (script := _script_option(name, words, at + 1)) is not None:
            return starts, slice(script, script + 1)
        inner = (
            at + 1 if words[at] in _KEYWORDS or ASSIGNMENT.match(words[at]) else _inner(name, words, at + 1)
        )
        if inner is None or inner >= len(words):
            break
        # These join their arguments and have a shell read the result.
        if name in ("eval", "watch", "ssh") and last_syntax >= inner:
            return starts, slice(inner, None)
        starts.append(inner)
    return starts, None


def _inner(name: str, words: Sequence[str], at: int) -> int | None:
    """Return where the program that `name` runs starts, or None if it runs none. Its arguments start at `at`."""
    if name == "python":
        return _python_program(words, at)
    if name in SHELLS:
        start, letters = _shell_operand(words, at)
        return None if "n" in letters or "s" in letters else start
    if name == "command" and at < len(words) and words[at] in ("-v", "-V"):
        return None
    if name == "mise" and "--" in words[at : at + 8] and words[at] in ("exec", "x"):
        return words.index("--", at) + 1
    if name == "rtk":
        at = skip_options(words, at, frozenset())
        runs_any = at < len(words) and words[at] in ("proxy", "test", "err", "summary")
        return skip_options(words, at + 1, frozenset()) if runs_any else at
    if name == "nix":
        near = enumerate(words[at : at + 8], at + 1)
        return next((after for after, word in near if word in ("-c", "--command")), None)
    while name in _STEMS and (at := skip_options(words, at, _STEMS[name])) < len(words):
        name, at = f"{name}:{words[at]}", at + 1
    if name not in _WRAPPERS:
        return None
    valued, operands = _WRAPPERS[name]
    at = skip_options(words, at, valued) + operands
    # These take more options, and "--", after their operand.
    return (
        skip_options(words, at, valued)
        if name in ("kubectl:exec", "oc:exec", "aws-vault:exec", "ssh")
        else at
    )


def _python_program(words: Sequence[str], at: int) -> int | None:
    """Return the place of the module or script that Python runs. A module may be written as "-mNAME"."""
    while at < len(words) and words[at].startswith("-"):
        option = re.match(r"-[bBdEiIOPqsSuvx]*+([cm]|$)", words[at])
        if words[at] == "-" or (option and option[1] == "c"):
            return None
        if option and option[1] == "m":
            return at + (option.end() == len(words[at]))
        at += 2 if words[at] in ("-W", "-X") else 1
    return at


def _shell_operand(words: Sequence[str], at: int) -> tuple[int, set[str]]:
    """Return the place of a shell's first operand, and the option letters before it."""
    letters: set[str] = set()
    while at < len(words) and words[at].startswith(("-", "+")):
        word = words[at]
        short = not word.startswith("--")
        letters.update(word if short else "")
        at += 2 if word in _SHELL_OPTIONS or (short and word.endswith("o")) else 1
    return at, letters


def _script_option(name: str, words: Sequence[str], at: int) -> int | None:
    """Return the place of the shell text that a program takes as an argument, as in `bash -c TEXT`, or None."""
    if name in SHELLS:
        start, letters = _shell_operand(words, at)
        return start if "c" in letters and start < len(words) else None
    if name == "trap" and at < len(words):
        return at
    if name in ("fly", "flyctl", "gcloud", "vagrant") and "ssh" in words[at : at + 3]:
        joined = (place for place in range(at, len(words)) if _JOINED_FLAG.match(words[place]))
        return _after_flag(words, at, len(words), "-C -c --command") or next(joined, None)
    if name == "nix-shell":
        return _after_flag(words, at, len(words), "--run --command")
    if name in ("su", "runuser", "script"):
        return _after_flag(words, at, len(words), "-c -lc -qc -qec --command")
    # For these two, later options belong to the wrapped program.
    if name == "env":
        return _after_flag(words, at, skip_options(words, at, _WRAPPERS[name][0]), "-S --split-string")
    if name == "flock":
        return _after_flag(words, at, skip_options(words, at, _WRAPPERS[name][0]) + 3, "-c")
    return None


def _after_flag(words: Sequence[str], start: int, end: int, flags: str) -> int | None:
    """Return the place of the value of the first of `flags` between `start` and `end`."""
    wanted = flags.split()
    return next((at + 1 for at in range(start, min(end, len(words) - 1)) if words[at] in wanted), None)
