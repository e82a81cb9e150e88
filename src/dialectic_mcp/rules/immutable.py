"""Dataclasses that are compared by value and never changed."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def immutable(cls: type[T], *, kw_only: bool = False) -> type[T]:
    """Stand in for `dataclass(frozen=True)`, with the type checker to refuse a change.

    That compiles six methods for each class, which took a fifth of every start, and makes slow constructors.
    """
    made: Any = dataclass(eq=False, repr=False, kw_only=kw_only)(cls)
    values = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda self, other: values(self) == values(other) if type(other) is cls else NotImplemented
    made.__hash__ = lambda self: hash(values(self))
    made.__repr__ = _written
    return cls


def _written(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
