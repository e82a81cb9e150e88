"""The hook of an agent whose server is reached over HTTP, here on loopback."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.hook import EVENTS, LONG_LOG, PYTHON
from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, compared
from benchmarks.timing import Job, interleaved
from benchmarks.workload import Workload
from dialectic_mcp.machine import launcher


async def remote_hook(lab: Lab) -> list[Row]:
    work, sizes = Workload(), lab.sizes
    token = (await lab.dialectic("token", "add", "worker", "--db", lab.db)).strip()
    lab.env |= {"DIALECTIC_TOKEN": token, "XDG_DATA_HOME": str(lab.folder / "agent")}

    with _serving(lab) as url:

        async def send(event: str) -> None:
            if said := await lab.dialectic("hook", "--url", url, stdin=event):
                raise Failed(f"the hook did not let ordinary work through in silence: {said}")

        def sender(name: str) -> Job:
            return lambda: send(work.hook_event(name))

        jobs = {name: sender(name) for name in EVENTS}
        jobs[PYTHON] = lambda: lab.run(sys.executable, "-c", "pass")
        lab.env["DIALECTIC_RELAY_SECONDS"] = "0"
        alone = await interleaved(jobs, sizes.lone_hook_events)
        lab.env["DIALECTIC_RELAY_SECONDS"] = "5"
        jobs[LONG_LOG] = lambda: send(work.long_test_run())
        relayed = await interleaved(jobs, sizes.hook_events, max(sizes.warm_up // 10, 1))
    return [
        *(
            compared(f"remote hook, {name}", relayed[name], relayed[PYTHON], PYTHON, 10)
            for name in (*EVENTS, LONG_LOG)
        ),
        *(compared(f"remote hook, {name}, no relay", alone[name], alone[PYTHON], PYTHON) for name in EVENTS),
    ]


@contextmanager
def _serving(lab: Lab) -> Iterator[str]:
    """An HTTP server, and its URL."""
    command = [*launcher.command(), "serve", "--http", "--port", "0", "--db", str(lab.db)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=lab.env) as server:
        try:
            listening = next((line for line in server.stderr if '"listening"' in line), None)
            if listening is None:
                raise Failed("the HTTP server did not start")
            yield json.loads(listening)["url"]
        finally:
            server.kill()
