"""Full-text search with bounded work, on either database.

Asking an engine to rank every match costs time in proportion to the matches, and one common word matches
most of the table. So the engine supplies a bounded number of texts for each word and for groups of words,
and `knowledge.ranking` orders those.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Protocol

from sqlalchemy import Table, TextClause, text

from dialectic_mcp.rules.knowledge import ranking
from dialectic_mcp.rules.knowledge.ranking import Match, Postings
from dialectic_mcp.store.transaction import Transaction

# How many texts are fetched for a word or a group, and how many characters of a text are scored.
DEPTH = 50
SCORED = 800


class Index(Protocol):
    """What a search needs from one full-text table. Each database has its own implementation."""

    # The highest number of a text, which stands in for how many there are.
    size: int

    def survey(self, terms: Sequence[str], depth: int) -> list[Postings]:
        """For each term, about `depth` of the texts that hold it; all, if there are fewer."""

    def holding(self, groups: Sequence[Sequence[str]], depth: int) -> list[list[int]]:
        """For each group, up to `depth` texts that hold all its terms."""

    def texts(self, numbers: Sequence[int]) -> list[tuple[int, str, str]]:
        """The number, id and start of each of these texts."""


def search(
    tx: Transaction, tables: Sequence[Table], terms: Sequence[str], depth: int = DEPTH
) -> list[list[Match]]:
    """Search each full-text table, and return up to `depth` matches for each, best first.

    Scores compare across the tables.
    """
    if not terms:
        return [[] for _ in tables]
    dialect = _Postgres if tx.postgres else _Sqlite
    indexes: list[Index] = [dialect(tx, table.name) for table in tables]
    surveys: list[dict[str, Postings]] = []
    for index in indexes:
        if index.size:
            surveys.append(dict(zip(terms, index.survey(terms, depth), strict=True)))
        else:
            surveys.append({})
    counts: Counter[str] = Counter()
    for found in surveys:
        counts.update({term: each.count for term, each in found.items()})
    weight = ranking.weights(counts, sum(index.size for index in indexes))
    return [_best(index, found, weight, depth) for index, found in zip(indexes, surveys, strict=True)]


def _best(index: Index, found: dict[str, Postings], weight: dict[str, float], depth: int) -> list[Match]:
    """Rank one table's candidates. Texts that hold several common terms are first added to `found`."""
    if groups := ranking.groups(found, depth):
        for group, numbers in zip(groups, index.holding(groups, depth), strict=True):
            for term in group:
                found[term].numbers.update(numbers)
    shortlist = ranking.shortlist(found, weight, depth * 3 // 2)
    if not shortlist:
        return []
    rows = index.texts(shortlist)
    score = ranking.scores({number: words for number, _, words in rows}, found, weight)
    rows.sort(key=lambda row: (score[row[0]], row[0]), reverse=True)
    return [Match(key, score[number]) for number, key, _ in rows[:depth]]


@cache
def _sql(template: str, table: str) -> TextClause:
    return text(template.format(table=table, scored=SCORED))


def _size(tx: Transaction, table: str) -> int:
    return tx.query(_sql("SELECT max(number) FROM {table}", table)).scalar() or 0


class _Sqlite:
    """FTS5 walks a word's texts from the newest and stops early. How far it got says how common the word is."""

    _NEWEST = """
        SELECT (SELECT json_group_array(rowid) FROM (
            SELECT rowid FROM {table}_stems WHERE {table}_stems MATCH asked.value ORDER BY rowid DESC LIMIT :depth
        )) FROM json_each(:queries) AS asked ORDER BY asked.key"""
    _TEXTS = """
        SELECT number, id, substr(words, 1, {scored}) FROM {table}
        WHERE number IN (SELECT value FROM json_each(:numbers))"""

    def __init__(self, tx: Transaction, table: str) -> None:
        self.tx, self.table, self.size = tx, table, _size(tx, table)

    def survey(self, terms: Sequence[str], depth: int) -> list[Postings]:
        return [
            Postings(set(numbers), len(numbers) if len(numbers) < depth else self._estimate(numbers))
            for numbers in self.holding([[term] for term in terms], depth)
        ]

    def _estimate(self, newest: list[int]) -> int:
        """Estimate how many texts hold a word, from how far back its newest ones reach."""
        return max(len(newest) + 1, len(newest) * self.size // (self.size - min(newest) + 1))

    def holding(self, groups: Sequence[Sequence[str]], depth: int) -> list[list[int]]:
        queries = json.dumps([" ".join(f'"{term}"' for term in group) for group in groups])
        rows = self.tx.query(_sql(self._NEWEST, self.table), {"queries": queries, "depth": depth})
        return [json.loads(numbers) for numbers in rows.scalars()]

    def texts(self, numbers: Sequence[int]) -> list[tuple[int, str, str]]:
        rows = self.tx.query(_sql(self._TEXTS, self.table), {"numbers": json.dumps(numbers)})
        return [(number, key, words) for number, key, words in rows]


class _Postgres:
    """A GIN scan cannot stop early, so a sample first tells the common words, which are not scanned alone."""

    # The sample: this many of the newest texts, and as many spread evenly over all.
    SAMPLE = 120
    COMMON = 2500

    _SAMPLED = """
        WITH asked AS MATERIALIZED (
            SELECT place, plainto_tsquery('stems', term) AS query
            FROM unnest(CAST(:queries AS text[])) WITH ORDINALITY AS each (term, place)
        ), sample AS MATERIALIZED (
            SELECT number, strip(stems) AS stems FROM {table} WHERE number = ANY(CAST(:numbers AS bigint[]))
        )
        SELECT ARRAY(SELECT number FROM sample WHERE stems @@ query) FROM asked ORDER BY place"""
    # Planned without its limit, or the planner would hope for early matches in a scan of the table.
    _HOLDING = """
        SELECT ARRAY(
            WITH hits AS MATERIALIZED (SELECT number FROM {table} WHERE stems @@ plainto_tsquery('stems', terms))
            SELECT number FROM hits LIMIT :depth
        ) FROM unnest(CAST(:queries AS text[])) WITH ORDINALITY AS each (terms, place) ORDER BY place"""
    _TEXTS = """
        SELECT number, id, substr(words, 1, {scored}) FROM {table} WHERE number = ANY(CAST(:numbers AS bigint[]))"""

    def __init__(self, tx: Transaction, table: str) -> None:
        self.tx, self.table, self.size = tx, table, _size(tx, table)

    def survey(self, terms: Sequence[str], depth: int) -> list[Postings]:
        spread = {1 + step * self.size // self.SAMPLE for step in range(self.SAMPLE)}
        sample = spread.union(range(self.size, max(self.size - self.SAMPLE, 0), -1))
        asked = {"queries": list(terms), "numbers": _array(sample)}
        found = []
        for hits in self.tx.query(_sql(self._SAMPLED, self.table), asked).scalars():
            estimate = len(spread.intersection(hits)) * self.size // len(spread)
            found.append(Postings(set(hits), max(len(hits), estimate)))
        rare = {term: each for term, each in zip(terms, found, strict=True) if each.count < self.COMMON}
        if rare and len(sample) < self.size:
            for each, numbers in zip(rare.values(), self.holding([[t] for t in rare], depth), strict=True):
                each.numbers.update(numbers)
                each.count = len(numbers) if len(numbers) < depth else max(each.count, len(each.numbers) + 1)
        return found

    def holding(self, groups: Sequence[Sequence[str]], depth: int) -> list[list[int]]:
        asked = {"queries": [" ".join(group) for group in groups], "depth": depth}
        return list(self.tx.query(_sql(self._HOLDING, self.table), asked).scalars())

    def texts(self, numbers: Sequence[int]) -> list[tuple[int, str, str]]:
        rows = self.tx.query(_sql(self._TEXTS, self.table), {"numbers": _array(numbers)})
        return [(number, key, words) for number, key, words in rows]


def _array(numbers: Iterable[int]) -> str:
    """Write numbers as a PostgreSQL array literal.

    The driver would look at each element of a list to choose its type.
    """
    return "{" + ",".join(map(str, numbers)) + "}"
