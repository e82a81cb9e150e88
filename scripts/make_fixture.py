"""Write this release's sample database and its export to tests/fixtures.

Every later release must open them, so run this only for a format that is not yet released.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from dialectic_mcp.service.record import exporting
from dialectic_mcp.service.record.export_lines import VERSION

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    sys.path.insert(0, str(ROOT))
    from tests.record.story import tell
    from tests.world import World

    stem = ROOT / "tests" / "fixtures" / f"format-{VERSION}"
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder, "sample.db"))
        with closing(world.service):
            tell(world)
        for write, suffix in ((exporting.backup, ".sqlite"), (exporting.export_to, ".jsonl")):
            target = stem.with_suffix(suffix)
            write(world.service.settings.db, target, replace=True)
            target.chmod(0o644)
            print(target.relative_to(ROOT))


if __name__ == "__main__":
    main()
