"""The words of a measured condition, as `spelling.spell` writes them.

An upper-case kind is a terminal of the grammar. A `cue` colours the clause that it stands in (a verb,
a negation), and a cue with no value is filler. A word that is not listed makes a bound unreadable.
"""

from dialectic_mcp.conditions.spelling import NUMBER

_N = rf"(?:\+ )?{NUMBER}(?: %)?"
_OWN = r"(?:(?:the|my|your|its|our|their) )?"
_NEXT = rf"{_OWN}(?:(?:very next|next|following|coming|upcoming|subsequent|first) )?"
_STEP = (
    r"(?:checkin(?: (?:reports?|updates?|calls?|cycles?))?|(?:(?:status|progress) )?(?:updates?|reports?)"
    r"|steps?)"
)
_ONWARD = (
    r"(?: (?:(?:starting |counting )?from (?:now on|now|here)|starting now|in a row|straight|running|time"
    r"|(?:after|of|from|following) (?:the |i |we )?(?:resume|resuming|resumption|agreement)))?"
)
_STEPS = rf"{NUMBER} (?:(?:more|further|additional|consecutive|straight|successive) )?{_STEP}"
_SPAN = (
    rf"(?:{_NEXT}(?:(?:an?|another|full|whole|entire) )?(?:(?:period|window|span|stretch) of )?(?:next )?"
    rf"(?:{_STEPS}|{NUMBER} minutes)(?: (?:window|period|stretch|mark))?|{_OWN}(?:very )?next {_STEP}){_ONWARD}"
)
_RANKED = (
    rf"(?:the (?:end|time) of )?(?:{_NEXT}{NUMBER} (?:st|nd|rd|th) (?:next )?{_STEP}"
    rf"|checkin (?:# |number )?{NUMBER}){_ONWARD}"
)
_AT_MOST = r"(?:at most|at the most|at the latest|or less|or fewer|or sooner|max|maximum|tops)"
_E, _I = rf"{_OWN}(?:e|energy)", rf"{_OWN}(?:i|(?:information )?integrity)"
_PAIR = rf"(?:{_E} (?:and|-|minus) {_I}|{_I} (?:and|-|minus) {_E})"
_JOINED = r"(?:e[-/]i|i[-/]e|energy[-/]integrity|integrity[-/]energy|energy-to-integrity)"
_GAP = r"(?:gap|difference|distance|spread|divergence)"
_LOWER, _HIGHER = r"(?:less|fewer)", r"(?:more|greater)"
_BELOW = r"(?:below|south of|under|beneath|(?:lower|smaller) than)"
_ABOVE = r"(?:above|north of|over|(?:higher|larger|bigger) than)"
_FAILED = r"(?:failures?|fails)"
_MORE = r"(?:(?:new|more|further|additional|total) )?"
_EXIT_0 = r"(?:with )?(?:an? )?(?:exit |exit_code |return )?(?:code |status )?(?:of |= |== )?0(?: exit code)?"

# Phrases, tried in this order. A window's value says how its preposition binds: "over" and "in" leave it
# to the verb, and "bare" has no preposition.
PHRASES: tuple[tuple[str, str, str], ...] = (
    ("WINDOW", "for", rf"(?:for|at|on|in|across|over|during|throughout) (?:each|every|every 1|all)(?: of)? {_SPAN}"),
    ("WINDOW", "for", rf"(?<!not )(?:each|every|all)(?:(?: 1)?(?: of)?(?! [0-9]) {_NEXT}{_STEPS}(?! for )"
     rf"| {_STEP} (?:in|for|over|during) {_SPAN})(?: (?:will |must |should |shall )?(?:reports?|carry|carries))?"),
    ("WINDOW", "for", rf"(?:for|throughout|through)(?: at least| the (?:duration|whole|rest) of)? {_SPAN}"),
    ("WINDOW", "for", rf"(?:through|up to and including) {_RANKED}"),
    ("WINDOW", "any", rf"(?:at|on|in|for|during) any(?: (?:point|time|checkin) (?:in|within|during|over)| of) {_SPAN}"),
    ("WINDOW", "within", rf"(?:at (?:some point|least once) (?:in|within|during|over)|by the end of) {_SPAN}"),
    ("WINDOW", "within", rf"(?:within|inside(?: of)?|by(?! the next \S++ minutes)"
     rf"|(?:no|not) later than) {_SPAN}(?: {_AT_MOST}| , {_AT_MOST}(?= \. | $))?"),
    ("WINDOW", "within", rf"(?:within|in) (?:at most|no more than|a maximum of|<=) {_SPAN}|in {_SPAN} {_AT_MOST}"),
    ("WINDOW", "within", rf"(?:within|in) (?:under|less than) {NUMBER} minutes"),
    ("WINDOW", "within", rf"(?:by|(?:no|not) later than|(?:at|on|by) or before) {_RANKED}(?: at the latest)?"),
    ("WINDOW", "within", rf"before {_SPAN} (?:are up|is up|(?:have|has) (?:passed|elapsed)|pass|elapse)"),
    ("WINDOW", "within", rf"(?:at|on) {_OWN}(?:very )?next {_STEP}|(?:with a )?deadline(?: :| of| is)? {_SPAN}"),
    ("WINDOW", "within", rf"(?:give (?:me|us)|(?:you|i|we) (?:have|get)|has) {_SPAN}(?= to )"),
    ("WINDOW", "within", rf"it (?:will|should) take (?:me |us )?(?:at most|no more than) {_SPAN}(?= to )"),
    ("WINDOW", "within", rf"in the (?:space|span) of {_SPAN}|{_SPAN}(?<=from now) at the latest"),
    ("WINDOW", "over", rf"next (?:{_STEPS}|{NUMBER} minutes)(?= : )"),
    ("WINDOW", "over", rf"(?:over the course of|over|during|across) {_SPAN}"),
    ("WINDOW", "in", rf"in {_SPAN}"),
    ("EVERY", "", rf"(?:at least |at a minimum |no less (?:often|frequently) than )?(?:(?:once|1 times?) )?(?:in )?"
     rf"(?:every|each|per) {NUMBER} minutes"
     r"(?: (?:or less|or sooner|or more often|at least|at (?:a )?minimum))?"),
    ("EVERY", "", rf"(?:at least )?once {NUMBER} minutes|(?:at|in|on) {NUMBER} minutes intervals"
     rf"|at intervals of (?:at most |no more than |no longer than )?{NUMBER} minutes(?: or less)?"
     rf"|(?:on|at) a {NUMBER} minutes (?:cadence|schedule|interval)"),
    ("GAP", "", r"(?:(?:gaps?|intervals?|time|silence|(?:may |will |to )?(?:pass|elapse|go by)) )?between "
     r"(?:any 2 |2 |consecutive |my )?checkin"
     r"|checkin (?:gaps?|intervals?|cadence)(?! (?:of |: )?every)|cadence(?! :)"
     r"|(?:(?:may |will |to )?(?:pass|elapse|go by) )?without (?:a |any |sending a )?(?:checkin|status update"
     r"|reporting(?: in)?)|silent(?: for)?"),
    ("APART", "", r"apart(?! by| from)"),
    ("CMP", "<=", rf"no (?:gaps?|silence|interval) (?:of )?(?:longer than|more than|greater than|over|exceeding)"
     rf"(?= {NUMBER} minutes between checkin)"),
    ("cue", "not", r"no(?= (?:gaps?|intervals?) between checkin (?:longer than|(?:will |may )?exceeds?|over) )"),
    ("CHECKIN", "", r"(?:(?:send|post|submit|file|give|provide|do|make|log|record)(?:s|ing)? )?"
     r"(?:(?:at least )?1 |an? )?(?:checkin|status (?:updates?|reports?))(?: with (?:the server|me|you)| cadence)?"
     r"(?= (?:: )?(?:at least |once |1 times? )*(?:every|each|per|once|at|on a|in every) )"),
    ("CHECKIN", "", r"(?:(?:report|reports|reporting)(?: in| back| progress| status)?|touch base|hear from me)"
     r"(?= (?:at least |once )*every )"),
    ("WINDOW", "bare", rf"(?:(?:out of|of|among|complete|completes|finish|do) )?(?:{_NEXT}{_STEPS}"
     rf"|{_OWN}next {NUMBER} minutes){_ONWARD}"),
    ("SPAN", "", rf"{NUMBER} minutes"),
    ("METRIC", "|E-I|", rf"\| (?:{_JOINED}|{_PAIR}) \||abs \( (?:{_JOINED}|{_PAIR}) \)"
     rf"|absolute (?:value of )?(?:{_JOINED}|{_PAIR})(?: {_GAP})?"),
    ("METRIC", "|E-I|", rf"{_GAP} (?:between|separating|of) {_PAIR}|(?:{_JOINED}|{_PAIR}) {_GAP}"),
    ("DIFFER", "", r"(?:differs?|differing|diverges?|diverging|(?:drifts? )?apart)"
     r"(?: from (?:each other|1 another))? by"),
    ("METRIC", "|V|", r"\| (?:v|valence) \||abs \( (?:v|valence) \)"),
    # The statistician's term, unless a window or an owner says otherwise.
    ("other", "", r"(?<!my )confidence level(?=(?: \S++){1,4} 9[059](?:\.9)? %(?: or \S++)?(?: \.)? $)"),
    ("METRIC", "I", r"information(?:al)? integrity"),
    ("METRIC", "confidence", r"(?:report|reports|reporting|state|stating|claim|claiming|rate) (?:an? |my |its "
     r"|your )?confidence"),
    ("METRIC", "complexity", r"(?:(?:report|reports|reporting|state|stating|rate) (?:an? |my |its |your )?|task "
     r"|step |(?:only )?"
     r"(?:take on|work on|attempt|pick) (?:only )?(?:tasks|steps|work) (?:with|of) (?:an? )?)complexity"),
    ("COUNT", "repeats", rf"{_MORE}(?:(?:repeated|repeat|repeating) (?:of )?(?:an? |any |the same )?"
     rf"(?:{_FAILED}|fail(?:ed|ing) (?:actions?|steps?|checkin))|repeats?)"),
    ("COUNT", "rejects", rf"{_MORE}(?:rejected (?:checkin|claims?|steps?)|reject verdicts?|rejects?|rejections?"
     r"|(?:checkin )?(?:(?:is|are|be|being|gets?|may be|will be|should be|must be) )?rejected)"),
    ("COUNT", "failures", rf"{_MORE}(?:fail(?:ed|ing) (?:checkin|steps?|actions?|outcomes?)"
     rf"|(?:checkin )?failures?(?: outcomes?)?"
     r"|(?:(?:checkin|steps?) (?:may |can |will |should )?)?(?:fails?|ends? in (?:a )?failure))"),
    ("FREE", "failures", r"failure-free"),
    ("FREE", "rejects", r"reject(?:ion)?-free"),
    ("FREE", "repeats", r"repeat-free"),
    ("TESTS", "", r"(?:re-?)?run (?:the |all )?(?:full )?(?:tests|test suite|suite) "
     r"(?:and (?:get|have|make|see) (?:them|it)|until (?:they|it))"),
    ("TESTS", "", r"(?:(?:run|rerun|record|report|log|produce|show|submit|deliver) )?(?:at least 1 |1 |an? )?"
     r"(?:test (?:run|checkin)|checkin of kind test)(?: that| which)?"),
    ("TESTS", "", r"(?:re-?)?run (?:the |all )?(?:full )?(?:tests|test suite|suite)(?= successfully| with exit)"),
    ("TESTS", "", r"(?:(?:full|whole|entire|complete|existing|failing) )?(?:unit )?(?:test suite|tests|suite"
     r"|pytest(?: suite| run)?)(?: run(?= pass| green))?"),
    ("PASS", "", r"(?:(?:record|report|log|produce|show|submit|deliver) )?(?:at least 1 |1 |an? )(?:passing|green"
     r"|successful|clean)"),
    ("PASS", "", rf"(?:(?:pass|passes|passing) )?(?:(?:exits?|exiting|returns?|finishes|completes) {_EXIT_0}"
     rf"|(?=with|exit){_EXIT_0})"),
    ("PASS", "", r"(?:runs?|running|comes? back) (?:clean|cleanly|green|successfully)"),
    ("RANGE", "", rf"(?:between {_N} (?:and|to|-) {_N}|(?:in|within|inside) (?:the |a )?(?:range|band|interval) "
     rf"(?:of |from )?{_N} (?:to|-|and) {_N}"
     rf"|(?:(?:in|within|inside|∈) )?(?:the )?(?:(?:range|band|interval) )?\[ {_N} , {_N} \]"
     rf"|(?:in|within|inside) (?:the |a )?{_N} (?:to|-|and|\. \.) {_N}(?: (?:range|band))?|{_N} - {_N})"
     r"(?: (?:, )?inclusive| \( inclusive \))?(?! minutes| checkin)"),
    ("AROUND", "", rf"(?:within|inside) (?:± )?{_N} of {_N}(?! another)|(?:within|inside) {_N} either side of {_N}"),
    ("MARGIN", "", rf"(?:within )?{_N} ± {_N}"),
    ("NEAR", "E", rf"within (?:± )?{_N} of {_E}"),
    ("NEAR", "I", rf"within (?:± )?{_N} of {_I}"),
    ("NEAR", "both", rf"within (?:± )?{_N} of (?:each other|1 another)"),
    ("NEAR", "zero", rf"(?:within|inside|between) (?:a band of |the range )?± {_N}(?: band)?"
     rf"|within {_N} of neutral|(?:no (?:more|further|farther) than|at most) {_N} (?:away )?from (?:neutral|0(?= ))"),
    ("FROM", "", rf"(?:(?:down|up|starting) )?from (?:(?:its|the|my|your|a|today) )?(?:(?:current|present) )?"
     rf"(?:(?:value|level) of )?(?:about |around )?{_N}(?: (?:now|today))?"
     rf"|(?:(?:which|it) )?(?:is )?(?:currently|now|presently) (?:(?:sitting |standing )?at |about |around )?{_N}"
     rf"|(?:(?:is|stands|sits) )(?:at )?{_N}(?: (?:right now|now|today|at the moment))?(?= [,;.—] | (?:and|so) )"
     rf"(?=(?: \S++){{1,8}} it )"),
    ("FROM", "", rf"{NUMBER}(?= to (?:[<>]=?|below|under|above|over) )"),
    ("POST", "<=", r"(?:or|and) (?:less|lower|fewer|below|under)(?! than| (?:[-0-9.]*[0-9]))"
     r"|at (?:the )?most(?! \S*[0-9]| once| an? )"),
    ("POST", ">=", r"(?:or|and) (?:more|higher|greater|above|over)(?! than| (?:[-0-9.]*[0-9])| the | my )"
     r"|at least(?! \S*[0-9]| once)"),
    ("POST", ">=", r"\+(?= (?:for|within|in|over|by|\.) |\s$)"),
    ("POST", "better", r"or better"),
    ("CMP", "better", r"no worse than"),
    ("CMP", "worse", r"worse than"),
    ("CMP", "<=", rf"(?:at|to|equal to|equals?) or (?:{_BELOW}|{_LOWER} than)|(?:{_BELOW}|{_LOWER} than) or "
     rf"(?:equal to|at)"
     rf"|(?:no|not) (?:{_ABOVE}|longer than|exceeding)|< ="),
    ("CMP", ">=", rf"(?:at|to|equal to|equals?) or (?:{_ABOVE}|{_HIGHER} than)|(?:{_ABOVE}|{_HIGHER} than) or "
     rf"(?:equal to|at)"
     rf"|(?:no|not) {_BELOW}|> =|(?:meets?|reach|reaches) or exceeds?"),
    ("AMOUNT", "<=", rf"at (?:the )?most|(?:no|not) {_HIGHER} than|an? (?:maximum|max) of"),
    ("AMOUNT", ">=", rf"at (?:the very )?least|(?:no|not) {_LOWER} than|an? (?:minimum|min) of"),
    ("CMP", "<", rf"(?:strictly |well )?{_BELOW}(?! no )|(?:shy|short) of"),
    ("CMP", ">", rf"(?:strictly |well )?{_ABOVE}|in excess of|longer than|(?:tops?|topping|overshoots?)(?= {_N} )"),
    ("CMP", "past", rf"(?:cross|crosses|crossing|breach|breaches|breaching)(?= {_N} )"),
    ("AMOUNT", "<", rf"(?:strictly )?{_LOWER} than"),
    ("AMOUNT", ">", rf"(?:strictly )?{_HIGHER} than"),
    ("CMP", "reach", rf"(?:reach|reaches|reaching|hits?|hitting)(?= {_N} (?!or |and (?:above|below) ))"),
    ("cue", "not", r"at no (?:point|time|checkin)|under no circumstances?|no checkin (?:with|may have|will have|has"
     r"|shows|may show)"),
    ("cue", "", r"(?:with )?no exceptions?|without exception"),
    ("NO", "", r"(?:not|without) (?:even 1|1|any|an?)(?= \S*(?:fail|reje|repe))|without|none"),
    ("cue", "from", r"from(?= (?:ever )?(?:exceeding|going|rising|climbing|falling|dropping|dipping|slipping|getting"
     r"|growing|sinking|crossing|reaching) )"),
    ("cue", "each", r"(?:at|on|in|for) (?:each|every) (?:single )?(?:checkin|step|update)"),
    ("cue", "keep", r"sticks? to|at all times|the (?:whole|entire) time|from now on|going forward"),
    ("cue", "ever", r"at any (?:point|time|checkin)|even once"),
    ("cue", "abs", r"in (?:either direction|both directions|absolute (?:value|terms)|magnitude|size)|either way"),
    ("cue", "move", r"(?:ends?|ending) up|comes? in"
     r"|work(?= (?:my |the |your )?(?:energy|integrity|entropy|valence|risk) )"),
    ("cue", "", r"(?:after|on|upon|once) (?:i |we |you |the )?(?:resume|resumed|resuming|resumption)|starting now"
     r"|as (?:measured|reported|tracked|computed) by the server|from here on|(?:right )?now(?= , )"),
    ("cue", "block", r"stop(?= letting | (?:\S++ ){1,3}from )"),
    ("other", "", r"(?:i|we) (?:kept|held|brought|(?:reduc|lower|rais|increas|decreas|maintain|restor|achiev)ed)"),
    ("cue", "fall", r"(?:have|has|be) dropped"),
    ("cue", "", r"total(?= (?:number|count|of [0-9]|in|for|over|across|\.)|\s$)"),
    ("cue", "cap", r"upper (?:bound|limit)|(?<=failure )budget|budget(?= of [0-9]++ fail)"),
    ("cue", "", r"(?:records?|logs?|reports?|contains?|includes?|leave|produces?)"
     r"(?= (?:no|0|at most|fewer than|less than) )"),
    ("cue", "floor", r"lower (?:bound|limit)"),
    ("cue", "lead", r"(?:make|makes|making) (?:sure|certain)|see to it|(?:have|has|need|needs|ought|got) to"
     r"|(?:would )?like to(?: see)?"
     r"|(?:i am|we are) confident|(?:i|we) (?:can|am|are)(?! not)|sounds good|fair (?:enough|point)"
     r"|(?:plan|plans|commit|commits|offer|offers) to|(?:deal|first|second|finally|lastly|measured|commit)(?= [,.:!—] )"
     r"|reviewer (?:asks?|requires?|requests?|wants?|proposes?|condition|terms?)"
     r"|(?:you may )?resume on (?:the )?condition"
     r"|(?:prepared|ready)(?= to )|works for me|all right|how about|in (?:return|exchange)"
     r"|(?:is|are) (?:required|expected|supposed) to"),
    ("cue", "", r"(?:condition|term|requirement|commitment|clause) (?:# )?[0-9]{1,2}(?= [:.—)-] )|in total"
     r"|as well(?! as)|at the same time"
     r"|(?:paused|held) agent|racks? up"
     r"|(?:a |the )?threshold of(?= -?[0-9.])|(?:cadence|stability|recovery|safety|quality)(?= : )"),
    ("JOINT", "and", r"as well as|along with|together with"
     r"|while(?= (?:also )?(?:keeping|holding|maintaining|staying|checkin))"),
    ("NUM", "±", rf"± {_N}"),
    ("NUM", "", rf"{_N}(?: times?| threshold| mark| line)?|once(?= (?:in|for|over|within|during|across|at most|\.) "
     rf"|\s$)"),
)  # fmt: skip

_WORDS: dict[tuple[str, str], str] = {
    ("METRIC", "E"): "e energy",
    ("METRIC", "I"): "i integrity",
    ("METRIC", "S"): "s entropy",
    ("METRIC", "V"): "v valence",
    ("METRIC", "risk"): "risk risk_score",
    ("METRIC", "complexity"): "complexity",
    ("METRIC", "confidence"): "confidence",
    ("CMP", "<"): "<",
    ("CMP", "<="): "<=",
    ("CMP", ">"): "> exceed exceeds exceeding surpass surpasses",
    ("CMP", ">="): ">=",
    ("CMP", "past"): "past beyond",
    ("SIGN", ">"): "positive",
    ("SIGN", "<"): "negative",
    ("SIGN", ">="): "non-negative nonnegative",
    ("NO", ""): "no",
    ("PASS", ""): "pass passes passing green succeed succeeds successfully",
    ("CHECKIN", ""): "checkin",
    ("JOINT", "and"): "and but",
    ("JOINT", "with"): "with plus",
    ("JOINT", "or"): "or nor",
    ("JOINT", "pause"): ", :",
    ("JOINT", "dash"): "- —",
    ("JOINT", "line"): "\n",
    ("JOINT", "stop"): ". ; !",
    ("cue", "not"): "not never neither",
    ("cue", "block"): "avoid avoids avoiding prevent prevents preventing",
    ("cue", "ever"): "ever any",
    ("cue", "may"): "may can let lets letting allow allows allowed allowing permit permitted tolerate",
    (
        "cue",
        "keep",
    ): """keep keeps keeping kept stay stays staying remain remains remaining hold holds holding held
        maintain maintains maintaining maintained sustain sustains sustaining sustained preserve sit sits always
        consistently continuously throughout""",
    (
        "cue",
        "move",
    ): """get gets getting bring brings bringing brought go goes going come comes coming move moves
        moving drive driving driven push pushing pushed pull pulling return returns returning restore restores
        restoring restored recover recovers recovering recovered improve improves improving improved reach reaches
        reaching achieve achieves achieving achieved attain settle settles settled stabilize stabilizes stabilise
        land lands returned gone become becomes rebuild turn turns drift drifts back hit hits take""",
    (
        "cue",
        "fall",
    ): """reduce reduces reducing reduced lower lowers lowering lowered decrease decreases decreasing
        decreased drop drops dropping fall falls falling fallen cut cutting dip dips dipping sink sinks sinking slip
        slips slipping decline declines shrink shrinks slash trim narrow narrows close""",
    (
        "cue",
        "rise",
    ): """raise raises raising raised increase increases increasing increased rise rises rising risen
        climb climbs climbing lift lifts lifting boost boosting grow grows growing spike spikes creep creeps widen
        widens jump jumps""",
    ("cue", "up"): "up",
    ("cue", "down"): "down",
    ("cue", "to"): "to",
    ("cue", "is"): "= ==",
    ("cue", "cap"): "cap caps capped capping limit limits limited limiting restrict ceiling",
    ("cue", "floor"): "floor",
    ("cue", "max"): "max maximum",
    ("cue", "min"): "minimum min",
    ("cue", "only"): "only",
    ("cue", "abs"): "absolute magnitude abs",
    ("cue", "it"): "it them",
    ("cue", "so"): "so",
    (
        "cue",
        "lead",
    ): """agree agrees agreed agreeing committed committing promise promises pledge
        undertake undertakes guarantee ensure ensures ensuring propose proposes proposed proposal suggest
        require requires required requirement expect expects want wants need needs intend aim aims accept
        ask willing happy see show shows demonstrate ok okay sure yes yeah yep alright fine understood
        please condition conditions term terms target goal objective commitment counter-offer
        counteroffer counter-proposal revised constraint criterion make makes insist""",
    ("cue", ""): """the a an my your our its their we you me myself agent author this that own will shall must
        should would be is are being do does have has having there at of on both all each also additionally again
        score scores level levels value values metric reading rating ratings count number overall live reported
        self-reported stated self-rated self-assessed eisv incur receive steady safely still just firmly comfortably
        reliably readings estimate estimated observed measured tally suffer accumulate""",
}
WORDS = {word: entry for entry, words in _WORDS.items() for word in words.split() or [words]}
