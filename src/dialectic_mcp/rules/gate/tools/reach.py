"""How much a call's arguments pick out: one thing, some, or all that a place has."""

import json

from dialectic_mcp.rules.gate.tools.model import Call, parsed
from dialectic_mcp.rules.regexes import regex

# Arguments that say where the things are, and those that say whose they are or how to get there.
_PLACE = regex(
    r"(table|collection|index|database|db|namespace|bucket|queue|topic|schema|class|dataset|base"
    r"|channel|folder|mailbox|calendar)(?:_name|_id|_url)?"
)
_SCOPE = regex(r"(?:project|account|connection|workspace|org|tenant|api|region|cluster|confirm)(?:_\w+)?")
_ID = regex(r"(?:\w+_)?(?:id|ids|key|keys|uid|uids|uuid)|url|path|endpoint")
_CONDITIONS = "filter filters where query condition conditions criteria selector match predicate expr formula"
_ANYTHING = regex(r"""|\{\}|\[\]|\*|\*:\*|%|1=1|true|(?:\{"query":)?\{"match_all":\{\}\}+""")


def picks_some(call: Call) -> bool:
    """Say whether an argument picks things out, by an id or by a condition."""
    return bool(_ids(call)) or _has_condition(call)


def picks_within(call: Call, store: str) -> bool:
    """Say whether an argument picks things out within a store, and does not only name the store."""
    ids = {key for key in _ids(call) if not key.startswith(store)}
    if not any(map(_PLACE.fullmatch, call.arguments)):
        ids -= {"id", "uuid", "url"}
    return bool(ids) or _has_condition(call)


def matches_anything(call: Call) -> bool:
    """Say whether the call has a condition, and nothing is left out by it or by an id."""
    return call.has(_CONDITIONS) and not picks_some(call)


def takes_all(call: Call) -> bool:
    """Say whether the call asks for all, or for all under a prefix or a wildcard."""
    if call.is_set("all recursive") or call.has("prefix") or matches_anything(call):
        return True
    return any("*" in text for text in call.texts("pattern key keys glob name path"))


def searches(call: Call, noun: str) -> bool:
    """Say whether the call takes all that is older than a time, or all the mail that a search finds."""
    is_mail = noun in ("email", "mail", "message", "thread")
    return call.has("before older_than older_than_days") or (is_mail and call.has("query q search"))


def targets(call: Call) -> list[str]:
    """List the keys of the arguments that may say what the call is about."""
    keys = (key for key, value in call.arguments.items() if not isinstance(value, bool))
    return [key for key in keys if key not in ("action", "operation", "method") and not _SCOPE.fullmatch(key)]


def names_only_a_place(call: Call) -> bool:
    """Say whether the arguments name a table or the like, and nothing in it."""
    keys = targets(call)
    return bool(keys) and all(map(_PLACE.fullmatch, keys))


def _ids(call: Call) -> list[str]:
    given = (key for key, value in call.arguments.items() if value not in ("", [], "*"))
    return [
        key for key in given if _ID.fullmatch(key) and not (_PLACE.fullmatch(key) or _SCOPE.fullmatch(key))
    ]


def _has_condition(call: Call) -> bool:
    conditions = (parsed(call.arguments.get(key, "")) for key in _CONDITIONS.split())
    texts = (each if isinstance(each, str) else json.dumps(each) for each in conditions)
    return not all(_ANYTHING.fullmatch("".join(text[:200].lower().split())) for text in texts)
