"""PostgreSQL databases and clients whose encoding is not UTF8."""

import threading
from contextlib import closing

import pytest

from dialectic_mcp.install import doctor_checks
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.reviews import sessions
from dialectic_mcp.settings import Settings
from dialectic_mcp.store import engines, schema
from tests.postgres import database_in
from tests.record.story import exported, load, verified
from tests.world import World, in_talks, refused

WIDE = "Таймаут 数据库 ✓ 🚀"


def assert_keeps_and_finds_any_text(url):
    with closing((world := World(url)).service):
        agent = world.agent("writer")
        agent.record_finding(summary=WIDE)
        for query in ("таймаут", "数据库"):
            assert [each["summary"] for each in agent.search_findings(query=query)["findings"]] == [WIDE]


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1", "EUC_TW"])
def test_no_record_is_started_in_another_encoding(postgres_url, encoding):
    with database_in(encoding, postgres_url) as url:
        with pytest.raises(Refusal, match=f"has the encoding {encoding}.*createdb --encoding=UTF8"):
            World(url)
        with pytest.raises(Refusal, match="is empty"):
            verified(url)


def test_a_client_encoding_from_the_url_or_the_environment_is_overruled(postgres_url, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "SQL_ASCII")
    assert_keeps_and_finds_any_text(f"{postgres_url}&client_encoding=LATIN1")


def test_a_record_that_an_older_release_began_in_latin1_works_and_can_be_moved(postgres_url):
    with database_in("LATIN1", postgres_url) as url, database_in("UTF8", postgres_url) as wider:
        engine = engines.connect(locate(url), create=True, patience=30)
        with engine.begin() as connection:
            schema.migrate(connection)
        engine.dispose()
        with closing((world := World(url)).service):
            author, _, review = in_talks(world)
            author.record_finding(summary="Déjà vu")
            with refused(world, "storage", "lacks a character.*nothing was recorded.*dialectic export"):
                author.record_finding(summary=WIDE)
            woken = threading.Event()
            version = world.service.read(sessions.get_session, author.caller, review).version
            with world.service.watcher.watching(review, version, woken.set):
                author.agree()
                assert woken.wait(30)

        check = doctor_checks.database(Settings(db=locate(url)))
        assert (check.status, "LATIN1" in check.detail, "createdb" in check.fix) == ("warn", True, True)
        load(wider, exported(url))
        assert "Déjà vu" in b"".join(exported(wider)).decode()
        assert verified(wider).problems == []
        assert_keeps_and_finds_any_text(wider)
