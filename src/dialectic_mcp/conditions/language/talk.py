"""The words with which people offer, ask for and name a term. None of them changes what it promises.

Words that doubt, deny, postpone or narrow are left out on purpose, so that they keep a text unreadable.
"""

import re

from dialectic_mcp.conditions.language.lexer import Word, text_of
from dialectic_mcp.conditions.language.lexicon import DEEDS, DETERMINERS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a term, or the talk about it, is called.
NOUNS = _words("""
    acceptance addition advice agreement aim amendment answer approach arrangement ask assurance band bar bargain
    behalf benchmark bottom bound boundary bounds budget checkpoint clause commitment commitments compromise
    conclusion condition conditions constraints contract control controls counter criteria critique deal decision
    definition deliverable demand end evidence expectation expectations faith feedback focus gate goal goals guard
    guardrail guardrails idea intent intention item items line list matter measure metrics milestone mission move
    number objectives obligation offer outcome ownership part parts plan plans point points position priority proof
    proposals purpose range recommendation record reflection remedy request requirements resolution response
    responsibility resume resumption review reviewer revision rule rules safeguard safeguards short side sla slo
    standard step steps stipulation success suggestion sum summary synthesis takeaway target targets task term terms
    thesis thing things threshold thresholds top undertaking verdict version view vow word words
""")
# What a term may be about, as its label says.
TOPICS = _words("""
    accuracy allowance anti-loop anti-thrash balance cadence calibration calm ceiling cleanup consistency
    containment cooldown correction de-risk de-risking discipline disorder drift error errors execution exit
    exposure floor frequency health heartbeat honesty hygiene lesson lessons liveness loop loops margin mitigation
    momentum monitoring net output pace pacing prevention probation productivity progress quality quota recovery
    reduction reliability remediation reporting reset restoration retries retry rhythm safety schedule scope
    simplicity sizing stabilisation stability stabilization testing thrash thrashing throughput tolerance validation
    verification zero-tolerance
""")
# Verbs of offering, asking and agreeing, and what is said of an offer.
_SPEECH = _words("""
    able absolutely acceptable acceptance accepted accepting accordingly achievable acknowledge acknowledged
    actually additional advise agreeable aiming amended anticipate anyhow anyway appreciate appreciated approve
    approved asked asking asks assure assured basically believe besides bind binding btw call certain certainly
    cheers clear clearly comfortable commit commits concrete concretely confident confirm confirmed consent
    consequently content convinced cool core counter-propose course dear declare definitely deliver demands
    determined discussed doable done easy enough essential essentially exactly expected expecting expects explicit
    explicitly fair fairly feel final finally firm firmly first follow follow-up following follows formal formally
    frankly full further furthermore fwiw fyi general give glad gladly going gonna good got gotcha guaranteed hear
    hello here hereby hey hi hmm honest honestly important importantly indeed intending intends key kindly lastly
    learned learnt like likewise live look looking looks main manage mandatory matters means meantime meanwhile
    measurable meet minimal modest moreover much namely naturally necessary new next non-negotiable note noted now
    obliged obviously offering offers oh owe perfect period personally plain plainly planning pledges pls plz pretty
    primary promising proposing put quick quite ready realistic realistically really reasonable recap reckon
    recommend recommended recommends rely requested requesting requests resolve respectfully rest restate resuming
    right satisfied say second secondary secondly seems sense separately seriously set settle shoot shooting sign
    signing simple simply sincerely single solid sound sounds specific specifically stand stipulate straightforward
    strict suggested suggesting suggests suit suits swear taken targeting thank thanks therefore think third thx
    trust ty understand updated verifiable very vouch welcome well work workable works wrap
""")
# The small words that hold such talk together.
_GLUE = _words(
    "as by can for from how in into let me mine off out take these those up us what with and yours"
)
# What may be said after a bound, with nothing around it.
COURTESIES = _words("""
    cheers done easy enough fair firm good great guaranteed honest honestly kindly non-negotiable period pls plz
    seriously simple strict swear thank thanks then thx too ty whatsoever
""")
# In a label or an opening sentence, these make what follows something other than a promise for now.
DISTANCING = _words("""
    abort alarm alert alternate alternative ambition aspiration aspirational assumption avoid backup bad baseline
    bonus breach case contingency current currently danger declined default draft dream earlier effort escalation
    estimate eventual example exception fallback forbidden forecast former future guess halt history hope hoped
    hypothetical ideal impossible initial invalid kill last later long-term loose maybe nice obsolete old optimistic
    option optional original other past pause pending possibility possible precondition prerequisite previous prior
    question red refused rejected rollback rough sample scenario second-best soft status stop stretch subject
    superseded tentative their today tomorrow trigger tripwire unacceptable unlikely unrealistic violation warning
    weekend wishful withdrawn worst yesterday
""")
SPEAKERS = _words("i we you agent author")
MODALS = _words("will must shall should would need needs going")

_TALK = NOUNS | _SPEECH | _GLUE
_BEFORE_VERB = _words("and will must should to please then also")
_RESERVED = re.compile(
    r"\b(?:(?:with|on) (?:your|the reviewer)|(?:for|by) now|to start|as a (?:\S+ )?rule|would be good"
    r"|(?:in|for) (?:part|general|the (?:first|next|rest|end))"
    r"|(?:for|at|on|in) (?:the|my|an?|that) (?:\S+ )?(?:task|steps?|item|review|checkpoint|milestone|move)) "
)


def is_talk(word: Word) -> bool:
    return word.text in _TALK or (word.kind == "cue" and word.value in ("", "lead", "to", "it", "so"))


def is_reserved(words: list[Word]) -> bool:
    """Whether the talk waits for somebody's consent, or limits the promise to a while."""
    return bool(_RESERVED.search(text_of(words)))


def has_strings(words: list[Word]) -> bool:
    """Whether the talk is reserved, or has a word such as "review" where it orders a deed."""
    texts = ["and", *(word.text for word in words)]
    return is_reserved(words) or any(
        before in _BEFORE_VERB and verb in DEEDS and (after in DETERMINERS or after in ("it", "my", "your"))
        for before, verb, after in zip(texts, texts[1:], texts[2:], strict=False)
    )
