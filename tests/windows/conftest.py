import os

import pytest

from dialectic_mcp.hook import handover
from tests.windows.echoing import Echo

# `make test-windows` runs these.
collect_ignore = [] if os.name == "nt" else ["test_only_there.py"]


@pytest.fixture
def echo(tmp_path, monkeypatch):
    monkeypatch.setattr(handover, "GREETING_SECONDS", 600)
    monkeypatch.setattr(handover, "ANSWER_SECONDS", 600)
    if os.name != "nt":
        monkeypatch.setattr(handover, "BY_PORT", True)
        monkeypatch.setattr(handover, "folder_path", lambda: str(tmp_path / "servers"))
        monkeypatch.setattr(handover, "remove_unless_held", lambda _: False)
    return Echo(tmp_path / "d.db")
