"""Which database, config and agent a command line means, found without loading a library."""

# ruff: noqa: PTH109, PTH110, PTH111, PTH117, PTH118

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# The hook's flags that take a value, each with its line of the help.
FLAGS = {
    "--db": "A SQLite path or a PostgreSQL URL; or DIALECTIC_DB.",
    "--config": "The TOML file of settings; or DIALECTIC_CONFIG.",
    "--agent": "The agent's name in every conversation; or DIALECTIC_AGENT.",
    "--host": "Whose event it is; default claude-code.",
    "--url": "A remote server, as its MCP clients name it; or DIALECTIC_URL.",
}
ALLOW_HTTP = "--allow-http"
# Among the words of `wrap`, this only tells `uninstall` that the entry had `"args": []` and did not lack them.
EMPTY_ARGS = "--had-empty-args"
ALLOW_HTTP_HELP = "Let the token travel over plain HTTP beyond this machine."
# Seconds for one event, from the start of the hook to its answer. `install` has the hosts wait 30.
EVENT_SECONDS = 20.0
# Variables of the hook's that a server has to know in order to answer for it.
PASSED = (
    *("HOME", "XDG_DATA_HOME", "CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SESSION_ATTENDED"),
    *("CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "COPILOT_PROJECT_DIR"),
)


class Remote:
    """A server on another machine, and this user's files about it. `hook.remote` checks and uses them."""

    def __init__(
        self, url: str, allow_http: bool, token: str, token_file: str, last_seen_folder: str
    ) -> None:
        self.url = url
        # The user lets the token travel over plain HTTP beyond loopback.
        self.allow_http = allow_http
        # From DIALECTIC_TOKEN. Without one, it is looked for in `token_file`.
        self.token = token
        self.token_file = token_file
        self.last_seen_folder = last_seen_folder


class Options:
    """Paths are absolute, so they mean the same in another process. An empty text is a value not given."""

    def __init__(
        self,
        db: str,
        config: str,
        usual_config: str,
        agent: str,
        host: str = "",
        problem: str = "",
        passed: "Mapping[str, str] | None" = None,
        remote: Remote | None = None,
    ) -> None:
        self.db = db
        self.config = config
        # The file that counts if it exists and `config` names none.
        self.usual_config = usual_config
        self.agent = agent
        self.host = host
        # What is wrong with the flags.
        self.problem = problem
        # The values of `PASSED`.
        self.passed = passed or {}
        # With this, the database, the config and the agent are the server's, and those above do not count.
        self.remote = remote

    @property
    def data_folder(self) -> str:
        """The data folder of the hook's user, even in a server that was given other variables."""
        return user_folder(self.passed, "data")

    @property
    def last_seen_folder(self) -> str:
        """Where the hook's user keeps what was last seen, even in a server that was given other variables."""
        return last_seen_folder(self.passed)


def read_options(arguments: list[str], variables: "Mapping[str, str]") -> Options:
    """`arguments` follow the program's name. A flag wins over its variable, which wins over the default."""
    given, problem = {}, ""
    words = list(arguments)
    while words:
        flag, equals, value = words.pop(0).partition("=")
        if flag in FLAGS and (equals or (words and not words[0].startswith("--"))):
            given[flag] = value if equals else words.pop(0)
        elif flag in FLAGS:
            problem = problem or f"{flag} needs a value"
        elif flag == ALLOW_HTTP and not equals:
            given[flag] = "1"
        elif flag not in ("hook", "serve"):
            # A stray word could be a URL with its password.
            name = flag if flag.startswith("-") else "other word"
            problem = problem or f"it takes {', '.join(FLAGS)}, and no {name}"
    db, config, agent = (
        given.get(f"--{name}") or variables.get(f"DIALECTIC_{name.upper()}", "")
        for name in ("db", "config", "agent")
    )
    db = db or _default_database(variables)
    return Options(
        db if "://" in db or db == ":memory:" else _absolute(db),
        config and _absolute(config),
        os.path.join(user_folder(variables, "config"), "config.toml"),
        agent,
        given.get("--host", ""),
        problem,
        {name: variables.get(name, "") for name in PASSED},
        _remote(given, variables),
    )


def last_seen_folder(variables: "Mapping[str, str]") -> str:
    """Name the folder of `store.last_seen`, which takes too long to load here."""
    return os.path.join(user_folder(variables, "data"), "last_seen")


def _remote(given: "Mapping[str, str]", variables: "Mapping[str, str]") -> Remote | None:
    """Find the server that is meant, if any. A database that a flag names wins over DIALECTIC_URL."""
    url = given.get("--url") or ("" if given.get("--db") else variables.get("DIALECTIC_URL", ""))
    if not url:
        return None
    return Remote(
        url.strip(),
        ALLOW_HTTP in given or variables.get("DIALECTIC_ALLOW_HTTP") == "1",
        variables.get("DIALECTIC_TOKEN", "").strip(),
        os.path.join(user_folder(variables, "config"), "tokens.json"),
        last_seen_folder(variables),
    )


def _default_database(variables: "Mapping[str, str]") -> str:
    usual = os.path.join(user_folder(variables, "data"), "dialectic.db")
    if sys.platform == "win32" and not os.path.exists(usual):
        from dialectic_mcp.machine.location import default_database

        return str(default_database())
    return usual


def _absolute(path: str) -> str:
    return os.path.join(os.getcwd(), path) if path[0] not in "/~" else os.path.expanduser(path)


def user_folder(variables: "Mapping[str, str]", kind: str) -> str:
    """What platformdirs says. It takes longer to load than the hook may, so it gets only the odd cases."""
    chosen, home = variables.get(f"XDG_{kind.upper()}_HOME"), variables.get("HOME", "")
    if sys.platform == "linux" and chosen and os.path.isabs(chosen):
        return os.path.join(chosen, "dialectic")
    if sys.platform in ("linux", "darwin") and not chosen and os.path.isabs(home):
        on_linux = ".config" if kind == "config" else ".local/share"
        usual = on_linux if sys.platform == "linux" else "Library/Application Support"
        return os.path.join(home, usual, "dialectic")
    if (local := variables.get("LOCALAPPDATA")) and local == _known_app_data(variables):
        return os.path.join(local, "dialectic")
    from platformdirs import user_config_dir, user_data_dir

    return (user_config_dir if kind == "config" else user_data_dir)("dialectic", appauthor=False)


def _known_app_data(variables: "Mapping[str, str]") -> str | None:
    """Where Windows has the user's local AppData. Platformdirs goes by that, whatever LOCALAPPDATA says."""
    if sys.platform != "win32":
        return None
    import winreg

    folders = r"Software\Microsoft\Windows\CurrentVersion\Explorer\Shell Folders"
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, folders) as key:
            return (
                variables.get("WIN_PD_OVERRIDE_LOCAL_APPDATA") or winreg.QueryValueEx(key, "Local AppData")[0]
            )
    except OSError:
        return None
