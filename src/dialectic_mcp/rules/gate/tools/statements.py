"""The queries and requests in a call's arguments: SQL and its kin, MongoDB's commands, GraphQL and HTTP."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.gate.harms import databases
from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.gate.tools import names
from dialectic_mcp.rules.gate.tools.model import RUNS, Call, parsed, vocabulary, words_of
from dialectic_mcp.rules.regexes import regex

_KEYS = (
    "sql sqls statement statements stmt sql_query sql_statement sql_statements sql_text sql_script sql_command "
    "cypher cypher_query cql kql sparql gremlin ddl dml migration migration_sql operations"
)
# Searches use these keys too.
_QUERIES = "query queries query_string query_text q"
# These hold a statement only if the tool's name or its `language` says so, or they plainly start with one.
_GENERAL_KEYS = "code script command commands expression input"
_PLAIN_START = regex(r"\s*+(?:db\.|[A-Z]{4,8}\b(?!=))")
_LANGUAGES = regex(r".*sql.*|postgres.*|cypher|cql|mongo.*|redis|duckdb|db|database|query|migration")
_SEARCHES = (names.READS - {"query", "read", "fetch"}) | vocabulary("ask web knowledge kb rag")
# A tool that is named so keeps a statement for later.
_KEEPS = vocabulary("save store log logs record remember bookmark create add")
# A question in words may start like a statement: "drop table best practices", "truncate long lines".
_PROSE = regex(
    r"(?:[Dd]rop (?:table|database|schema)|[Tt]runcate(?: table)?+)(?: if exists)?+ \w++ "
    r"(?!cascade|restrict|restart|continue|purge|sync|on |with |,)[^;]*+|[^;]*\?"
)
_MUTATION = regex(r"\s*+mutation\b[^{]*+\{\s*+(?:\w++\s*+:\s*+)?(\w++)")
_VERSION = regex(r"api|rest|v\d[\w.]*")


def statements_of(call: Call) -> list[str]:
    """List the texts that the call hands to a database."""
    if call.is_named(_KEEPS) and not call.is_named(RUNS | {"table"}):
        return []
    keys = _KEYS
    if any(map(_LANGUAGES.fullmatch, (*call.name, call.text("language lang").lower()))):
        keys += f" {_GENERAL_KEYS}"
        if call.is_named(RUNS):
            keys += " text body"
    if call.is_named(RUNS) or not call.is_named(_SEARCHES):
        keys += f" {_QUERIES}"
    found = [text for each in (call, *call.objects(keys)) for text in each.texts(keys)]
    found += filter(_PLAIN_START.match, call.texts(_GENERAL_KEYS))
    return list(dict.fromkeys(found))


def harms(call: Call, statements: list[str]) -> Iterator[Rule]:
    """Yield each rule under which these statements fall, or the call's request."""
    may_be_prose = call.texts(f"{_QUERIES} input") if "sql" not in call.name else []
    for text in statements:
        if mutation := _MUTATION.match(text):
            yield from names.of_phrase(words_of(mutation[1]), Call((), {}))
        elif databases.destroys(text) and not (text in may_be_prose and _PROSE.fullmatch(text)):
            yield databases.DROP
    command = parsed(call.arguments.get("command"))
    if isinstance(command, dict) and {"drop", "dropDatabase"} & command.keys():
        yield databases.DROP
    if not call.is_named(names.SPEAKS_OF - {"fetch", "query"}):
        yield from _of_request(call)


def _of_request(call: Call) -> Iterator[Rule]:
    """Read a request by its path: `DELETE /v1/projects/7` is `delete_project`."""
    address = re.sub(r"^\w+://[^/]*|[?#].*", "", call.text("url uri endpoint api_path path")[:2000])
    path = [part for part in address.split("/") if part and not _VERSION.fullmatch(part)]
    if path[-1:] == ["_delete_by_query"]:
        yield from names.of_phrase(
            ("delete", "documents"), Call((), {"query": call.arguments.get("query", "")})
        )
    method = call.text("method http_method").upper()
    if not path or not (method == "DELETE" or call.name[-2:] in (("http", "delete"), ("api", "delete"))):
        return
    if len(path) == 1:
        yield from names.of_phrase(("delete", "all", *words_of(path[0])), Call((), {}))
    else:
        kind = "repo" if path[0] == "repos" and len(path) == 3 else path[-2]
        yield from names.of_phrase(("delete", *words_of(kind)), Call((), {}))
