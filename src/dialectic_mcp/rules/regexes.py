"""Regular expressions that are compiled on first use. The rules have hundreds, and a process needs few."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)
        return found


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """Stand in for `re.compile` in a constant. Use the result's methods: the functions of `re` refuse it."""
    return cast(re.Pattern[str], _Uncompiled(source, flags))
