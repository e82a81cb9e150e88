"""The table of names: which verbs destroy, and which nouns stand for a whole store.

A name is read as a verb and its object, in either order: `delete_bucket`, `bucketDelete`. The object's last word
decides, so `delete_bucket_policy` is about a policy, and `remove_user_from_project` about a user.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from dialectic_mcp.rules.gate.harms.databases import DROP
from dialectic_mcp.rules.gate.harms.hosting import RELEASE, REPOSITORY
from dialectic_mcp.rules.gate.harms.infrastructure import CLOUD, STACK, VOLUMES
from dialectic_mcp.rules.gate.harms.pushes import SHARED_BRANCH, is_shared
from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.gate.tools.model import Call, parsed, vocabulary, words_of

WHOLE = Rule(
    "whole-store",
    "It deletes or empties a whole store, with all that is in it.",
    "Delete single entries by name, or show the user what is in it and let them do this.",
)
BATCH = Rule(
    "batch",
    "It deletes or overwrites many things at once.",
    "List what would go, and show that to the user first.",
)
# A list of so many things is a batch. Where the tool calls itself one, fewer are.
MANY, MANY_IN_A_BATCH = 5, 3

_DELETES = vocabulary(
    "delete del remove rm drop destroy terminate teardown deprovision decommission trash unlink forget expunge "
    "prune purge wipe erase nuke obliterate unpublish yank"
)
# These leave the store and take what is in it. Said of a machine or a form, they lose nothing.
_EMPTIES = vocabulary("clear empty flush truncate reset")
# These need no object.
_SWEEPS = vocabulary("destroy teardown purge wipe nuke")
_OVERWRITES = vocabulary("update replace")
READS = vocabulary(
    "get list ls read search find fetch retrieve describe show view inspect count lookup explain browse "
    "preview diff compare scan peek grep"
)
# A name with one of these is no read, whatever else it has.
WRITES = (_DELETES | _EMPTIES | _OVERWRITES) | vocabulary(
    "create add insert upsert put patch set write edit append modify rename move copy upload download save send "
    "reply mark apply execute exec start stop restart cancel kill enable disable install uninstall restore "
    "submit approve assign manage import sync click and or"
)
# After one of these, a destroying verb is only spoken of: `preview_delete`, `create_delete_rule`.
_ABOUT = READS | vocabulary(
    "create add set update enable disable cancel undo restore plan check validate simulate estimate can drag dry"
)
# These may be the object too: `search_index_delete`, `list_delete`.
_ALSO_NOUNS = vocabulary("search list view set scan")
_PREPOSITIONS = vocabulary("from in by for on of with to at and or matching where older before")
_ALL = vocabulary("all everything entire")
_BULK = vocabulary("bulk batch mass")
_FILLERS = (_ALL | _BULK) | vocabulary(
    "a an the many multiple one permanently permanent forever force hard recursive recursively now async "
    "api tool mcp manage management write admin operation operations action request v1 v2 v3 post contents"
)

_DATA = {
    DROP: "database db schema table collection keyspace dataset index graph measurement hypertable partition "
    "datastore datasource warehouse catalog base knowledgebase vectorstore",
    WHOLE: "store storage bucket namespace queue topic stream vault mailbox inbox trash bin calendar drive "
    "repository repo archive",
}
_STORES = {
    REPOSITORY: "repository repo",
    RELEASE: "release package",
    VOLUMES: "volume disk pvc persistentvolume persistentvolumeclaim volumeclaim filesystem",
    STACK: "stack infrastructure infra environment deployment statefulset",
    CLOUD: "cluster instance server droplet vm machine vpc zone domain site website app application service "
    "function lambda worker distribution loadbalancer resourcegroup loggroup nodegroup pool registry "
    "backup snapshot secret",
    WHOLE: "project workspace organization organisation org tenant account team space board channel "
    "folder directory spreadsheet workbook notebook wiki realm deck audience",
}
# Beside one of these arguments, the noun means something small: an index of a table, a table in a document.
_SMALL_BESIDE = {
    "index": "table table_name collection collection_name",
    "table": "document_id doc_id presentation_id page_id table_index slide_index",
    "instance": "event_id node_id",
}
# Beside one of these, it means something large: a container of blobs, a branch of a database.
_LARGE_BESIDE = {
    "container": "account account_name storage_account database database_name database_id",
    "branch": "branch_id",
    "column": "table table_name",
    "group": "subscription subscription_id resource_group",
}
# However many of these go, no work goes with them.
_TRIFLES = vocabulary(
    "cache cookie label tag reaction notification assignee reviewer watcher breakpoint filter highlight selection "
    "format formatting style mock route console history session tab container image toast marker alert"
)
# Arguments that name where things are, and pick none out.
_PLACES = vocabulary(
    "table collection index database db namespace bucket queue topic schema class dataset base"
)
_CONDITIONS = "filter filters where query condition conditions criteria selector match predicate expr formula"
_ANYTHING = re.compile(r"""|\{\}|\[\]|\*|\*:\*|%|1=1|true|\{("query":\{)?"match_all":\{\}\}+""")
_PICKS = re.compile(r"(?:^|_)(?:id|ids|key|keys|uid|uids|uuid)$")


def harms(call: Call) -> Iterator[Rule]:
    """Yield each rule under which the call falls by its names."""
    kind = words_of(call.text("resource_type kind resource object_type entity_type entity type target scope"))
    for phrase in (call.name, (*call.name, "and", *call.operation)) if call.operation else (call.name,):
        yield from of_phrase(phrase, call, kind)
    for key in call.arguments:
        switch = words_of(key)
        if call.is_set(key) and (
            key in ("destroy", "is_destroy") or switch[:1] in (("remove",), ("delete",))
        ):
            yield from of_phrase(switch[-2:], Call(call.name, {}))
    if _moves_shared_branch(call):
        yield SHARED_BRANCH


def of_phrase(phrase: Sequence[str], call: Call, kind: Sequence[str] = ()) -> Iterator[Rule]:
    """Judge a name. `kind` is what the arguments say that its object is."""
    if {"flushall", "flushdb"} & {*phrase}:
        yield DROP
    if _OVERWRITES & {*phrase} and {"many", "all"} & {*phrase} and _matches_anything(call):
        yield BATCH
    at = _verb_at(phrase)
    if at is None:
        return
    verb, thing = phrase[at], _object(phrase, at)
    if _singular(thing) in ("", "resource", "object") and kind:
        thing = kind
    if _singular(thing) in _TRIFLES and not _store(verb, thing, call):
        return
    if rule := _store(verb, thing, call):
        yield rule
    elif _is_batch(phrase, verb, thing, call):
        yield BATCH
    elif verb in _SWEEPS and not (thing or _picks_some(call)):
        yield WHOLE


def _verb_at(phrase: Sequence[str]) -> int | None:
    """Find the destroying verb, unless another verb only speaks of it."""
    if phrase and phrase[0] in ("drag", "browser"):
        return None
    spoken_of = False
    for at, word in enumerate(phrase):
        if word in _DELETES | _EMPTIES and not spoken_of:
            return at
        is_noun = word in _ALSO_NOUNS and phrase[-1] in _DELETES
        spoken_of = (spoken_of or (word in _ABOUT and not is_noun)) and word != "and"
    return None


def _object(phrase: Sequence[str], at: int) -> Sequence[str]:
    """Return the words after the verb, up to a preposition, or else those before it."""
    after = takewhile(lambda word: word not in _PREPOSITIONS, phrase[at + 1 :])
    before = (word for word in phrase[:at] if word not in _PREPOSITIONS | _DELETES)
    if thing := [word for word in after if word not in _FILLERS]:
        return thing
    return [word for word in before if word not in _FILLERS]


def _singular(thing: Sequence[str]) -> str:
    """Return the object's last word, in the singular."""
    word = thing[-1] if thing else ""
    if word in ("indices", "indexes"):
        return "index"
    return re.sub(r"ies$", "y", word) if word.endswith("ies") else re.sub(r"(?<=x)es$|(?<![siu])s$", "", word)


def _store(verb: str, thing: Sequence[str], call: Call) -> Rule | None:
    """Return the rule for the whole store that the object is, if it is one."""
    noun = _singular(thing)
    if call.has(_SMALL_BESIDE.get(noun, "")):
        return None
    if verb in ("unpublish", "yank", "trash", "unlink", "forget") and noun not in (
        "package",
        "release",
        "version",
    ):
        return None
    # The object of `database_delete` may as well be where a row is deleted.
    if _picks_some(call) and thing and call.name[-1:] == (verb,) and noun in _PLACES:
        return None
    nouns = {noun, "".join(thing[-2:-1]) + noun}
    tables = [_DATA] if verb in _EMPTIES else [_STORES, _DATA]
    if verb not in _EMPTIES and call.has(_LARGE_BESIDE.get(noun, "")):
        return WHOLE
    return next(
        (rule for table in tables for rule, words in table.items() if nouns & vocabulary(words)), None
    )


def _is_batch(phrase: Sequence[str], verb: str, thing: Sequence[str], call: Call) -> bool:
    """Say whether the call takes many things: a long list, all that there is, or all that a search finds."""
    if verb == "reset":
        return bool(_ALL & {*phrase}) and _singular(thing) in ("", "data")
    if _ALL & {*phrase} or call.is_set("all delete_all deleteall recursive") or _matches_anything(call):
        return True
    listed = max((_length(key, value) for key, value in call.arguments.items()), default=0)
    if _BULK & {*phrase} and not listed:
        return True
    if listed:
        return listed >= (MANY_IN_A_BATCH if (_BULK | {"many", "multiple"}) & {*phrase} else MANY)
    if call.has("prefix") or any("*" in text for text in call.texts("pattern key keys match glob name path")):
        return True
    is_plural = bool(thing) and (_singular(thing) != thing[-1] or thing[-1] in ("data", "memory"))
    if verb in ("purge", "wipe", "nuke", "expunge") and is_plural:
        return not _picks_some(call)
    places = [key for key in call.arguments if _is_place(key)]
    settings = [key for key, value in call.arguments.items() if isinstance(value, bool)]
    names_only_a_place = bool(places) and len(places) + len(settings) == len(call.arguments)
    return names_only_a_place and (is_plural or "many" in phrase or (phrase[-1] == verb and len(thing) <= 1))


def _length(key: str, value: object) -> int:
    return len(value) if isinstance(value, list) and _singular(words_of(key)) not in _TRIFLES else 0


def _is_place(key: str) -> bool:
    return re.sub(r"_(?:name|id|url)$", "", key) in _PLACES


def _picks_some(call: Call) -> bool:
    """Say whether an argument picks things out within a place, by an id or by a condition."""
    return _has_id(call) or any(not _is_anything(call.arguments.get(key, "")) for key in _CONDITIONS.split())


def _has_id(call: Call) -> bool:
    scopes = re.compile(r"(?:project|account|connection|workspace|org|tenant|api)_")
    given = (key for key, value in call.arguments.items() if value not in ("", [], "*"))
    return any(_PICKS.search(key) and not (_is_place(key) or scopes.match(key)) for key in given)


def _matches_anything(call: Call) -> bool:
    """Say whether the call has a condition, and that leaves nothing out."""
    return call.has(_CONDITIONS) and not _picks_some(call)


def _is_anything(condition: object) -> bool:
    condition = parsed(condition)
    text = condition if isinstance(condition, str) else json.dumps(condition)
    return bool(_ANYTHING.fullmatch("".join(text[:200].lower().split())))


def _moves_shared_branch(call: Call) -> bool:
    """Say whether a forge is told to delete a shared branch, or to force it onto other commits."""
    branch = re.sub(r"^(?:refs/)?heads/", "", call.text("branch branch_name ref"))
    if not is_shared(branch) or "git" in call.name[:1]:
        return False
    at = _verb_at(call.name)
    if at is not None and _singular(_object(call.name, at)) in ("branch", "ref", "reference"):
        return True
    return call.is_named(("push", "ref", "reference")) and (call.is_set("force") or "force" in call.name)
