"""Gathers what the finders point at, and replaces it."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from dialectic_mcp.rules.masking import (
    calls,
    formats,
    inert,
    labels,
    passwords,
    programs,
    prose,
    shapes,
    values,
)
from dialectic_mcp.rules.masking.finding import MASK, Span
from dialectic_mcp.rules.regexes import regex

# Masking can change how the rest of a text reads, so it is repeated until nothing changes. Twice is usual.
_MOST_ROUNDS = 6
# Each secret that is looked for again costs a pass over the text.
_MOST_REPEATED = 16
# A known value shorter than this counts only as a whole word.
_SHORT = 6
_LATER_LINE = regex(r"(?P<start>\r?\n[+-]?[ \t]*)(?P<content>[^\r\n]*)")


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Mask the secrets in an error, a diff or any other text, and the `known` values too. No line is lost."""
    return _masked(text, list(known), _text_spans)


def mask_request(text: str) -> str:
    """Mask what a user wrote. A password may be several words, so it is hidden to the end of its sentence."""
    return mask(_replaced(text, _merged(text, list(prose.find_phrases(text)))))


# The same few tools, folders and paths come again in call after call.
@lru_cache(maxsize=64)
def mask_path(path: str) -> str:
    """Mask a path or a name. Hashes and UUIDs stay whole, because they tell one place from another."""
    return _masked(path, [], partial(_text_spans, whole_ids=True))


def mask_command(line: str, known: Iterable[str] = (), *, whole_paths: bool = False) -> str:
    """Mask the secrets in a shell or PowerShell line, and the `known` values, but nothing that would run.

    With `whole_paths`, a hash or a UUID in a file's path is not shortened.
    """
    find_ids = shapes.find_ids_outside_paths if whole_paths else shapes.find_ids
    return _masked(line, list(known), partial(_command_spans, find_ids=find_ids))


def secrets_in(text: str) -> list[str]:
    """List the values that would be masked in this, read as a command or as a text, each once.

    Pass them as `known` when masking a command's output, which may echo them with no label.
    """
    spans = _text_spans(text, [], whole_ids=True)
    if not spans:
        return []
    found = (text[span.start : span.end] for span in _command_spans(text, [], lambda _: []) + spans)
    return list(dict.fromkeys(value for value in found if value != MASK and not _is_small_number(value)))


def _is_small_number(value: str) -> bool:
    """Such a value comes up by chance, as a count or a line number, so it is masked only beside its label."""
    return value.isdecimal() and len(value) <= 3


def _masked(text: str, known: list[str], find: Callable[[str, list[str]], list[Span]]) -> str:
    for _ in range(_MOST_ROUNDS):
        spans = find(text, known)
        if not spans:
            break
        masked = _replaced(text, spans)
        if masked == text:
            break
        text = masked
    return text


def _replaced(text: str, spans: list[Span]) -> str:
    """Replace each span. One of several lines keeps its line breaks, and the signs that start a diff's lines."""
    pieces = []
    position = 0
    for span in spans:
        later_lines = _LATER_LINE.finditer(text, span.start, span.end)
        sign = text[span.start] if text[span.start - 1 : span.start + 1] in ("\n+", "\n-") else ""
        pieces += [text[position : span.start], sign, MASK]
        pieces += [line["start"] + (MASK if line["content"] else "") for line in later_lines]
        position = span.end
    return "".join(pieces) + text[position:]


def _text_spans(text: str, known: list[str], *, whole_ids: bool = False) -> list[Span]:
    spans = _recognised(text, known) + _unlabelled(text) + ([] if whole_ids else shapes.find_ids(text))
    return _merged(text, spans) if spans else []


def _command_spans(line: str, known: list[str], find_ids: Callable[[str], list[Span]]) -> list[Span]:
    spans, unlabelled = _recognised(line, known), _unlabelled(line)
    ids = find_ids(line)
    if (unlabelled or ids) and inert.runs_encoded_text(line):
        unlabelled, ids = [], []
    if spans := spans + unlabelled:
        spans = list(inert.inert_parts(line, spans))
    # An id is shortened wherever it stands: its start still tells what is run or deleted.
    return _merged(line, spans + ids) if spans or ids else []


def _unlabelled(text: str) -> list[Span]:
    """Find what only looks like a secret."""
    return [*shapes.find_random(text), *passwords.find(text)]


def _recognised(text: str, known: list[str]) -> list[Span]:
    """Find what is secret by its shape or its setting, the same values elsewhere, and the known ones."""
    # This is the one letter whose lower case is longer, which would shift every position after it.
    lowered = text.replace("İ", "I").lower()
    spans = shapes.find(text, lowered)
    spans += formats.RULES.spans(text, lowered)
    spans += labels.find(text, lowered)
    spans += programs.find(text, lowered)
    spans += programs.find_in_account_commands(text)
    spans += calls.find(text)
    spans += prose.find(text, lowered)
    if not spans and not known:
        return []
    spans = sorted((span for span in spans if span.end > span.start), key=lambda span: (span.start, span.end))
    found = dict.fromkeys(text[span.start : span.end] for span in spans)
    repeated = [value for value in found if values.looks_secret(value)][:_MOST_REPEATED]
    for value in {*known, *repeated}:
        for spelling in _spellings(value):
            spans += _occurrences(text, spelling)
    return spans


def _spellings(value: str) -> set[str]:
    """Give a value as it may be echoed: as it is, in or out of a URL, and with or without backslashes."""
    if value.isalnum():
        return {value}
    from urllib.parse import quote, unquote  # slow to import, and seldom needed

    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return {value, unquote(value), quote(value, safe="", errors="replace"), escaped, value.replace("\\", "")}


def _occurrences(text: str, value: str) -> Iterator[Span]:
    if not value.strip():
        return
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        inside_a_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        if len(value) >= _SHORT or not inside_a_word:
            yield Span(start, end)
        start = text.find(value, end)


def _merged(text: str, spans: list[Span]) -> list[Span]:
    """Sort spans, and join those that touch each other or an earlier mask, so that no mask is cut in two."""
    merged: list[Span] = []
    for span in sorted([*spans, *_occurrences(text, MASK)], key=lambda span: span.start):
        if merged and span.start <= merged[-1].end:
            merged[-1].end = max(merged[-1].end, span.end)
        else:
            merged.append(Span(span.start, span.end))
    return merged
