"""The table of names: which verbs destroy, and which nouns stand for a whole store.

A name is read as a verb and its object, in either order: `delete_bucket`, `bucketDelete`. The object's last word
decides, so `delete_bucket_policy` is about a policy, and `remove_user_from_project` about a user.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from dialectic_mcp.rules.gate.harms.databases import DROP
from dialectic_mcp.rules.gate.harms.hosting import RELEASE, REPOSITORY
from dialectic_mcp.rules.gate.harms.infrastructure import CLOUD, CLUSTER, STACK, VOLUMES
from dialectic_mcp.rules.gate.harms.pushes import SHARED_BRANCH, is_shared
from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.gate.tools import reach
from dialectic_mcp.rules.gate.tools.model import Call, vocabulary, words_of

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

# Verbs. The first take all that they are not told to spare.
_SWEEPS = vocabulary("destroy teardown purge expunge wipe nuke obliterate")
_DELETES = _SWEEPS | vocabulary("delete del erase prune deprovision decommission")
# These are also said of taking a thing off a list, or of stopping it.
_TAKES_AWAY = vocabulary("remove rm drop terminate trash unlink forget")
# These leave the store and take what is in it. Said of a machine or a form, they lose nothing.
_EMPTIES = vocabulary("clear empty flush truncate reset")
_DESTROYS = _DELETES | _TAKES_AWAY | _EMPTIES
_OVERWRITES = vocabulary("update replace")
READS = vocabulary(
    "get list ls read search find fetch retrieve describe show view inspect count lookup explain browse "
    "preview diff compare scan peek grep query"
)
WRITES = (_DESTROYS | _OVERWRITES) | vocabulary(
    "create add insert upsert put patch set write edit append modify change rename move copy clone upload "
    "download save send reply mark start stop restart cancel kill close archive enable disable install "
    "uninstall restore submit approve assign manage import sync refresh push merge publish share subscribe "
    "transition record click and or"
)
# After one of these, a destroying verb is only spoken of: `preview_delete`, `create_delete_rule`.
SPEAKS_OF = READS | vocabulary(
    "create new init add set update enable disable cancel undo restore plan check validate simulate estimate "
    "can is dry drag browser"
)
# These may be part of the object too: `search_index_delete`, `list_delete`.
_ALSO_NOUNS = vocabulary("search list view set scan query")

_PREPOSITIONS = vocabulary("from in by for on of with to at and or if matching where older before")
_ALL = vocabulary("all everything entire")
_BULK = vocabulary("bulk batch mass")
_SEVERAL = vocabulary("many multiple")
_FILLERS = (_ALL | _BULK | _SEVERAL) | vocabulary(
    "a an the one permanently permanent forever force hard recursive recursively cascade safely "
    "completely now async api tool mcp manage management write admin operation operations action request "
    "v1 v2 v3 post contents"
)

# Nouns. Emptying counts only for the first two tables, and taking away only for the first three.
_DATABASES = vocabulary(
    "database db schema table collection keyspace dataset index graph measurement hypertable partition "
    "datastore warehouse catalog base"
)
_HOLDERS = vocabulary(
    "store storage bucket namespace queue topic stream vault mailbox inbox spam trash bin calendar drive folder archive"
)
_LASTING = {
    REPOSITORY: vocabulary("repository repo"),
    VOLUMES: vocabulary("volume disk pvc volumeclaim persistentvolumeclaim filesystem"),
    STACK: vocabulary("stack infrastructure infra environment deployment statefulset"),
    CLOUD: vocabulary("cluster instance droplet vm machine vpc resourcegroup loggroup nodegroup backup"),
}
_ONLY_DELETED = {
    RELEASE: vocabulary("release package"),
    CLOUD: vocabulary(
        "server zone domain site website app application service function lambda worker distribution "
        "loadbalancer pool registry snapshot secret"
    ),
    WHOLE: vocabulary(
        "project workspace organization organisation org tenant account team space board channel guild "
        "directory spreadsheet workbook notebook wiki realm vhost deck audience datasource"
    ),
}
# Beside one of these arguments, a noun means something small: an index of a table, a table in a document.
_SMALL_BESIDE = {
    "index": "table table_name collection collection_name database",
    "topic": "repo",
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
    "cache cookie localstorage sessionstorage label tag reaction notification assignee reviewer watcher "
    "listener breakpoint filter search highlight selection format formatting style mock route console "
    "session tab container image toast marker alert duplicate cart tempfile tmpfile"
)
# Verbs that destroy only before one noun.
_PAIRS = {
    ("unpublish", "package"): RELEASE,
    ("uninstall", "release"): CLUSTER,
    ("restore", "database"): DROP,
    ("format", "disk"): VOLUMES,
}
# Where the name leaves the object open, one of these arguments says what it is.
_KINDS = "resource_type kind resource object_type entity_type entity type target scope"


class _Deed(NamedTuple):
    """A destroying verb, and the words of its object."""

    phrase: Sequence[str]
    verb: str
    thing: Sequence[str]
    # The object stands before the verb.
    is_inverted: bool

    @property
    def noun(self) -> str:
        return _singular(self.thing[-1]) if self.thing else ""

    def is_of(self, nouns: frozenset[str]) -> bool:
        """Say whether the object is one of these nouns, of which some join two words."""
        return self.noun in nouns or "".join([*self.thing[-2:-1], self.noun]) in nouns

    def says(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.phrase)


def harms(call: Call) -> Iterator[Rule]:
    """Yield each rule under which the call falls by its name, its operation or one of its switches."""
    yield from of_phrase(call.name, call)
    if call.operation:
        yield from of_phrase((*call.name, *call.operation), call)
    if call.is_named(READS | {"plan", "check", "validate", "cache", "label"}):
        return
    if "prune" in call.name and call.is_set("volumes"):
        yield VOLUMES
    for switch in (words_of(key) for key in call.arguments if call.is_set(key)):
        yield from of_phrase(switch, Call((), {}))
    if call.is_set("is_destroy") or call.operation == ("is", "destroy"):
        yield STACK
    if call.is_named(_OVERWRITES) and call.is_named(_ALL | _SEVERAL) and reach.matches_anything(call):
        yield BATCH
    if _moves_shared_branch(call):
        yield SHARED_BRANCH


def of_phrase(phrase: Sequence[str], call: Call) -> Iterator[Rule]:
    """Judge the words of a name, with the arguments of this call."""
    if {"flushall", "flushdb"} & {*phrase}:
        yield DROP
    yield from (rule for pair, rule in _PAIRS.items() if tuple(phrase[-2:]) == pair)
    deed = _deed_of(phrase)
    if deed is None:
        return
    if deed.noun in ("", "resource", "object") and (kind := words_of(call.text(_KINDS))):
        deed = deed._replace(thing=kind, is_inverted=False)
    if deed.verb not in _EMPTIES - {"reset"} and call.has(_LARGE_BESIDE.get(deed.noun, "")):
        yield WHOLE
    elif deed.is_of(_TRIFLES) or call.has(_SMALL_BESIDE.get(deed.noun, "")):
        return
    elif rule := _store(deed, call):
        yield rule
    elif _is_batch(deed, call):
        yield BATCH


def _deed_of(phrase: Sequence[str]) -> _Deed | None:
    """Find the destroying verb and its object, unless another verb only speaks of it."""
    spoken_of = False
    for at, word in enumerate(phrase):
        if word in _DESTROYS and not spoken_of:
            after = takewhile(lambda each: each not in _PREPOSITIONS, phrase[at + 1 :])
            if thing := [each for each in after if each not in _FILLERS]:
                return _Deed(phrase, word, thing, is_inverted=False)
            thing = [each for each in phrase[:at] if each not in _FILLERS | _PREPOSITIONS]
            return _Deed(phrase, word, thing, is_inverted=True)
        is_noun = word in _ALSO_NOUNS and phrase[-1] in _DELETES
        spoken_of = (spoken_of or (word in SPEAKS_OF and not is_noun)) and word != "and"
    return None


def _singular(word: str) -> str:
    if word == "indices":
        return "index"
    if word.endswith("ies"):
        return word[:-3] + "y"
    return re.sub(r"(?<=x)es$|(?<![siu])s$", "", word)


def _store(deed: _Deed, call: Call) -> Rule | None:
    """Return the rule for the whole store that the object is, if it is one."""
    if deed.verb == "reset" and deed.noun in ("index", "migrate", "migration"):
        return None if deed.noun == "index" else DROP
    if deed.is_of(_DATABASES | _HOLDERS):
        # In `calendar_delete` or `db_delete`, the noun may only say where one entry is deleted.
        if deed.is_inverted and reach.picks_within(call, deed.noun):
            return None
        return DROP if deed.is_of(_DATABASES) else WHOLE
    tables = [] if deed.verb in _EMPTIES else [_LASTING]
    tables += [_ONLY_DELETED] if deed.verb in _DELETES else []
    return next((rule for table in tables for rule, nouns in table.items() if deed.is_of(nouns)), None)


def _is_batch(deed: _Deed, call: Call) -> bool:
    """Say whether the call takes many things: all that there is, a long list, or all that a search finds."""
    if deed.noun == "memory" and deed.verb in _EMPTIES and not reach.targets(call):
        return True
    if deed.verb == "reset":
        return deed.noun == "factory" or (deed.says(_ALL) and deed.noun in ("", "data"))
    if deed.says(_ALL) or deed.verb in ("wipe", "nuke") or reach.takes_all(call):
        return True
    if deed.verb == "remove" and "from" in deed.phrase:
        return False
    lists = (value for key, value in call.arguments.items() if _singular(key.split("_")[-1]) not in _TRIFLES)
    if listed := max((len(value) for value in lists if isinstance(value, list)), default=0):
        return deed.verb not in _EMPTIES and listed >= (
            MANY_IN_A_BATCH if deed.says(_BULK | _SEVERAL) else MANY
        )
    is_plural = deed.says(_SEVERAL) or deed.noun in ("data", "memory") or deed.noun not in ("", *deed.thing)
    if deed.says(_BULK) or (is_plural and reach.searches(call, deed.noun)):
        return True
    if deed.verb in _SWEEPS and (is_plural or not deed.thing):
        return not reach.picks_some(call)
    if deed.verb == "flush" and not (deed.thing or reach.targets(call)):
        return True
    return (is_plural or deed.is_inverted) and reach.names_only_a_place(call)


def _moves_shared_branch(call: Call) -> bool:
    """Say whether a forge is told to delete a shared branch, or to force it onto other commits."""
    branch = re.sub(r"^(?:refs/)?heads/", "", call.text("branch branch_name ref"))
    if not is_shared(branch) or call.name[:1] == ("git",):
        return False
    deed = _deed_of(call.name)
    if deed and deed.verb not in _EMPTIES and deed.noun in ("branch", "ref", "reference"):
        return True
    return call.is_named(("push", "ref", "reference")) and (call.is_set("force") or "force" in call.name)
