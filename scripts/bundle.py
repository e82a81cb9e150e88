"""Build the Claude Desktop bundle: `python scripts/bundle.py [OUTPUT]`. It needs only Python.

The bundle holds the source and pyproject.toml. Claude Desktop installs the dependencies with uv.
"""

import argparse
import json
import runpy
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "src" / "dialectic_mcp"
ENTRY_POINT = "server.py"
ENTRY = "from dialectic_mcp.__main__ import serve\n\nserve()\n"


def manifest() -> dict[str, object]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return {
        "manifest_version": "0.4",
        "name": "dialectic",
        "display_name": "Dialectic",
        "version": runpy.run_path(str(PACKAGE / "__init__.py"))["__version__"],
        "description": project["description"],
        "author": {"name": "The dialectic-mcp contributors"},
        "license": project["license"],
        "keywords": project["keywords"],
        "server": {
            "type": "uv",
            "entry_point": ENTRY_POINT,
            "mcp_config": {
                "command": "uv",
                "args": ["run", "--directory", "${__dirname}", ENTRY_POINT],
                "env": {"DIALECTIC_DB": "${user_config.db}", "DIALECTIC_CONFIG": "${user_config.config}"},
            },
        },
        # Without a default the host would pass an unset option on as its placeholder.
        "user_config": {
            "db": {
                "type": "string",
                "title": "Database",
                "description": "A SQLite file's full path. Empty for the one that the command line uses.",
                "default": "",
            },
            "config": {
                "type": "file",
                "title": "Settings file",
                "description": "A TOML file. Empty for the one that the command line uses.",
                "default": "",
            },
        },
        "tools_generated": True,
        "prompts_generated": True,
        "compatibility": {"runtimes": {"python": project["requires-python"]}},
    }


def contents() -> dict[str, bytes]:
    source = [
        path
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file() and path.parent.name != "__pycache__" and not path.name.startswith(".")
    ]
    files = [ROOT / "pyproject.toml", ROOT / "README.md", ROOT / "LICENSE", *source]
    return {
        "manifest.json": json.dumps(manifest(), indent=2).encode() + b"\n",
        ENTRY_POINT: ENTRY.encode(),
        **{path.relative_to(ROOT).as_posix(): path.read_bytes() for path in files},
    }


def build(output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(output, "w") as bundle:
        for name, content in contents().items():
            # No dates, so that the same source gives the same bytes.
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            bundle.writestr(member, content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Build the Claude Desktop bundle.")
    parser.add_argument("output", nargs="?", type=Path, default=ROOT / "dist" / "dialectic.mcpb")
    output = parser.parse_args().output
    build(output)
    print(output)
