"""The queries and requests in a call's arguments: SQL and its kin, MongoDB's commands, GraphQL and HTTP."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.gate.harms import databases
from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.gate.tools import names
from dialectic_mcp.rules.gate.tools.model import Call, parsed, words_of

_KEYS = (
    "sql sqls statement statements stmt query queries sql_query sql_statement sql_statements sql_text sql_script "
    "sql_command query_string query_text cypher cypher_query cql kql sparql gremlin ddl dml migration "
    "migration_sql operations"
)
# These hold a query only if the tool's name or its `language` says so.
_GENERAL_KEYS = "code script command commands expression input text q"
_LANGUAGES = re.compile(r".*sql.*|postgres.*|cypher|cql|mongo.*|redis|duckdb|db|database|query|migration")
# A question in words may start like a statement: "drop table best practices", "truncate long lines".
_PROSE = re.compile(
    r"(?:[Dd]rop (?:table|database|schema)|[Tt]runcate(?: table)?+)(?: if exists)?+ \w++ "
    r"(?!cascade|restrict|restart|continue|purge|sync|on |with |,)[^;]*+|[^;]*\?"
)
_MUTATION = re.compile(r"\s*+mutation\b[^{]*+\{\s*+(?:\w++\s*+:\s*+)?(\w++)")
_VERSION = re.compile(r"api|rest|v\d[\w.]*")


def statements_of(call: Call) -> list[str]:
    """List the texts that the call hands to a database."""
    keys = _KEYS
    if any(map(_LANGUAGES.fullmatch, (*call.name, call.text("language lang").lower()))):
        keys += f" {_GENERAL_KEYS}"
    found = [text for each in (call, *call.objects(keys)) for text in each.texts(keys)]
    # A database's own shell, behind a tool that does not say so.
    found += [text for text in call.texts(_GENERAL_KEYS) if re.match(r"\s*+(?:db\.|[A-Z]{4,8}\b(?!=))", text)]
    return list(dict.fromkeys(found))


def harms(call: Call, statements: list[str]) -> Iterator[Rule]:
    """Yield each rule under which these statements fall, or the call's request."""
    may_be_prose = call.texts("query query_text q text input") if "sql" not in call.name else []
    for text in statements:
        if mutation := _MUTATION.match(text):
            yield from names.of_phrase(words_of(mutation[1]), Call((), {}))
        elif databases.destroys(text) and not (text in may_be_prose and _PROSE.fullmatch(text)):
            yield databases.DROP
    command = parsed(call.arguments.get("command"))
    if isinstance(command, dict) and {"drop", "dropDatabase"} & command.keys():
        yield databases.DROP
    yield from _of_request(call)


def _of_request(call: Call) -> Iterator[Rule]:
    """Read a request by its path: `DELETE /v1/projects/7` is `delete_project`."""
    address = re.sub(r"^\w+://[^/]*|[?#].*", "", call.text("url uri endpoint api_path path")[:2000])
    path = [part for part in address.split("/") if part and not _VERSION.fullmatch(part)]
    if path[-1:] == ["_delete_by_query"]:
        yield from names.of_phrase(("delete", "documents"), call)
    method = call.text("method http_method").upper()
    if not path or not (method == "DELETE" or call.name[-2:] in (("http", "delete"), ("api", "delete"))):
        return
    if len(path) == 1:
        yield names.WHOLE
    else:
        kind = "repo" if path[0] == "repos" and len(path) == 3 else path[-2]
        yield from names.of_phrase(("delete", *words_of(kind)), Call((), {}))
