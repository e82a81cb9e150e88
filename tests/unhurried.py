"""The `dialectic` command with the hook's time limits widened, since a busy machine is no outage.

Each limit is set when its module is imported, so the command imports no more than it otherwise would.
"""

import sys

from dialectic_mcp.__main__ import main

LIMITS = {
    "dialectic_mcp.hook.handover": ("GREETING_SECONDS", "ANSWER_SECONDS"),
    "dialectic_mcp.hook.keeping": ("ACTION_SECONDS",),
    "dialectic_mcp.hook.local": ("DATABASE_SECONDS",),
    "dialectic_mcp.hook.options": ("EVENT_SECONDS",),
    "dialectic_mcp.hook.process": ("READING_SECONDS",),
    "dialectic_mcp.hook.remote.asking": ("PATIENCE",),
    "dialectic_mcp.undo.copying": ("REQUEST_SECONDS",),
    "dialectic_mcp.worktree.git": ("PATIENCE",),
}
# A remote server takes no report that would wait longer.
SECONDS = 60.0


class Widener:
    """An import finder that has the others find a module, and sets its limits once it has run."""

    def find_spec(self, name, path, target=None):
        if name not in LIMITS:
            return None
        found = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, found))
        execute = spec.loader.exec_module

        def execute_and_widen(module):
            execute(module)
            for limit in LIMITS[name]:
                assert hasattr(module, limit), limit
                setattr(module, limit, SECONDS)

        spec.loader.exec_module = execute_and_widen
        return spec


if __name__ == "__main__":
    sys.meta_path.insert(0, Widener())
    main()
