"""A command's arguments, sorted into options and operands in whatever order they were written."""

from collections.abc import Sequence


class Arguments:
    """The options and operands of `words`. `valued` lists the options that take a value.

    A cluster such as `-rf` counts as `-r` and `-f`, and `--name=value` as `--name value`.
    """

    def __init__(self, words: Sequence[str], valued: str = "") -> None:
        self.options: dict[str, list[str]] = {}
        # How often each one-letter option is given.
        self.counts: dict[str, int] = {}
        self.operands: list[str] = []
        # How many operands come before "--"; None if there is no "--".
        self.dashes: int | None = None
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if self.dashes is not None or not word.startswith("-") or word == "-":
                self.operands.append(word)
            elif word == "--":
                self.dashes = len(self.operands)
            elif word.startswith("--") or word in takes_value:
                name, equals, value = word.partition("=")
                if name in takes_value and not equals:
                    value = next(rest, "")
                self.options.setdefault(name, []).append(value)
            else:
                for at, letter in enumerate(word[1:], 2):
                    self.counts[f"-{letter}"] = self.counts.get(f"-{letter}", 0) + 1
                    values = self.options.setdefault(f"-{letter}", [])
                    if f"-{letter}" in takes_value:
                        values.append(word[at:] or next(rest, ""))
                        break

    def has(self, names: str) -> bool:
        """Whether any of these options is there."""
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        """The values given to these options."""
        return [value for name in names.split() for value in self.options.get(name, ()) if value]


class Abbreviated(Arguments):
    """The arguments of a program that takes the start of a long option for the whole, as git and GNU's do."""

    def has(self, names: str) -> bool:
        """Whether any of these options is there, in full or cut short."""
        cut = tuple(option for option in self.options if option.startswith("--"))
        return super().has(names) or any(name.startswith(cut) for name in names.split())
