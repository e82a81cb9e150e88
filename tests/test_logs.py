"""The log."""

import errno
import io
import json
import sys

from dialectic_mcp.machine.logs import logger


def test_a_message_is_one_line_of_json_with_its_traceback(capsys):
    try:
        raise ValueError("two\nlines")
    except ValueError:
        logger().exception("tool_failed", tool="check_in")
    (line,) = capsys.readouterr().err.splitlines()
    logged = json.loads(line)
    assert (logged["event"], logged["level"], logged["tool"]) == ("tool_failed", "error", "check_in")
    assert "ValueError: two\nlines" in logged["exception"]


def test_a_full_disk_loses_the_message_and_raises_nothing(monkeypatch):
    class Disk(io.StringIO):
        full = True

        def write(self, text):
            if self.full:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(text)

    disk = Disk()
    monkeypatch.setattr(sys, "stderr", disk)
    logger().error("database_away")
    disk.full = False
    logger().info("database_back")
    assert json.loads(disk.getvalue())["event"] == "database_back"
