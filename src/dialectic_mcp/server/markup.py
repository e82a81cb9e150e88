"""Finding an argument that a model wrote as tool-call markup inside another one.

A model that closes an argument with the wrong tag writes the next ones into its text, and the host passes
that on as one string. Quoted XML or HTML differs: it closes only what it opened, or stands in a sentence.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from dialectic_mcp.rules.immutable import immutable

# The tags in which models wrap an argument of any name.
_WRAPPERS = frozenset("parameter param argument arg arg_key arg_value".split())
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
# A tag's name may have a prefix, as in `ns:parameter` or `|DSML|parameter`.
_TAG = re.compile(r"<(/?)(?:[\w|\uff5c]{1,20}[:|\uff5c])?([A-Za-z_][\w-]{0,40})([^<>]{0,200})>")
_NAME_IN_TAG = re.compile(r"""(?:^|\b(?:name|key))\s*=\s*\\?["']?([\w-]+)""")
_NAME_AFTER_TAG = re.compile(r"\s*([\w-]{1,80})")
_GAP = re.compile(r"""(?:[\s"',]|\\n)*""")


@immutable
class _Tag:
    name: str
    start: int
    end: int
    closes: bool
    # The argument that it would open.
    argument: str | None
    # How many elements are open around it, and whether it closes one that the text never opened.
    depth: int
    stray: bool


def swallowed(text: str, carrier: str, known: Collection[str]) -> list[str]:
    """List the arguments that `text`, the value of the argument `carrier`, holds as markup."""
    if "<" not in text or not any(name in text for name in known):
        return []
    text = _CODE.sub("quoted", text)
    tags = list(_tags(text))
    for place, tag in enumerate(tags):
        before = tags[place - 1] if place else None
        if _breaks_out(text, before, tag, carrier, known) or _trails(text, tag, tags[-1], known):
            later = (each.argument for each in tags[place + 1 :] if each.argument in known)
            return [name for name in dict.fromkeys([tag.argument, *later]) if name]
    return []


def _breaks_out(text: str, before: _Tag | None, tag: _Tag, carrier: str, known: Collection[str]) -> bool:
    """Say whether `tag` opens an argument right after a tag that was meant to close the carrier."""
    if not (before and before.stray and tag.argument and _GAP.fullmatch(text, before.end, tag.start)):
        return False
    if before.name == carrier:
        return tag.argument in known or tag.name in _WRAPPERS
    return tag.argument in known and (before.name in _WRAPPERS or before.name in known)


def _trails(text: str, tag: _Tag, last: _Tag, known: Collection[str]) -> bool:
    """Say whether `tag` wraps an argument at the end of the text, outside any element or sentence."""
    if tag.name not in _WRAPPERS or tag.argument not in known or tag.depth:
        return False
    if last is tag:
        # Left open, it is followed by its value at once; in a sentence, by a space or a full stop.
        return text[tag.end : tag.end + 1] not in ("", " ", ".", ",")
    before = text[max(0, tag.start - 40) : tag.start]
    # A sentence that quotes it has a space before it.
    stands_apart = before.rstrip(" \t").endswith("\n") or before[-1:].isalnum() or before.endswith(".")
    return stands_apart and (not last.closes or last.end == len(text))


def _tags(text: str) -> Iterator[_Tag]:
    """Yield the tags of a text, except those that close themselves."""
    opened: Counter[str] = Counter()
    depth = 0
    for found in _TAG.finditer(text):
        closes, name = bool(found[1]), found[2]
        if found[3].endswith("/"):
            continue
        stray = closes and not opened[name]
        argument = None if closes else _argument(text, found)
        yield _Tag(name, found.start(), found.end(), closes, argument, depth, stray)
        if not stray:
            change = -1 if closes else 1
            opened[name] += change
            depth += change


def _argument(text: str, tag: re.Match[str]) -> str | None:
    """Return the name that an opening tag gives: in an attribute, as its content, or else its own."""
    name = tag[2]
    if name not in _WRAPPERS:
        return name
    found = _NAME_AFTER_TAG.match(text, tag.end()) if name == "arg_key" else _NAME_IN_TAG.search(tag[3])
    return found[1] if found else None
