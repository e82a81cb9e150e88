"""Settings: three from flags or the environment, the rest from an optional TOML file."""

import dataclasses
import os
import re
import tomllib
from contextlib import suppress
from functools import lru_cache, reduce
from itertools import islice
from operator import getitem
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from dialectic_mcp.machine.location import Location, full_path, locate
from dialectic_mcp.rules.agents.names import root_name
from dialectic_mcp.rules.eisv.state import Thresholds
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.toml_text import tables_in

# These bound the time that a large, faulty file takes to refuse.
_MOST_FAULTS = 10
_MOST_MENTIONS = 50
# Finding a fault's line parses the text again and again, so a longer text gets fewer tries and one fault.
_SHORT_TEXT = 5000

_STRING_OR_COMMENT = re.compile(
    r"""#.*|"{3}(?:\\.|[^\\])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'"""
)

ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Globs = Annotated[tuple[str, ...], ONE_OR_MANY]


class Table(BaseModel):
    """A table of a file. Its validator is built only if there is a file: defaults come from `model_construct`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


T = TypeVar("T", bound=Table)


class ReviewTable(Table):
    rounds: int = Field(
        default=3, ge=1, le=5, description="Rounds of synthesis before a review ends, 1 to 5."
    )
    peer_wait: float = Field(
        default=120, ge=0, description="Seconds that a seat or a move is kept for a peer."
    )
    move_timeout: float = Field(default=3600, gt=0, description="Seconds for a move, and to use an approval.")
    evidence_timeout: float = Field(
        default=86400, gt=0, description="Seconds to give evidence for an attested term, and to judge it."
    )
    abandoned_after: float = Field(
        default=604800,
        ge=0,
        description="Seconds until agents are no longer told of a waiting review. 0: never.",
    )
    reviewers: Globs | None = Field(
        default=None,
        description="Name globs of the agents that may review. Unset, any may, but a chat or a conversation "
        "is a bystander.",
    )
    refuse_praise: bool = Field(
        default=True, description="Refuse a reviewer's assent to a high-stakes action that gives no reason."
    )
    family_may_review: bool = Field(
        default=False, description="Let an author's own delegates review any matter."
    )
    before: Annotated[tuple[Literal["push", "plan"], ...], ONE_OR_MANY] = Field(
        default=(), description='What needs a review first: "push", "plan" or both.'
    )


class ReviewerTable(Table):
    command: tuple[str, ...] | None = Field(
        default=None,
        min_length=1,
        description="Argument list of a program that reviews: prompt on stdin, JSON out.",
    )
    cli: Literal["claude", "codex", "gemini"] | None = Field(
        default=None, description="The agent CLI that command starts, which is then run confined."
    )
    base_url: str | None = Field(default=None, description="An OpenAI-compatible endpoint that reviews.")
    model: str | None = Field(default=None, description="The model's name, which the transcript records.")
    api_key_env: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z_]\w*$",
        description="The environment variable that holds the API key.",
    )
    timeout: float = Field(
        default=120,
        gt=0,
        description="Seconds for one answer of the model; five times that for a review of work.",
    )
    max_prompt: int | None = Field(
        default=None,
        gt=0,
        description="Characters in a prompt about work. Unset: 48,000 for an endpoint, and 600,000 for a command.",
    )
    excerpts: bool = Field(
        default=False, description="Show the model the author's commands and errors, and the request."
    )
    code: bool = Field(
        default=False, description="Let the model review changes, for which it is sent the code."
    )
    may_approve: bool = Field(
        default=False, description="Let the model's assent approve an action. Otherwise it goes to you."
    )

    @property
    def configured(self) -> bool:
        """Whether a model reviewer is set up, as a command or as an endpoint."""
        return bool(self.command or self.base_url)

    @property
    def work_timeout(self) -> float:
        """The seconds for one answer about changes or a document, which take longer to read."""
        return 5 * self.timeout

    @property
    def longest_prompt(self) -> int:
        """The limit on a prompt about work. A local endpoint may cut a long one in silence, so its default is low."""
        return self.max_prompt or (48_000 if self.base_url else 600_000)

    @property
    def name(self) -> str | None:
        """What the transcript calls the model; None if there is none."""
        return self.model or self.cli or (self.command[0] if self.command else None)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.command and self.base_url:
            raise ValueError("set either command or base_url, not both")
        if self.cli and not self.command:
            raise ValueError("cli also needs command")
        if self.base_url and not self.model:
            raise ValueError("base_url also needs model")
        if (self.model or self.api_key_env) and not self.configured:
            raise ValueError("model and api_key_env also need base_url or command")
        return self


class GateTable(Table):
    high_stakes: Globs = Field(default=(), description="Patterns of commands and tools that need approval.")
    builtin: bool = Field(
        default=True, description="Hold what would destroy work or data, by the built-in rules."
    )
    allow: Globs = Field(
        default=(), description="Patterns of commands and tools that the built-in rules skip."
    )
    prompt: bool = Field(default=True, description="Let you approve in the host's own prompt.")


class HookTable(Table):
    claims: bool = Field(default=True, description="Set an agent's last message against what it ran.")


class RecordTable(Table):
    excerpts: bool = Field(
        default=True, description="Store the commands, errors and requests that hooks see, masked."
    )
    excerpt_days: float = Field(
        default=14, ge=0, description="Days until they are erased; 0 erases them all."
    )


class UndoTable(Table):
    days: float = Field(
        default=14, ge=0, description="Days for which a copy of your work is kept; 0 makes none."
    )
    max_mb: float = Field(default=1024, gt=0, description="Megabytes for all copies together.")
    file_mb: float = Field(default=20, gt=0, description="Megabytes of the largest file that is copied.")

    @property
    def max_bytes(self) -> float:
        return self.max_mb * 2**20

    @property
    def file_bytes(self) -> float:
        return self.file_mb * 2**20


class NotifyTable(Table):
    command: tuple[str, ...] | None = Field(
        default=None,
        min_length=1,
        description="Argument list of a program that tells you: it gets the inbox item as JSON on stdin.",
    )
    urls: Annotated[tuple[SecretStr, ...], ONE_OR_MANY] = Field(
        default=(), description="Apprise URLs to notify. They need the notify extra."
    )
    excerpts: bool = Field(
        default=False, description="Let a notification quote commands, errors, the request and the argument."
    )
    pause_after: float = Field(
        default=120, ge=0, description="Seconds without a review before a pause is announced; 0 for never."
    )
    timeout: float = Field(default=30, gt=0, le=3600, description="Seconds for one try at one target.")
    link: str | None = Field(
        default=None, pattern=r"^https?://\S+$", description="The console's address, for the text to name."
    )

    @property
    def configured(self) -> bool:
        """Whether there is anybody to tell."""
        return bool(self.command or self.urls)


class ConsoleTable(Table):
    open: bool = Field(default=True, description="Open the page of a call that `wrap` holds in your browser.")


class HttpTable(Table):
    rate_limit: float = Field(
        default=1000, ge=0, description="Calls a second for each family at each replica; 0 for no limit."
    )
    public_names: Globs = Field(
        default=(), description="Host names by which clients reach the server, such as a TLS proxy's."
    )


class ConfigFile(Table):
    review: ReviewTable = ReviewTable.model_construct()
    reviewer: ReviewerTable = ReviewerTable.model_construct()
    gate: GateTable = GateTable.model_construct()
    hook: HookTable = HookTable.model_construct()
    record: RecordTable = RecordTable.model_construct()
    undo: UndoTable = UndoTable.model_construct()
    notify: NotifyTable = NotifyTable.model_construct()
    console: ConsoleTable = ConsoleTable.model_construct()
    http: HttpTable = HttpTable.model_construct()
    estimator: Thresholds = Thresholds()


class Settings(ConfigFile):
    db: Location
    agent: str | None = None
    # The file that was named by flag or variable; None for the default one.
    config: Path | None = None


def default_config() -> Path:
    """Return the path of the config file that is read when none is named."""
    from platformdirs import user_config_path

    return user_config_path("dialectic", appauthor=False) / "config.toml"


def load_settings(
    db: str | None = None, agent: str | None = None, config: str | Path | None = None
) -> Settings:
    """Combine the flags, the environment and the config file. Refuses a file that is not valid.

    A flag wins over its environment variable, which wins over the default.
    """
    config = config or os.environ.get("DIALECTIC_CONFIG")
    agent = agent or os.environ.get("DIALECTIC_AGENT")
    named = full_path(config) if config else None
    path = named or default_config()
    tables = read_config(path) if named or path.exists() else ConfigFile.model_construct()
    return Settings.model_construct(
        db=locate(db or os.environ.get("DIALECTIC_DB")),
        agent=root_name(agent) if agent else None,
        config=named,
        **dict(tables),
    )


def read_config(path: Path) -> ConfigFile:
    """Load the user's config. Refuses one that does not load, and names the line of each fault."""
    return _config_in(path, _content_of(path))


# A server reads the file at each event of a hook, and its bytes seldom change.
@lru_cache(maxsize=4)
def _config_in(path: Path, content: bytes) -> ConfigFile:
    return parse_tables(path, content, ConfigFile)


def read_tables(path: Path, form: type[T]) -> T:
    """Load a TOML file of this form, or refuse it."""
    return parse_tables(path, _content_of(path), form)


def _content_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Refusal("bad_config", f"{path}: {error.strerror or error}.") from None


def parse_tables(path: Path | str, content: bytes, form: type[T]) -> T:
    """Read the bytes of a TOML file of this form, or refuse them and name the line of each fault."""
    try:
        text = content.decode("utf-8-sig")
        return form.model_validate(tables_in(text))
    except RecursionError:
        faults = [(1, "it is nested too deeply")]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        faults = [(line, "it is not UTF-8 text. Save it as UTF-8")]
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        stated = re.match(r"line (\d+)", place)
        faults = [(int(stated[1]) if stated else text.rstrip().count("\n") + 1, cause)]
    except ValidationError as error:
        faults = [
            (_line_of_key(text, each["loc"]), _explain(form, each["loc"], each["type"], each["msg"]))
            for each in error.errors()[: _MOST_FAULTS if len(text) <= _SHORT_TEXT else 1]
        ]
    causes = "; ".join(f"line {line}: {cause}" for line, cause in faults)
    raise Refusal("bad_config", f"{path}: {causes}.")


def _line_of_key(text: str, key: tuple[int | str, ...]) -> int:
    """Return the line on which valid TOML sets a key, or else the nearest table or list that holds the key.

    The parser tells no positions. So each mention of the name is renamed in turn, until the key's name changes.
    """
    if not key:
        return 1
    *parents, name = key
    if isinstance(name, int):
        return _line_of_item(text, _line_of_key(text, tuple(parents)), name)
    mentions = re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)
    for mention in islice(mentions, _MOST_MENTIONS * _SHORT_TEXT // max(len(text), _SHORT_TEXT) + 2):
        with suppress(tomllib.TOMLDecodeError, LookupError, TypeError):
            table: Any = tomllib.loads(f"{text[: mention.end()]}-renamed{text[mention.end() :]}")
            if f"{name}-renamed" in reduce(getitem, parents, table):
                return text.count("\n", 0, mention.start()) + 1
    return _line_of_key(text, tuple(parents))


def _line_of_item(text: str, first_line: int, number: int) -> int:
    """Return the line of a string in the list that is set on `first_line`."""
    value = text.split("\n", first_line - 1)[-1].partition("=")[2]
    strings = (each for each in _STRING_OR_COMMENT.finditer(value) if not each[0].startswith("#"))
    item = next(islice(strings, number, None), None)
    return first_line + (value.count("\n", 0, item.start()) if item else 0)


def _explain(form: type[Table], where: tuple[int | str, ...], kind: str, message: str) -> str:
    """Word one validation error. For an unknown key, suggest the nearest known one."""
    key = ".".join(map(str, where))
    if kind not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key}: {message.removeprefix('Value error, ').replace('valid tuple', 'list')}"
    if form is not ConfigFile:
        return f"{key} cannot be set here. This file takes only {', '.join(_keys_of(form))}"
    if key == "gate.whole_line":
        return (
            f"{key} is gone. Remove it, and put * before each pattern that is to run on into later commands"
        )
    from difflib import get_close_matches

    known = [*ConfigFile.model_fields, *(f"{table}.{name}" for table, name, *_ in keys())]
    nearest = get_close_matches(key, known, n=1)
    return f"unknown key {key}" + (f" (did you mean {nearest[0]}?)" if nearest else "")


def _keys_of(form: type[Table]) -> list[str]:
    names = []
    for name, value in form():
        names += (
            [f"{name}.{each}" for each in type(value).model_fields] if isinstance(value, Table) else [name]
        )
    return names


def keys() -> list[tuple[str, str, Any, str]]:
    """Every key of the file: its table, name, default and meaning."""
    found: list[tuple[str, str, Any, str]] = []
    for table, value in ConfigFile():
        if isinstance(value, Table):
            fields = type(value).model_fields.items()
            found += [(table, name, each.default, each.description or "") for name, each in fields]
        else:
            found += [(table, f.name, f.default, f.metadata["doc"]) for f in dataclasses.fields(value)]
    return found
