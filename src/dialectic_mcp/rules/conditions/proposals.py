"""Proposing standing terms from a project's instructions for agents, such as its CLAUDE.md.

A proposal must say nothing that its source does not. So a sentence counts only if the grammar of terms reads it
as it stands, and nothing around it could limit it. Most rules are missed, and the user adds those by hand.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from dialectic_mcp.rules.conditions.prohibitions import forbids
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.conditions.standing import LONGEST_TERM, read_term
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.actions import Shell
from dialectic_mcp.rules.regexes import regex

_ITEM = regex(r"(\s*)(?:[-*+]|\d{1,3}[.)])\s+(?:\[.\]\s+)?")
_HEADING = regex(r"(#{1,6})\s")
_CODE = regex(r"`([^`\n]+)`")
_SENTENCE = regex(r"(?:`[^`]*`|[^`.!?;—–]|[.!?](?=\S))+")
_LABEL = regex(r"^[^\w`]*(?:(?:important|critical|note|warning|rule|please)\b[\s:,!-]*)*", re.IGNORECASE)
_ORDER = regex(r"(?:never|do not|don['’]t|you must not|you must never)\s", re.IGNORECASE)
# A term about edits leaves generators alone, so it means just this.
_BY_HAND = regex(r" (?:directly|manually|by hand)\b|(?<= )hand-(?=edit)", re.IGNORECASE)
_CHECKS = r"`[^`]+`(?:(?:,|,? and) `[^`]+`)*"
_FIRST = (
    rf"(?:(?:you must |always )*run {_CHECKS}"
    rf"|(?:(?:always )?(?:make sure|ensure) (?:that )?)?{_CHECKS} (?:must pass|pass|passes))"
)
_BEFORE = r"before (?:you |every |each |any |a )?(commit|push)(?:t?ing)?(?: (?:your |any )?(?:changes|code))?"
_MUST_PASS = regex(rf"{_FIRST} {_BEFORE}|{_BEFORE},? {_FIRST}", re.IGNORECASE)
_LIMITS = regex(
    r"\b(?:if|when|whenever|while|unless|until|except|exceptions?|during|without|only|after|but|however|otherwise"
    r"|may|okay|ok|fine|examples?|bad|wrong|optional|mode|phase|step)\b"
    r"|^\W*(?:for|in|on|as|to|before)\b(?! committing| pushing| you commit| you push)",
    re.IGNORECASE,
)


@immutable
class Proposal:
    """A term, and the sentence that it comes from, with the line on which its paragraph or item starts."""

    term: str
    sentence: str
    line: int


@dataclass
class _Block:
    """A paragraph or an item of a list, with the headings and lead-ins that it stands under."""

    line: int
    text: str
    under: list[str]
    # None for a paragraph.
    indent: int | None


def proposals(instructions: str) -> list[Proposal]:
    """List the terms that a Markdown text plainly states, each once."""
    blocks, samples = _blocks(instructions)
    found: dict[str, Proposal] = {}
    for block in blocks:
        if any(_LIMITS.search(_CODE.sub("CODE", each)) for each in (block.text, *block.under)):
            continue
        for sentence in _sentences(block.text):
            beside = _CODE.findall(block.text.replace(sentence, ""))
            for reading in _readings(sentence):
                if not _forbids_any(reading, [*samples, *beside]):
                    found.setdefault(reading.promise, Proposal(reading.promise, sentence, block.line))
    return list(found.values())


def _blocks(text: str) -> tuple[list[_Block], list[str]]:
    """Cut Markdown into its blocks of prose, and the lines of its fenced code."""
    blocks: list[_Block] = []
    samples: list[str] = []
    headings: dict[int, str] = {}
    # The paragraph that leads into the present list, and the items that are open in it.
    above: list[_Block] = []
    is_fenced = goes_on = False
    for number, line in enumerate(text.splitlines(), 1):
        item, heading = _ITEM.match(line), _HEADING.match(line)
        if line.lstrip().startswith(("```", "~~~")):
            is_fenced, goes_on = not is_fenced, False
        elif is_fenced:
            samples.append(line)
        elif heading:
            level = len(heading[1])
            headings = {each: title for each, title in headings.items() if each < level} | {level: line}
            above, goes_on = [], False
        elif not line.strip():
            goes_on = False
        elif goes_on and not item:
            blocks[-1].text += f" {line.strip()}"
        else:
            indent = len(item[1]) if item else None
            above = [each for each in above if _leads_into(each, indent)]
            under = [*headings.values(), *(each.text for each in above)]
            blocks.append(_Block(number, line[item.end() if item else 0 :].strip(), under, indent))
            above, goes_on = [*above, blocks[-1]], True
    return blocks, samples


def _leads_into(block: _Block, indent: int | None) -> bool:
    """Say whether a block governs the next, which is an item with this indent or else a paragraph."""
    if indent is None:
        return block.text.rstrip("*_ ").endswith(":")
    return block.indent is None or block.indent < indent


def _sentences(text: str) -> Iterator[str]:
    return (each.strip() for each in _SENTENCE.findall(text) if "`" in each and len(each) <= LONGEST_TERM)


def _readings(sentence: str) -> list[Reading]:
    """Read a sentence that is a plain order. One that only restricts edits to a place is mostly about one task."""
    plain = _LABEL.sub("", re.sub(r"(`[^`]*`)|\*\*|__", r"\1", sentence)).strip()
    if must_pass := _MUST_PASS.fullmatch(plain):
        then = (must_pass[1] or must_pass[2]).lower()
        terms = (
            f"`{first}` passes before `git {then}`" for first in _CODE.findall(plain) if "<" not in first
        )
        return [each for term in terms for each in _read(term)]
    if not _ORDER.match(plain):
        return []
    shorter = _BY_HAND.sub("", plain)
    kinds = ("no_edit",) if shorter != plain else ("no_edit", "no_run", "no_call", "pass_before")
    return [each for each in _read(shorter) if each.quantity in kinds]


def _read(term: str) -> list[Reading]:
    with suppress(ValueError):
        return list(read_term(term).readings)
    return []


def _forbids_any(reading: Reading, lines: list[str]) -> bool:
    """Say whether a ban on a command would also hit one that the text shows, as it may be the one to use."""
    return reading.quantity == "no_run" and any(forbids(reading, Shell(line)) for line in lines)
