"""Leaving out asides and reasons, but only those that cannot change what is promised."""

import re

from dialectic_mcp.conditions.language.claims import MOVES
from dialectic_mcp.conditions.language.lexer import BANDS, COMPARISONS, Unreadable, Word, text_of
from dialectic_mcp.conditions.language.lexicon import DEEDS, GRAMMAR

HIDDEN = "An aside or reason seems to hold an exception, a condition or a further promise."

_SHOW = r"(?:show|prov|demonstrat|confirm|indicat|signal|reflect|mean|suggest)"
_REASON = re.compile(
    r"(?:because|since(?! last| yesterday| then)|so(?! far)|now that|given (?:that|the|my|how)|in order to|which"
    r"|before (?:i|we) (?:sign|agree|approve|can)|(?:should|ought to|seems|feels) (?:be )?(?:doable|achievable"
    r"|realistic|fair|reasonable)"
    rf"|thereby|thus|hence|{_SHOW}l?ing|in (?:the )?(?:light|view) of|in (?:response|answer|reply) to|based on"
    r"|owing to|due to"
    r"|having (?:now |just |already |finally )?(?:\w+ed|found|seen|read|reread|re-read|thought|taken|made|done|had"
    r"|been|cut|split|run|got|gone|rewritten|understood|heard|spent|lost|slept|dug|learnt|met|put|shown|written"
    r"|caught|built|undone|hit|gotten)"
    r"|(?:after|on|upon) (?:re-?)?(?:read|review|think|look|consider|reflect|see|hear|discuss|weigh|study|talk|check"
    r"|examin|analy[sz]|inspect)ing"
    r"|(?:after|on|upon) (?:some |more |further |careful |second |our )?(?:thoughts?|reflection|consideration"
    r"|discussion)"
    r"|(?:revised|updated|amended) (?:after|per|following|in)|considering|going by|seeing (?:that|as|how)"
    r"|(?:looking|judging) (?:at|by|back)|knowing|given (?:this|what|where"
    r"|(?:your|our) (?:feedback|concerns?|points?|comments?|notes?|analysis|findings))|in the (?:interest|spirit) of"
    r"|as (?:agreed|requested|discussed|promised|suggested|proof|evidence|the|it|this|that|i|we|you|my)"
    r"|as an? (?:sign|signal|check|guard|safeguard|precaution|measure|show|condition|way|first step)"
    r"|(?:as )?per (?:the|your|our) (?:review\w*|request|agreement|discussion|suggestion|feedback|advice|note|proposal)"
    r"|for (?:safety|stability|(?:the )?sake|peace of)|following (?:your|our|the reviewer)"
    r"|to (?:show|prove|demonstrate|confirm|avoid|prevent|ensure|make|keep|restore|rebuild|reduce|stop|let"
    r"|verify|guard|limit|close|lift|clear|stay|get|be safe|be on the|be sure|recover|correct|address|break|stabilize"
    r"|bring)) "
)
# A sentence about how things were or are, or about what meeting the bound would show.
_REMARK = re.compile(
    r"(?:(?:the|this|that|it|my|our|your|those|these|i|we|you|there|energy|integrity|entropy|valence|risk) "
    rf"(?:\S+ ){{0,8}}?(?:was|were|had|did|been|drove|went|came|broke|got|caused|spiked|peaked|{_SHOW}(?:e|s|es)?"
    r"|(?<!can )gives?|leaves?|helps?|rules? out|address(?:es)?|explains?|accounts for|points to"
    r"|(?:should|would|ought to) (?:settle|do|suffice|answer)|tells?|puts|think|believe"
    r"|(?:should|would) be (?:enough|easy|achievable|doable)"
    r"|pause[ds]?|cause|culprit|concern"
    r"|(?:is|are|has|have|seems|feels|looks) (?:now |already |still )?(?:fixed|gone|cleared|addressed|understood"
    r"|identified|known|solved|behind|over|done|resolved|removed"
    r"|reverted|stopped|found|too|what|why|how|where|right|enough|achievable|realistic|reasonable|fair|doable"
    r"|reachable|the (?:\S+ )?(?:cause|problem|culprit|concern|issue)|(?:at )?-?[0-9.]+ (?:right )?now))"
    r"|with (?:the|that|this|those|these|my|our) (?:\S+ ){0,5}(?:now \w+|fixed|removed|reverted|resolved|identified"
    r"|found|gone"
    r"|understood|broken|behind us|addressed|repaired|corrected|patched|clear|known|diagnosed|isolated"
    r"|sorted(?: out)?|cleared(?: up)?|in (?:place|hand|mind)|out of the way|behind (?:me|us)|said|settled)(?= $)"
    r"|(?:sitting|standing|stuck|hovering) at -?[0-9.]+"
    r"|it is (?:at |about |around )?-?[0-9.]+"
    r"|(?:peaked|currently|now|right now|presently|at present|today|was|previously|current|down from|up from|from)"
    r"(?: \S+){0,4}? -?[0-9.]+|-?[0-9.]+(?: %)? (?:now|right now|today|at (?:the )?(?:pause|last \w+)|when paused"
    r"|at present|at the moment|currently)"
    r"|no more \w+ing|see|sorry|apologies|thanks(?! to )|thank you|good point|reason :|rationale :) "
)
_HEDGE = re.compile(
    r" (?:unless|except\w*|exclu\w+|exempt\w*|if|provided|providing|assum\w+|until|till|otherwise|else|barring"
    r"|ignor\w+|apart from|aside from|other than|save for|as long as|long as|far as|subject to|depend\w*"
    r"|average\w*|median|mean of|mostly|(?<!caused )most of|usually|ideally|preferably|roughly|approximately"
    r"|hopefully|maybe"
    r"|best[ -](?:effort|of)|or so|(?:am|are) going to|possible|feasible|practical|permit\w*|allow\w*|optional"
    r"|stretch|waive\w*|appl(?:y|ies)|counting|counted"
    r"|not count|measured|computed|calculated|defined|refers?|start(?:s|ing)(?! from [0-9])|leaves? out"
    r"|begin(?:s|ning)|per(?! the| your| our)"
    r"|only (?:during|for|on|in|while|when|after|once|the)|not (?:binding|promise|commit|agree|guarantee)"
    r"|must|shall|(?:i|we) (?:will|may|might)(?! know| see| be )|at (?:least|most)|but|though|although|however) "
)
# An aside that narrows what the bound covers, corrects it or takes it back.
_RETREAT = re.compile(
    r"(?<! to)(?<! i)(?<! was)(?<! were)(?<! should) (?:(?:cover|includ|omit|skip|disregard|discount|overlook|forgiv"
    r"|excus|tolerat|negotia|revok|retract|withdraw)[pt]?(?:e|s|es|en|ed|ing|ble)?) "
    r"| (?:out of scope|(?:leaves?|leaving|left) (?:\S+ ){0,3}out|onwards?|(?:i|we) mean"
    r"|meaning (?:the|on|in|for|only)|see fit|may be|given that you|an example"
    r"|(?:i|we) (?:refuse|reject|decline|oppose|dispute|disagree)|(?:free|spare) \w+ $"
    r"|(?<!which )(?:is|are) (?:fine|ok|okay|acceptable|expected|separate|different|a (?:different|separate))"
    r"|(?:which|that|this) (?:is|was|seems) (?:impossible|unrealistic|too|the (?:old|previous|earlier)))(?: |$)"
)
# "Timeouts do not matter" may be an exception. "So that it does not recur" is not.
_DENIAL = re.compile(r" (?:do|does|is|are|am|will|would|think) not (?!want|trust|know|yet|like|sure|been)")
# "By reverting the patch" says how the bound will be met. "By counting only reads" changes what it means.
_MEANS = re.compile(
    r"by (?:not |first )?(?!(?:count|measur|report|rat|scor|round|treat|(?:re)?defin|stat|claim|morn|even|spr)ing )"
    r"[a-z-]+ing "
)
_CIRCUMSTANCE = re.compile(r" (?:when|whenever|while|once|after|before|during|where|or|outside) ")
_PAST = re.compile(r" (?:was|were|had|been|did|drove|went|came|broke|got|kept|\w{3,}ed) ")
_STATE = frozenset(
    {"was", "were", "been", "currently", "now", "went", "spiked", "stayed", "sat", "rose", "fell"}
)
_ENDS_BOUND = BANDS | {"NUM", "POST", "PASS", "TESTS", "COUNT", "EVERY", "SIGN", "WINDOW", "SPAN", "GAP"}
_CLOSERS = {"(": ")", "[": "]"}


def without_asides(words: list[Word]) -> list[Word]:
    return _without_reasons(_without_brackets(words))


def _without_brackets(words: list[Word]) -> list[Word]:
    """Brackets that hold no aside are dropped, and the grammar judges what was in them."""
    kept: list[Word] = []
    opened = None
    for word in words:
        if word.text in _CLOSERS and opened is None:
            opened = len(kept)
        elif opened is not None and word.text == _CLOSERS[kept[opened].text]:
            inside = kept[opened + 1 :]
            del kept[opened:]
            opened = None
            if _is_aside(inside):
                continue
            if any(word.kind == "JOINT" for word in inside):
                raise Unreadable(HIDDEN)
            kept += inside
            continue
        kept.append(word)
    return kept


def _without_reasons(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    bounded = windowed = False
    place = 0
    while place < len(words):
        word, previous = words[place], kept[-1] if kept else None
        opens = previous is None or (previous.kind == "JOINT" and previous.value not in ("and", "or", "with"))
        opens = opens or (word.text in ("thanks", "sorry") and text_of(kept[-1:]) == "and ")
        if (word.kind != "JOINT" or word.text == "with") and (
            opens or (bounded and previous and _may_end_bound(previous))
        ):
            reason = _is_reason(words[place : place + 4])
            if reason and bounded and not windowed and _needs_window(words[place : place + 4], kept):
                raise Unreadable(HIDDEN)
            if reason or opens:
                end = _end_of_phrase(words, place)
                if _is_aside(words[place:end]) and not _sets_topic(words[place:end], words[end : end + 8]):
                    place = end
                    continue
                if reason and (bounded or word.kind == "other"):
                    raise Unreadable(HIDDEN)
        bounded = bounded or (word.kind in _ENDS_BOUND and word.kind != "WINDOW")
        windowed = windowed or word.kind == "WINDOW"
        kept.append(word)
        place += 1
    return kept


def _needs_window(reason: list[Word], kept: list[Word]) -> bool:
    """With no window, "confidence above 0.9 to proceed" is a gate, and "by retraining it" another subject."""
    if reason[0].text == "to":
        acts = any(word.value in ("keep", "not", *MOVES) for word in kept[-8:])
        return not acts and not re.match(f"to (?:be |{_SHOW})", text_of(reason))
    return reason[0].text == "by"


def _may_end_bound(word: Word) -> bool:
    return word.kind in _ENDS_BOUND or word.text in ("again", "throughout", "at all times")


def _end_of_phrase(words: list[Word], start: int) -> int:
    for place in range(start + 1, len(words)):
        if words[place].kind == "JOINT" and words[place].value in ("pause", "dash", "stop", "line"):
            return place
    return len(words)


def _is_reason(words: list[Word]) -> bool:
    if len(words) > 1 and words[0].text == "to" and words[1].kind == "other":
        verb = words[1].text
        if verb.isalpha() and verb not in DEEDS and verb not in GRAMMAR:
            return True
    text = text_of(words[:4])
    return bool(_REASON.match(text) or _MEANS.match(text))


def _sets_topic(words: list[Word], following: list[Word]) -> bool:
    """In "entropy is 1.4 now, so get it below 0.9" the first part names what "it" is."""
    kinds = [word.kind for word in words if word.kind != "cue"]
    return kinds == ["METRIC", "FROM"] and any(word.value == "it" for word in following)


def _is_aside(words: list[Word]) -> bool:
    text = text_of(words)
    if not _is_reason(words) and not (
        _REMARK.match(text) and any(word.kind in ("other", "FROM") or word.text == "it" for word in words)
    ):
        return False
    return is_harmless(words)


def is_harmless(words: list[Word]) -> bool:
    """Whether a remark holds no exception, condition, denial or further promise."""
    text = " " + text_of(words)
    past = _PAST.search(text)
    # The word that opens "after reading the log" sets no circumstance for the bound.
    if (
        _HEDGE.search(text)
        or _RETREAT.search(text)
        or (_CIRCUMSTANCE.search(text, _is_reason(words)) and not past)
    ):
        return False
    if _DENIAL.search(text) and not text.startswith((" so ", " to ", " in order ")):
        return False
    return not any(_promises(words, place, bool(past)) for place in range(len(words)))


def _promises(words: list[Word], place: int, past: bool) -> bool:
    """Whether a bound, a window or a further deed starts here."""
    word = words[place]
    following = words[place + 1] if place + 1 < len(words) else word
    if word.kind in BANDS or (word.kind in COMPARISONS and following.kind in ("NUM", "SPAN")):
        return not any(earlier.text in _STATE for earlier in words[max(place - 2, 0) : place])
    if word.kind == "WINDOW":
        return (
            not past
            or word.value == "within"
            or "next" in word.text
            or (place == len(words) - 1 and "checkin" in word.text)
        )
    if word.kind == "JOINT" or word.text in ("then", "also"):
        return following.text in DEEDS or following.value == "keep" or following.kind in ("TESTS", "NO")
    return word.kind in ("EVERY", "POST") or (
        word.kind in ("NO", "NUM") and following.kind == "COUNT" and not past
    )
