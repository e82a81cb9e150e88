import json

import pytest

from dialectic_mcp.replay.runs import read_runs


@pytest.mark.parametrize(("written", "kind"), [(" Test ", "test"), ("", "other"), (None, "other")])
def test_a_kind_is_read_as_people_type_it(written, kind):
    line = json.dumps({"run": "a", "steps": [{"kind": written, "action": "make", "ok": True}]})
    (run,) = read_runs([line.encode()])
    assert run.steps[0].kind == kind
