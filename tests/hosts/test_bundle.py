import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from dialectic_mcp import __version__
from tests import tools

SCRIPT = Path(__file__).parents[2] / "scripts" / "bundle.py"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    output = tmp_path_factory.mktemp("bundle") / "dialectic.mcpb"
    # -S leaves out every installed package.
    subprocess.run([sys.executable, "-S", SCRIPT, output], check=True, capture_output=True)
    return output


def test_mcpb_unpacks_and_validates_it(bundle, tmp_path):
    for arguments in (["unpack", bundle, tmp_path], ["validate", tmp_path / "manifest.json"]):
        done = subprocess.run([tools.node(), tools.mcpb(), *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "validation passes" in done.stdout


def test_its_entry_point_serves_from_its_own_source(bundle, tmp_path):
    with zipfile.ZipFile(bundle) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".pyc")]
        archive.extractall(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["version"], manifest["server"]["type"]) == (__version__, "uv")

    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    unset = dict.fromkeys(manifest["server"]["mcp_config"]["env"], "")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "PYTHONPATH": str(tmp_path / "src"),
        **unset,
    }
    entry = [sys.executable, tmp_path / manifest["server"]["entry_point"]]
    with subprocess.Popen(
        entry, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]
