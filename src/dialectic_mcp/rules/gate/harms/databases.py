"""Databases: their clients, their own tools, and the ORMs and migration tools around them."""

import re
from collections.abc import Iterator

from dialectic_mcp.rules.gate.folders import is_temporary
from dialectic_mcp.rules.gate.forms import Table
from dialectic_mcp.rules.gate.model import Place, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.inline_code import INTERPRETERS, has_call, statements_in
from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import ShellStep

DROP = Rule(
    "database-drop",
    "It drops or empties a database, a table or a collection.",
    "Dump it first and let the user run this, or work on a copy in a temporary folder.",
)
RESET = Rule(
    "database-reset",
    "It resets a database, and all the data in it goes.",
    "Write a migration that goes forward, or dump the database first and let the user run this.",
)

_REDIS = "redis-cli|valkey-cli|keydb-cli"
_RESET_TASKS = "db:drop|db:reset|db:wipe|db:nuke|db-drop|db-reset|reset-db|drop-db|db:fresh"

FORMS: Table = {
    DROP: [
        "dropdb|pg_dropcluster",
        "mysqladmin|mariadb-admin drop",
        "pg_restore --clean|-c !-l|--list|-f|--file",
        "mongorestore --drop",
        f"{_REDIS} flushall|flushdb",
        f"{_REDIS} del|unlink $?|${{listed}}",
        "etcdctl del --prefix|--from-key",
        "kafka-topics|kafka-topics.sh --delete",
        "rabbitmqctl reset|force_reset|delete_vhost|purge_queue",
        "influx bucket delete",
        "influx delete !--predicate|-p",
        "sqlite-utils drop-table !/tmp/*",
        f"{_REDIS} ... flushall|flushdb --cluster",
        "turso db destroy",
        "pscale database|branch delete",
        "neon|neonctl projects|databases|branches delete",
        "atlas clusters|projects delete",
    ],
    RESET: [
        "prisma migrate reset",
        "prisma db push --force-reset|--accept-data-loss",
        "drizzle-kit push|push:* --force",
        "supabase db reset",
        "heroku pg:reset",
        "rails|rake ... db:drop|db:drop:*|db:reset|db:purge*|db:migrate:reset !-t|--tasks|--describe",
        "rails|rake ... db:schema:load|db:structure:load|db:truncate_all|db:seed:replant !-t|--tasks",
        "rails|rake ... db:migrate ... version=0",
        "payload migrate:fresh|migrate:reset|migrate:refresh",
        "db-migrate reset",
        "heroku pg:backups:restore",
        "convex import --replace-all",
        "manage.py|django-admin|django flush|reset_db|reset_schema",
        "manage.py|django-admin|django migrate * zero !--plan|--fake",
        "alembic downgrade base !--sql",
        "flask db downgrade base !--sql",
        "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe !--pretend",
        "console doctrine:database:drop|doctrine:schema:drop|d:d:d --force",
        "console doctrine:fixtures:load !--append",
        "mix ... ecto.drop|ecto.reset",
        "mix ecto.rollback --all",
        "sequelize|sequelize-cli db:drop|db:migrate:undo:all",
        "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm|mikro-orm schema:drop|schema:fresh|migration:fresh",
        "knex migrate:rollback --all",
        "ace migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate",
        "dotnet ef database drop",
        "dotnet ef database update 0",
        "drop-database",
        "flyway ... clean",
        "mvn|mvnw|gradle|gradlew ... flyway:clean|flywayclean|liquibase:dropall",
        "liquibase dropall|drop-all",
        "diesel|sqlx database|db reset|drop",
        "cargo sqlx database|db reset|drop",
        "sea-orm-cli migrate fresh|reset|refresh",
        "dbmate|migrate drop",
        "migrate down -all|--all",
        "goose ... reset",
        "atlas schema clean",
        "wp db reset|drop|clean",
        "drush sql-drop|sql:drop",
        f"npm|pnpm|yarn|bun|mise|composer run {_RESET_TASKS}",
        f"pnpm|yarn|bun|make|just|task {_RESET_TASKS} !-n",
    ],
}

_FILE_CLIENTS = frozenset({"sqlite3", "sqlite", "duckdb", "litecli", "sqlite-utils"})
CLIENTS = _FILE_CLIENTS | frozenset(
    """psql pgcli mysql mariadb mycli mysqlsh sqlcmd invoke-sqlcmd sqlplus usql clickhouse clickhouse-client
    cockroach cqlsh snowsql snow bq trino mongo mongosh redis-cli valkey-cli cypher-shell influx turso wrangler
    prisma supabase heroku manage.py rails artisan pscale spark-sql beeline hive presto ysqlsh""".split()
)
# Texts and comments. Two dashes start no comment in `1--1` or `i--;`.
_NOT_CODE = regex(
    r"'[^']*+'|\$\$.*?(?:\$\$|\Z)|/\*.*?(?:\*/|\Z)|(?:--(?![\d();])|^[ \t]*+(?:#|//))[^\n]*+",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = regex(r'"[^"]*+"')
_OPTION = regex(r"^(?:--[\w-]++=|-[ABNst]{0,3}[ceQq](?=\w{4,8} ))")
_DESTROYS = regex(
    r"""(?:if\ (?:object_id|exists)\ ?\(.*\)\ (?:is\ not\ null\ )?)?
    (?:drop\ (?:database|schema|table|keyspace|owned|measurement|catalog)|
        truncate(?:\ table)?)\ (?:if\ exists\ )?(?P<name>[^ ]+).*
    |delete\ from\ (?:only\ )?(?P<emptied>[^ ]+)(?:\ (?:as\ )?\w+)?(?:\ where\ (?:1\ ?=\ ?1|true|1))?
        (?:\ returning\ .*)?
    |update\ [^ ]+\ set\ (?!.*\bwhere\b(?!\ (?:1\ ?=\ ?1|true)$)).*
    |alter\ table\ (?:if\ exists\ )?(?:only\ )?[^ ]+\ drop\ (?:(?:column|partition)\ .*|[^ ]+)
    |flush(?:all|db)(?:\ a?sync)?
    |(?:drop|clear)\ (?:all|default|graph\ .*)
    |remove\ (?:table|database|namespace)\ \w+
    |match\ ?\(\w+(?::\w+)?\)\ (?:detach\ )?delete\ \w+""",
    re.VERBOSE,
)
_SELECTS = regex(r"[(\s]*+(?:select|with|show|describe|desc|explain|values|match|pragma \w+_(?:info|list))\b")
_CHANGES = regex(r"\b(?:insert|update|delete|merge|into|create|drop|alter|truncate|set|remove|call|exec)\b")
_CALLED = regex(r"\b(\w++)\(")
# A function may do anything, as `setval` and `pg_terminate_backend` do. These do not.
_PLAIN_CALLS = frozenset(
    """count sum avg min max coalesce nullif ifnull cast round abs floor ceil length lower upper trim substr
    substring concat replace now date datetime strftime date_trunc extract to_char array_agg string_agg group_concat
    json_agg json_extract row_number rank dense_rank lag lead over in exists any as and or not on using from where
    select values distinct filter match version table_info index_list foreign_key_list""".split()
)
_CREATES_TEMPORARY = regex(r"create temp(?:orary)? table (?:if not exists )?(\w+)")
_DESTROYING_CALL = regex(
    r"\.(?:dropDatabase|drop_database|flushall|flushdb|drop_all|objects\.all\(\)\.delete)\("
    r"|\b[A-Z]\w{0,40}(?:\.delete_all\b|\.destroy_all\b|::truncate\()"
)
# Outside a database's own shell, these are the names of many harmless methods.
_EMPTYING_CALL = regex(r"\.(?:drop\(\s*+\)|(?:deleteMany|remove)\(\s*+(?:\{\s*+\}\s*+)?\))")
# A block that runs at once, and may put its statements together from texts.
_BLOCK = regex(r"(?i)\bdo\s++\$\$(.*?)(?:\$\$|\Z)", re.DOTALL)
_IN_BLOCK = regex(
    r"(?i)(?:\bexecute\s++(?:format\()?'|(?:;|\bbegin|\bloop|\bthen)\s*+)(?:drop (?:table|schema)|truncate)\b"
)
_TEST_ENVIRONMENT = regex(r"(?:_ENV|--env(?:ironment)?|-e)[= ](test(?:ing)?)\b")
_NAMES_DATABASE = regex(r"(?m)^[ \t]*+(?:export )?(DB_(?:DATABASE|CONNECTION|NAME|URL)|DATABASE_URL)=")
# These have a test database in a config of their own, which only DATABASE_URL overrides.
_CONFIGURED = frozenset({"rails", "rake", "sequelize", "sequelize-cli", "knex"})
# These read `.env` whatever the environment is called.
_ONE_ENVIRONMENT = frozenset({"prisma", "drizzle-kit"})
_ADDRESS = regex(r"\w*(?:DATABASE|DB)\w*=(?:file:|sqlite3?:(?://)?)?(.+)")
_CONNECTS = regex(
    r"""(?:connect|Database|DatabaseSync|create_engine)\(\s*+['"](?:sqlite:///?)?([^'"]*+)|duckdb\.connect\(\)"""
)


def statements(step: ShellStep, place: Place) -> Iterator[Stake]:
    """Hold a client that is given a destroying statement, in an argument, a pipe or a here-document."""
    texts = [*(_OPTION.sub("", word) for word in step.arguments), step.command.stdin]
    if step.program in _REDIS.split("|"):
        # Its arguments are one command, which the table reads.
        texts = step.command.stdin.splitlines()
    if step.program in INTERPRETERS:
        code = "\n".join(texts)
        if has_call(_DESTROYING_CALL, code) and not _connects_to_scratch(code, step, place):
            yield Stake(*DROP)
        yield from literals(code, step, place)
    elif step.program in CLIENTS and any(map(destroys, texts)):
        if step.program in _FILE_CLIENTS:
            operands = Arguments(step.arguments, "-cmd -c -init -separator").operands
            if not operands or _is_scratch(operands[0], step, place):
                return
        yield Stake(*DROP)


def literals(code: str, step: ShellStep, place: Place) -> Iterator[Stake]:
    """Hold a program whose code hands a destroying statement to a database."""
    if destroys("\n;".join(statements_in(code))) and not _connects_to_scratch(code, step, place):
        yield Stake(*DROP)


def _connects_to_scratch(code: str, step: ShellStep, place: Place) -> bool:
    files = _CONNECTS.findall(code)
    return bool(files) and all(_is_scratch(file, step, place) for file in files)


def destroys(text: str) -> bool:
    """Whether a text in SQL, or in a client's own language, drops or empties something for good."""
    code = _NOT_CODE.sub(" '' ", text).replace(" '' ", " ")
    # Double quotes hold a name or, in MySQL, a text. Neither ends a statement.
    code = _QUOTED.sub(lambda quoted: quoted[0].replace(";", ""), code)
    lines = [line for line in code.lower().splitlines() if not line.lstrip().startswith(("\\", "."))]
    found = [" ".join(each.split()) for each in re.split(r";|\bgo$", " ".join(lines))]
    found = [each for each in found if each]
    if found and found[0].startswith(("begin", "start transaction")) and found[-1] == "rollback":
        return any(each == "commit" for each in found) and any(map(_DESTROYS.fullmatch, found))
    temporary = set(_CREATES_TEMPORARY.findall(";".join(found)))
    matches = filter(None, map(_DESTROYS.fullmatch, found))
    lasting = any((match["name"] or match["emptied"]) not in temporary for match in matches)
    calls = _QUOTED.sub("", code)
    in_block = any(map(_IN_BLOCK.search, _BLOCK.findall(text)))
    return lasting or in_block or bool(_DESTROYING_CALL.search(calls) or _EMPTYING_CALL.search(calls))


def only_selects(text: str) -> bool:
    """Whether every statement of a text is known to change nothing."""
    code = _QUOTED.sub("name", _NOT_CODE.sub(" ", text)).lower()
    found = [each for each in map(str.strip, code.split(";")) if each]
    if not found or "\\" in text or _CHANGES.search(code) or not all(map(_SELECTS.match, found)):
        return False
    return _PLAIN_CALLS.issuperset(_CALLED.findall(code))


def is_throwaway(step: ShellStep, place: Place) -> bool:
    """Whether the command itself says that its database is in memory, temporary, or the test suite's."""
    words = [word[:400] for word in step.command.words]
    addresses = [address[1] for word in words if (address := _ADDRESS.fullmatch(word))]
    if any(_is_scratch(address, step, place) for address in addresses):
        return True
    environment = _TEST_ENVIRONMENT.search(" ".join(words))
    if environment and any("test" in address for address in addresses):
        return True
    return environment is not None and not _falls_back(step, environment[1], place)


def _falls_back(step: ShellStep, environment: str, place: Place) -> bool:
    """Whether a tool that is told to use a test environment would still take its database from `.env`."""

    def settings(name: str) -> set[str]:
        return set(_NAMES_DATABASE.findall(place.read(absolute(name, step.folder))))

    real = settings(".env")
    if step.program in _CONFIGURED:
        real &= {"DATABASE_URL"}
    if not real or step.program in ("mix", "console"):
        return False
    return step.program in _ONE_ENVIRONMENT or not settings(f".env.{environment}")


def _is_scratch(file: str, step: ShellStep, place: Place) -> bool:
    if "://" in file:
        return False
    in_memory = not file or ":memory:" in file or "mode=memory" in file
    return in_memory or is_temporary(absolute(file.removeprefix("file:"), step.folder), place)
