"""Print the lowest declared version of every dependency and extra, as constraints for pip."""

import re
import tomllib
from pathlib import Path
from typing import Any

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"
_FLOOR = re.compile(r"(?P<name>[\w.-]+)(\[.*\])?>=(?P<version>[\d.]+)(,.*)?")


def floors(project: dict[str, Any]) -> dict[str, str]:
    """Return each package's lowest version, from the `project` table. Every package must declare one."""
    found = {}
    for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in requirements:
            if match := _FLOOR.fullmatch(requirement):
                found[match["name"]] = match["version"]
            elif not requirement.startswith(f"{project['name']}["):
                raise SystemExit(f"{requirement} declares no lowest version. Write it as name>=1.2,<2.")
    return found


if __name__ == "__main__":
    for name, version in floors(tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]).items():
        print(f"{name}=={version}")
