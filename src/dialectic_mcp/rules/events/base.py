"""What every event has."""

from dataclasses import Field
from typing import Any, ClassVar, dataclass_transform

from dialectic_mcp.rules.immutable import immutable

NAMED: dict[str, type["Event"]] = {}


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Event:
    """Something that happened. A subclass is a dataclass, and is stored under the `name` that it gives."""

    name: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls, name: str | None = None) -> None:
        immutable(cls, kw_only=True)
        if name:
            cls.name = name
            NAMED[name] = cls

    def data(self) -> dict[str, Any]:
        """Return the fields as they are stored."""
        return {key: value for key, value in vars(self).items() if value is not None}

    @property
    def gist(self) -> str | None:
        """The one text that tells most about it, for a line of `dialectic watch`."""
        return None
