"""Write this release's sample database and its export to tests/fixtures.

Every later release must open them, so run this only for a format that is not yet released.
"""

import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from dialectic_mcp.service.record import exporting
from dialectic_mcp.service.record.export_lines import VERSION
from dialectic_mcp.store.excerpt_queries import Kept

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    sys.path.insert(0, str(ROOT))
    from tests.record.story import tell, tell_of_hooks
    from tests.world import World

    stem = ROOT / "tests" / "fixtures" / f"format-{VERSION}"
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder, "sample.db"))
        with closing(world.service):
            tell(world)
            tell_of_hooks(world)
        export = partial(exporting.export_to, kept=Kept(world.now))
        for write, suffix in ((exporting.backup, ".sqlite"), (export, ".jsonl")):
            target = stem.with_suffix(suffix)
            write(world.service.settings.db, target, replace=True)
            target.chmod(0o644)
            print(target.relative_to(ROOT))


if __name__ == "__main__":
    main()
