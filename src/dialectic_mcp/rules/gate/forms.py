r"""The notation in which the tables of `harms/` name commands.

A form reads like the command: `aws s3 rm --recursive`. Case does not matter.

| Word     | Meaning                                                            |
|----------|--------------------------------------------------------------------|
| first    | the program                                                        |
| `a|b*`   | the next operand; `|` gives alternatives and `*` stands for any text |
| `...`    | any operands                                                       |
| `-v|--x` | an option that must be there, anywhere; `-v` is found in `-fv` too |
| `!word`  | an option or operand that must not be there                        |

`\*` is a star itself.
Other options may stand anywhere. Any operand right after one may be its value, and so may be passed over.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.regexes import regex

Table = Mapping[Rule, Sequence[str]]

_CLUSTER = regex(r"-[a-z]{2,4}")


def by_program(*tables: Table) -> dict[str, list[tuple[Rule, list[str]]]]:
    """Index the forms of these tables, so that an ordinary command costs one look-up."""
    index: dict[str, list[tuple[Rule, list[str]]]] = {}
    for table in tables:
        for rule, forms in table.items():
            for form in forms:
                programs, *words = form.lower().split()
                for program in programs.split("|"):
                    index.setdefault(program, []).append((rule, words))
    return index


def fits(form: Sequence[str], arguments: Sequence[str]) -> bool:
    """Whether the arguments, in lower case, fit the words of a form after its program."""
    if not _has_operands([word for word in form if word[0] not in "-!"], arguments):
        return False
    present = set(arguments)
    for word in arguments:
        if word.startswith("-") and not word.endswith("=false"):
            present.add(word.partition("=")[0])
        if _CLUSTER.fullmatch(word):
            present.update(f"-{letter}" for letter in word[1:])
    return all(
        any(map(_pattern(word.removeprefix("!")).fullmatch, present)) == word.startswith("-")
        for word in form
        if word[0] in "-!"
    )


def _has_operands(wanted: list[str], arguments: Sequence[str]) -> bool:
    # Each member says how many of the wanted words one reading has matched so far.
    matched = {0}
    after_option = False
    for word in arguments:
        if len(wanted) in matched or not matched:
            break
        if word.startswith("-"):
            after_option = "=" not in word
            continue
        gaps = {count for count in matched if wanted[count] == "..."}
        tried = (matched - gaps) | {count + 1 for count in gaps}
        further = {count + 1 for count in tried if _pattern(wanted[count]).fullmatch(word[:200])}
        matched = further | (matched if after_option else gaps)
        after_option = False
    return len(wanted) in matched


@cache
def _pattern(word: str) -> re.Pattern[str]:
    return re.compile(
        "|".join(
            ".*".join(re.escape(part.replace("\\*", "*")) for part in re.split(r"(?<!\\)\*", choice))
            for choice in word.split("|")
        )
    )
