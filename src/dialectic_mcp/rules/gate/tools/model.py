"""A call in one spelling, whatever style its server writes names in."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from dialectic_mcp.rules import json_keys
from dialectic_mcp.rules.regexes import regex

_WORD = regex(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z][a-z0-9]*|[0-9]+")
_LONGEST_NAME = 200
# Some tools put their real arguments into one of these.
_WRAPPERS = (
    "params parameters arguments args input inputs request options payload body path_params tool_input flags"
)
# A tool that does several things is told which in one of these.
_OPERATIONS = (
    "method action operation operation_name operation_type op verb mode subcommand sub_command run_type"
)
_MOST_WRAPPERS = 3
_INNER_TOOL = "tool tool_name tool_slug name"


def words_of(name: str) -> tuple[str, ...]:
    """Split a name into lower-case words: `deleteDBInstance`, `delete-db-instance` and `DELETE_DB_INSTANCE` alike."""
    return tuple(word.lower() for word in _WORD.findall(name[:_LONGEST_NAME]))


def vocabulary(words: str) -> frozenset[str]:
    """Make a set of the words of a text."""
    return frozenset(words.split())


# A tool with one of these words in its name runs what it is given.
RUNS = vocabulary("run exec execute eval evaluate apply")


class Call(NamedTuple):
    # The words of the tool's own name.
    name: tuple[str, ...]
    # The arguments that have a value, with those inside a wrapper. Keys are in snake case.
    arguments: Mapping[str, object]

    def is_named(self, words: Collection[str]) -> bool:
        """Say whether the tool's name has one of these words."""
        return any(word in words for word in self.name)

    def has(self, keys: str) -> bool:
        """Say whether one of these arguments is given."""
        return not self.arguments.keys().isdisjoint(keys.split())

    def is_set(self, keys: str) -> bool:
        """Say whether one of these switches is on."""
        return any(self.arguments.get(key) in (True, "true") for key in keys.split())

    def texts(self, keys: str) -> list[str]:
        """List the texts under these keys, each of which may have one or a list."""
        if not self.has(keys):
            return []
        values = [self.arguments[key] for key in keys.split() if key in self.arguments]
        items = (item for value in values for item in (value if isinstance(value, list) else [value]))
        return [item for item in items if isinstance(item, str) and item.strip()]

    def text(self, keys: str) -> str:
        """Return the first text under these keys, or an empty one."""
        return next(iter(self.texts(keys)), "")

    def objects(self, keys: str) -> list["Call"]:
        """Read each object in the lists under these keys, as in `{"edits": [{"oldText": "a"}]}`."""
        lists = (value for key in keys.split() if isinstance(value := self.arguments.get(key), list))
        objects = (item for items in lists for item in items if isinstance(item, dict))
        return [call for item in objects for call in readings_of("", item)]

    @property
    def operation(self) -> tuple[str, ...]:
        """The words that say which of its jobs the tool is to do, as in `{"method": "delete"}`."""
        named = [text for text in self.texts(f"{_OPERATIONS} command") if len(text.split()) == 1]
        # Beside `parameters`, a command is no shell line, and may have several words.
        named += self.texts("command") if self.has("parameters") else []
        return words_of(" ".join(dict.fromkeys(named[:4])))


def readings_of(tool: str, arguments: Mapping[str, object]) -> list[Call]:
    """Read a call. One that only hands over to another tool, as a gateway's does, is read as a call of that.

    Where a key comes in several spellings, its server may take any, so each value gets a reading.
    """
    given = _by_key(arguments)
    names = [words_of(tool)]
    if "tool" in names[0] or {"tool", "tool_name", "tool_slug"} & given.keys():
        inner = [name for each in _choices(given) if (name := Call((), each).text(_INNER_TOOL))]
        if inner and (wrapped := _wrapped(given)):
            names, given = [words_of(name.rpartition("__")[2]) for name in dict.fromkeys(inner)], wrapped
    wrapped = given
    for _ in range(_MOST_WRAPPERS):
        if not (wrapped := _wrapped(wrapped)):
            break
        given = wrapped | given
    return [Call(name, each) for name in names for each in _choices(given)]


def _by_key(*objects: Mapping[str, object]) -> dict[str, list[object]]:
    """Gather the values under each key, in snake case. A key with no English word means nothing to the rules."""
    found: dict[str, list[object]] = {}
    for key, value in (pair for each in objects for pair in each.items()):
        name = "_".join(words_of(key))
        if value is not None and (name or name not in found):
            found.setdefault(name, []).append(value)
    return found


def _choices(given: Mapping[str, list[object]]) -> list[dict[str, object]]:
    """Give each key one value, as many times as it takes to use them all."""
    turns = range(max(map(len, given.values()), default=1))
    return [{key: values[turn % len(values)] for key, values in given.items()} for turn in turns]


def _wrapped(given: Mapping[str, list[object]]) -> dict[str, list[object]]:
    inside = (parsed(value) for key in _WRAPPERS.split() for value in given.get(key, ()))
    return _by_key(*(each for each in inside if isinstance(each, dict)))


def parsed(value: object) -> object:
    """Return the object that a text spells in JSON. Any other value stays as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith("{")):
        return value
    try:
        return json_keys.loads(value)
    except (ValueError, RecursionError):
        return value
