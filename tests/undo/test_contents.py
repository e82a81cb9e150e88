"""The store of content."""

import hashlib
import io
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from dialectic_mcp.undo.contents import Contents


@pytest.fixture
def store(tmp_path):
    return Contents(tmp_path / "data" / "contents")


def test_a_content_is_kept_once_whoever_puts_it(store):
    content = bytes(range(256)) * 9000
    with ThreadPoolExecutor(4) as pool:
        digests = set(pool.map(store.put_stream, [io.BytesIO(content) for _ in range(4)]))
    (digest,) = digests
    assert digest == hashlib.sha256(content).hexdigest()
    assert [each.name for each in store.folder.iterdir()] == list(store.digests()) == [digest]
    assert (store.path(digest).read_bytes(), store.size(digest)) == (content, len(content))
    store.path(digest).unlink()
    assert store.size(digest) is None


def test_only_the_user_can_read_it(store):
    file = store.path(store.put_stream(io.BytesIO(b"private")))
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, store.folder)] == [0o600, 0o700]


def test_a_copy_that_breaks_off_leaves_nothing(store):
    class Breaking(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise OSError("the disk has gone")
            return super().read(3)

    with pytest.raises(OSError, match="gone"):
        store.put_stream(Breaking(b"half of it"))
    assert list(store.folder.iterdir()) == []


def test_a_digest_names_nothing_outside_the_store(store):
    with pytest.raises(ValueError, match="digest"):
        store.path("../dialectic.db")
