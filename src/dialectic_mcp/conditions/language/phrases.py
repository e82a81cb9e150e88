"""The phrases of a measured condition, as `spelling.spell` writes them. `vocabulary` explains the kinds."""

from dialectic_mcp.conditions.language.spelling import NUMBER

_N = rf"(?:\+ )?{NUMBER}(?: %)?"
_OWN = r"(?:(?:the|my|your|its|our|their) )?"
_NEXT = rf"{_OWN}(?:(?:very next|next|following|coming|upcoming|subsequent|first) )?"
_STEP = (
    r"(?:checkin(?: (?:reports?|updates?|calls?|cycles?))?|(?:(?:status|progress) )?(?:updates?|reports?)"
    r"|steps?)"
)
_ONWARD = (
    r"(?: (?:(?:starting |counting )?from (?:now on|now|here|this (?:point|1))|to come|ahead|that follow"
    r"|(?:i|we|you) (?:make|send|submit|file)(?= [,.;:] | $)|starting now|in a row|straight|running|time"
    r"|(?:after|of|from|following) (?:the |i |we )?(?:resume|resuming|resumption|agreement)))?"
)
_STEPS = rf"{NUMBER} (?:(?:more|further|additional|consecutive|straight|successive) )?{_STEP}"
_SPAN = (
    rf"(?:{_NEXT}(?:(?:an?|another|full|whole|entire) )?(?:(?:period|window|span|stretch|run|total"
    r"|duration) of )?(?:next )?"
    rf"(?:{_STEPS}|{NUMBER} minutes)(?: (?:window|period|stretch|mark|span|of work))?"
    rf"|{_OWN}(?:very )?next {_STEP}){_ONWARD}"
)
_RANKED = (
    rf"(?:the (?:end|time) of )?(?:{_NEXT}{NUMBER} (?:st|nd|rd|th) (?:next )?{_STEP}"
    rf"|checkin (?:# |number )?{NUMBER}){_ONWARD}"
)
_AT_MOST = r"(?:at most|at the most|at the latest|or less|or fewer|or sooner|max|maximum|tops)"
_E, _I = rf"{_OWN}(?:e|energy)", rf"{_OWN}(?:i|(?:information )?integrity)"
_AND = r"(?:and|-|/|minus|vs(?: \.)?|versus)"
_PAIR = rf"(?:{_E} {_AND} {_I}|{_I} {_AND} {_E})"
_JOINED = r"(?:e[-/]i|i[-/]e|energy[-/]integrity|integrity[-/]energy|energy-to-integrity)"
_GAP = r"(?:gap|difference|distance|spread|divergence|mismatch|separation|discrepancy|disparity|delta)"
_LOWER, _HIGHER = (
    r"(?:less|fewer)",
    r"(?:more|greater|(?:further|farther|wider)(?! than \S++ (?:away )?from ))",
)
_BELOW = r"(?:below|south of|under|beneath|(?:lower|smaller) than)"
_ABOVE = r"(?:above|north of|over|(?:higher|larger|bigger) than)"
_FAILED = r"(?:failures?|fails)"
_MORE = r"(?:(?:new|more|further|additional|total) )?"
_HAND_IN = (
    r"(?:run|rerun|record|report|log|produce|show|submit|deliver|post|send|provide|complete|file)(?:s|ing)?"
)
_RUN = r"(?: (?:run|streak|stretch))?"
_EXIT_0 = r"(?:with )?(?:an? )?(?:exit |exit_code |return )?(?:code |status )?(?:of |= |== )?0(?: exit code)?"

# Phrases, tried in this order. A window's value says how its preposition binds: "over" and "in" leave it
# to the verb, and "bare" has no preposition.
PHRASES: tuple[tuple[str, str, str], ...] = (
    # These are common and begin no other phrase, so trying them first saves time.
    ("JOINT", "pause", r"[,:]"),
    ("JOINT", "stop", r"[.;!]"),
    ("WINDOW", "for", rf"(?:for|at|on|in|across|over|during|throughout) (?:each|every|every 1|all)(?: of)? {_SPAN}"),
    ("WINDOW", "for", rf"(?<!not )(?:each|every|all)(?:(?: 1)?(?: of)?(?! [0-9]) {_NEXT}{_STEPS}(?! for )"
     rf"| {_STEP} (?:in|for|over|during) {_SPAN})(?: (?:will |must |should |shall )?(?:reports?|carry|carries))?"),
    ("WINDOW", "for", rf"(?:for|throughout|through)(?: at least| the (?:duration|whole|rest) of)? {_SPAN}"),
    ("WINDOW", "for", rf"(?:through|up to and including) {_RANKED}"),
    ("WINDOW", "for", rf"on {_OWN}next {_STEPS}"),
    ("WINDOW", "any", rf"(?:at|on|in|for|during) any(?: (?:point|time|checkin) (?:in|within|during|over)| of) {_SPAN}"),
    ("WINDOW", "within", rf"(?:at (?:some point|least once) (?:in|within|during|over)|by the end of) {_SPAN}"),
    ("WINDOW", "within", r"(?:within|inside(?: of)?|by(?! the next \S++ minutes)"
     rf"|(?:no|not) later than) {_SPAN}(?: {_AT_MOST}| , {_AT_MOST}(?= \. | $))?"),
    ("WINDOW", "within", rf"(?:within|in) (?:at most|no more than|a maximum of|<=) {_SPAN}|in {_SPAN} {_AT_MOST}"),
    ("WINDOW", "within", rf"(?:within|in) (?:under|less than) {NUMBER} minutes"),
    ("WINDOW", "within", rf"(?:by|(?:no|not) later than|(?:at|on|by) or before) {_RANKED}(?: at the latest)?"),
    ("WINDOW", "within", rf"before {_SPAN} (?:are up|is up|(?:have|has) (?:passed|elapsed)|pass|elapse)"),
    ("WINDOW", "within", rf"(?:at|on) {_OWN}(?:very )?next {_STEP}|(?:with a )?deadline(?: :| of| is)? {_SPAN}"),
    ("WINDOW", "within", rf"(?:give (?:me|us)|(?:you|i|we) (?:have|get)|has) {_SPAN}(?= to )"
     rf"|give (?:me|us) {_SPAN}(?: ,)? and"),
    ("WINDOW", "within", rf"it (?:will|should) take (?:me |us )?(?:at most|no more than) {_SPAN}(?= to )"),
    ("WINDOW", "within", rf"(?=[-.0-9]|the |an? ){_SPAN}(?:(?<=from now) at the latest"
     r"| (?:is|are|will be|should be) (?:all (?:i|we) need|enough(?: for me)?)(?= to ))"),
    ("WINDOW", "within", rf"in the (?:space|span) of {_SPAN}"),
    ("WINDOW", "within", rf"by the time (?:{_SPAN} (?:are up|is up|(?:have|has) (?:passed|elapsed|gone by))"
     rf"|(?:i|we|you) (?:reach|make|send|submit|file) {_RANKED}|(?:i|we|you) have (?:made|sent|done"
     rf"|completed) {_STEPS})"),
    ("WINDOW", "over", rf"(?:between now and|from now (?:through|to)) {_RANKED}"),
    ("WINDOW", "over", rf"next (?:{_STEPS}|{NUMBER} minutes)(?= : )|(?<=, )next (?:{_STEPS}|{NUMBER} minutes)(?= \. "
     r"| $)"),
    ("WINDOW", "over", rf"(?:(?:over|in|during) the course of|over|during|across) {_SPAN}"),
    ("WINDOW", "in", rf"in {_SPAN}"),
    ("EVERY", "", r"(?:at least |at a minimum |no (?:less|fewer) (?:often |frequently )?than )?(?:(?:once"
     r"|1 times?) )?(?:in )?"
     rf"(?:every|each|per) {NUMBER} minutes"
     r"(?: (?:or less|or sooner|or more often|at least|at (?:a )?minimum))?"),
    ("EVERY", "", rf"(?:at least )?once {NUMBER} minutes|(?:at|in|on) {NUMBER} minutes intervals"
     rf"|at intervals of (?:at most |no more than |no longer than )?{NUMBER} minutes(?: or less)?"
     rf"|(?:on|at|with) an? {NUMBER} minutes (?:cadence|schedule|interval|rhythm|cycle|basis)"
     rf"|(?:on|at|with) an? (?:cadence|interval|frequency|rate) of (?:(?:once )?(?:every|per) )?{NUMBER} minutes"),
    ("CHECKIN", "", r"(?:(?:checkin|reporting) (?:cadence|frequency|rate|rhythm|schedule|interval)|cadence)(?: of| at"
     r"| :| is| will be| to)?"
     r"(?: (?:at least )?(?:1|an?))?(?: checkin)?(?= (?:at least |once )*(?:every|per) )"),
    ("GAP", "", r"(?:(?:gaps?|intervals?|time|silence|(?:may |will |to )?(?:pass|elapse|go by)) )?between "
     r"(?:any 2 |2 |consecutive |my )?checkin"
     r"|checkin (?:gaps?|intervals?|cadence|rhythm|schedule|frequency)|cadence(?! :)"
     r"|(?:gaps?|intervals?) from 1 checkin to the next"
     r"|(?:(?:may |will |to )?(?:pass|elapse|go by) )?without (?:a |any |sending a )?(?:checkin|status update"
     r"|reporting(?: in)?)|silent(?: for)?"),
    ("APART", "", r"apart(?! by| from)"),
    ("CMP", "<=", r"no (?:gaps?|silence|interval) (?:of )?(?:longer than|more than|greater than|over|exceeding)"
     rf"(?= {NUMBER} minutes between checkin)"),
    ("cue", "not", r"no(?= (?:gaps?|intervals?) between checkin (?:longer than|(?:will |may )?exceeds?|over) )"),
    ("CHECKIN", "", r"(?:(?:send|post|submit|file|give|provide|do|make|log|record)(?:s|ing)? )?"
     r"(?:(?:at least )?1 |an? )?(?:checkin|status (?:updates?|reports?))(?: with (?:the server|me|you)| cadence)?"
     r"(?= (?:: )?(?:at least |once |1 times? )*(?:every|each|per|once|at|on a|in every) )"),
    ("CHECKIN", "", r"(?:(?:send|post|submit|file|give|provide|do|make|log|record|get|receive)(?:s"
     r"|ing)? (?:you )?(?:an? |my )?)?"
     r"checkin(?: (?:with|from|to) (?:the (?:server|reviewer|operator)|me|you))(?: regularly)?"
     r"|(?:send|post|submit|file|give|provide|log)(?:s|ing)? (?:you )?(?:an? |my )?checkin(?! (?:of|with|that))"
     r"|checkin regularly"),
    ("CHECKIN", "", r"(?:(?:report|reports|reporting)(?: in| back| progress| status)?|touch base|hear from me)"
     r"(?= (?:at least |once )*every )"),
    ("WINDOW", "bare", rf"(?:(?:out of|of|among|complete|completes|finish|do) )?(?:{_NEXT}{_STEPS}"
     rf"|{_OWN}next {NUMBER} minutes){_ONWARD}"),
    ("SPAN", "", rf"{NUMBER} minutes"),
    ("METRIC", "|E-I|", rf"\| (?:{_JOINED}|{_PAIR}) \|(?: {_GAP})?|abs \( (?:{_JOINED}|{_PAIR}) \)"
     rf"|absolute (?:value of )?(?:{_JOINED}|{_PAIR})(?: {_GAP})?"),
    ("METRIC", "|E-I|", rf"{_GAP} (?:(?:between|separating|of) {_PAIR}|from (?:{_E} to {_I}|{_I} to {_E}))"
     rf"|(?:{_JOINED}|{_PAIR}) {_GAP}"),
    ("DIFFER", "", r"(?:differs?|differing|diverges?|diverging|(?:drifts? )?apart)"
     r"(?: from (?:each other|1 another))? by"),
    ("METRIC", "|V|", r"\| (?:v|valence) \||abs \( (?:v|valence) \)"),
    # The statistician's term, unless a window or an owner says otherwise.
    ("other", "", r"(?<!my )confidence level(?=(?: \S++){1,4} 9[059](?:\.9)? %(?: or \S++)?(?: \.)? $)"),
    ("METRIC", "I", r"info(?:rmation(?:al)?)?[- ]integrity"),
    ("METRIC", "V", r"(?:signed|plain|raw) (?:v|valence)"),
    ("METRIC", "confidence", r"(?:report|reports|reporting|state|stating|claim|claiming|rate) (?:an? |my |its "
     r"|your )?confidence"),
    ("METRIC", "complexity", r"(?:(?:report|reports|reporting|state|stating|rate) (?:an? |my |its |your )?|task "
     r"|step |(?:only )?"
     r"(?:take on|work on|attempt|pick) (?:only )?(?:tasks|steps|work) (?:with|of) (?:an? )?)complexity"),
    ("FREE", "failures", rf"failure[- ]free{_RUN}|(?:free|clear) (?:of|from) (?:any )?failures?"),
    ("FREE", "rejects", rf"reject(?:ion)?[- ]free{_RUN}|(?:free|clear) (?:of|from) (?:any )?reject(?:ion)?s?"),
    ("FREE", "repeats", rf"repeat[- ]free{_RUN}|(?:free|clear) (?:of|from) (?:any )?(?:repeats|repeated failures)"),
    ("COUNT", "repeats", rf"{_MORE}(?:(?:repeated|repeat|repeating) (?:of )?(?:an? |any |the same )?"
     rf"(?:{_FAILED}|fail(?:ed|ing) (?:actions?|steps?|checkin))|repeats?)"),
    ("COUNT", "rejects", rf"{_MORE}(?:rejected (?:checkin|claims?|steps?)|reject verdicts?|rejects?|rejections?"
     r"|(?:checkin )?(?:(?:(?:may |will |should |must |can )?(?:be|get)|is|are|being|gets|getting) )?rejected)"),
    ("COUNT", "failures", rf"{_MORE}(?:fail(?:ed|ing) (?:checkin|steps?|actions?|outcomes?)"
     r"|(?:checkin )?failures?(?: outcomes?)?"
     r"|fail (?:1|an?|any) (?:checkin|step)(?= for | in | over )|failing(?= for | in | over )"
     r"|(?:(?:checkin|steps?) (?:may |can |will |should )?)?(?:fails?|ends? in (?:a )?failure))"),
    ("TESTS", "", r"(?:re-?)?run (?:the |all )?(?:full )?(?:tests|test suite|suite) "
     r"(?:and (?:get|have|make|see) (?:them|it)|(?:until|and) (?:they|it))"),
    ("TESTS", "", rf"(?:{_HAND_IN} )?(?:at least 1 |1 |an? )?"
     r"(?:test (?:run|checkin)|checkin of kind test)(?: that| which)?"),
    ("TESTS", "", r"(?:re-?)?run (?:the |all )?(?:full )?(?:tests|test suite|suite)(?= successfully| with exit)"),
    ("TESTS", "", r"(?:(?:full|whole|entire|complete|existing"
     r"|failing) )?(?:project )?(?:unit )?(?:run of the (?:full |whole )?(?:test suite|tests|suite)"
     r"|suite of tests|(?:every|each)(?: single)? test|test(?= success )|test[- ]suite(?: run)?|test[- ]runs?|tests"
     r"|suite"
     r"|pytest(?: suite| run)?)(?: run(?= pass| green))?"),
    ("PASS", "", rf"(?:{_HAND_IN} )?(?:at least 1 |1 |an? )(?:fully )?(?:passing|green|successful|clean|all-green)"
     r"|clean(?= test (?:run|suite))"),
    ("PASS", "", r"(?:(?:pass|passes|passing) )?(?:(?:exits?|exiting|returns?|returning|finish(?:es|ing)?"
     rf"|complet(?:es?|ing)|ends?|ending) {_EXIT_0}"
     rf"|(?=(?:with )?(?:an? )?(?:0 )?(?:exit|return|code|status)){_EXIT_0})"),
    ("PASS", "", r"(?:will|must|should|shall) have (?:passed|succeeded)|(?:runs? and|to run and) pass(?:es)?"
     r"|(?:in|into|to) an? (?:passing|green) state"),
    ("PASS", "", r"(?:runs?|running|comes? back|exits?|finish(?:es)?|completes?|pass(?:es|ing)?) (?:clean|cleanly"
     r"|green|successfully|in full)|✅"),
    ("RANGE", "", rf"(?:between {_N} (?:and|to|-) {_N}|(?:in|within|inside) (?:the |a )?(?:range|band|interval) "
     rf"(?:of |from )?{_N} (?:to|-|and) {_N}"
     rf"|(?:(?:in|within|inside|∈) )?(?:the )?(?:(?:range|band|interval) )?\[ {_N} , {_N} \]"
     rf"|(?:in|within|inside) (?:the |a )?{_N} (?:to|-|and|\. \.) {_N}(?: (?:range|band))?|{_N} - {_N}"
     rf"|anywhere from {_N} to {_N})"
     r"(?: (?:, )?inclusive| \( inclusive \))?(?! minutes| checkin)"),
    ("AROUND", "", rf"(?:within|inside) (?:± )?{_N} of {_N}(?! another)|(?:within|inside) {_N} either side of {_N}"),
    ("MARGIN", "", rf"(?:within )?{_N} ± {_N}"),
    ("NEAR", "E", rf"within (?:± )?{_N} of {_E}"),
    ("NEAR", "I", rf"within (?:± )?{_N} of {_I}"),
    ("NEAR", "both", rf"within (?:± )?{_N} of (?:each other|1 another)"),
    ("NEAR", "zero", rf"(?:within|inside|between) (?:a band of |the range )?± {_N}(?: band)?"
     rf"|within {_N} of neutral|(?:no (?:more|further|farther) than|at most) {_N} (?:away )?from (?:neutral|0(?= ))"),
    ("FROM", "", r"(?:(?:down|up|starting) )?from (?:(?:its|the|my|your|a|today) )?(?:(?:current|present) )?"
     rf"(?:(?:value|level) of )?(?:about |around )?{_N}(?: (?:now|today))?"
     rf"|(?:(?:which|it) )?(?:is )?(?:currently|now|presently) (?:(?:sitting |standing )?at |about |around )?{_N}"
     rf"|(?:(?:is|stands|sits) )(?:at )?{_N}(?: (?:right now|now|today|at the moment))?(?= [,;.—] | (?:and|so) )"
     rf"(?=(?: \S++){{1,8}} it )"),
    ("FROM", "", rf"{NUMBER}(?= to (?:[<>]=?|below|under|above|over) )"),
    ("POST", "<=", r"(?:or|and) (?:less|lower|fewer|below|under)(?! than| (?:[-0-9.]*[0-9]))"
     r"|at (?:the )?(?:very )?most(?! \S*[0-9]| once| an? )"),
    ("POST", ">=", r"(?:or|and) (?:more|higher|greater|above|over)(?! than| (?:[-0-9.]*[0-9])| the | my )"
     r"|at least(?! \S*[0-9]| once)"),
    ("POST", ">=", r"\+(?= (?:for|within|in|over|by|\.) |\s$)"),
    ("POST", "<=", r"tops(?! \S*[0-9]| out)"),
    ("POST", "better", r"or better"),
    ("CMP", "better", r"no worse than"),
    ("CMP", "worse", r"worse than"),
    ("CMP", "<=", rf"(?:at|to|equal to|equals?) or (?:{_BELOW}|{_LOWER} than)|(?:{_BELOW}|{_LOWER} than) or "
     r"(?:equal to|at)"
     rf"|(?:no|not) (?:{_ABOVE}|longer than|exceeding)|< ="),
    ("CMP", ">=", rf"(?:at|to|equal to|equals?) or (?:{_ABOVE}|{_HIGHER} than)|(?:{_ABOVE}|{_HIGHER} than) or "
     r"(?:equal to|at)"
     rf"|(?:no|not) {_BELOW}|> =|(?:meets?|reach|reaches) or exceeds?"),
    ("AMOUNT", "<=", rf"at (?:the )?(?:very )?most|(?:no|not) {_HIGHER} than|an? (?:maximum|max) of"),
    ("AMOUNT", ">=", rf"at (?:the very )?least|(?:no|not) {_LOWER} than|an? (?:minimum|min) of"),
    ("CMP", "<", rf"(?:strictly |well )?{_BELOW}(?! no )|(?:shy|short) of"),
    ("CMP", ">", rf"(?:strictly |well )?{_ABOVE}|in excess of|longer than"
     rf"|(?:tops?|topping|overshoots?)(?= {_N} )"),
    ("CMP", "past", rf"(?:clears?|pass|passes|cross|crosses|crossing|breach|breaches|breaching)(?= {_N} (?!minutes))"),
    ("AMOUNT", "<", rf"(?:strictly )?{_LOWER} than"),
    ("AMOUNT", ">", rf"(?:strictly )?{_HIGHER} than"),
    ("CMP", "reach", rf"(?:reach|reaches|reaching|hits?|hitting)(?= {_N} (?!or |and (?:above|below) ))"),
    ("cue", "", r"from me(?= within | by | for | in )|(?:(?<=floor )|(?<=cap )|(?<=ceiling )|(?<=limit )|(?<=bound )"
     r"|(?<=target )|(?<=goal ))for(?= (?:my |your |the )?(?:energy|integrity|entropy|valence|risk|complexity"
     r"|confidence|failures|rejects|repeats) )|(?<=run )(?:logged|recorded|reported|in)(?= within | by )"
     r"|(?<=be )made(?= to )|keep (?:me|us) (?:posted|updated|informed) with"
     r"|(?:of|for|on) (?:my|your) (?:steps|work|tasks)(?= (?:below|under|at|above|stays?|will|to|must|between) )"
     r"|\( signed \)|(?:about|on) (?:this|that) 1|not only|(?:that )?(?:i|you) (?:report|state|give"
     r"|log)(?= (?:will|must|should|stays|is|to) )|whatsoever|regular(?= checkin)"),
    ("cue", "lead", r"what (?:i am|we are) after|on board(?: with)?|let (?:me|us)|(?:you can )?(?:count|rely) on"
     r"|(?:only|sole) (?:condition|request|term|requirement|ask)|can now|(?:with|on|under|have) 1 condition"),
    ("cue", "not", r"not (?:even )?once(?! (?:in|for|over|every))|at no (?:point|time|checkin)"
     r"|under no circumstances?|no (?:checkin|step) (?:with|(?:may|will|should|must|shall) (?:have|show|report|carry)"
     r"|has|reports"
     r"|shows|may show)"),
    ("cue", "", r"(?:with )?no exceptions?|without exception"),
    ("NUM", "", r"(?<=: )none"),
    ("NO", "", r"not (?:even )?1(?= of )|(?:not|without) (?:even 1|so much as 1|1|any|an?)(?= \S*(?:fail|reje|repe))"
     r"|without|none"),
    ("cue", "from", r"from(?= (?:ever )?(?:exceeding|going|rising|climbing|falling|dropping|dipping|slipping|getting"
     r"|growing|sinking|crossing|reaching) )"),
    ("cue", "each", r"(?:at|on|in|for) (?:each|every) (?:single )?(?:checkin|step|update)"),
    ("cue", "keep", r"sticks? to|at all times|the (?:whole|entire) time|from now on|(?:going|moving) forward"
     r"|from (?:here on out|this point (?:on|forward|onwards?))|(?:all the way|right) through"),
    ("cue", "keep", r"continues? to(?= be | keep | stay | hold | remain | maintain )"),
    ("cue", "ever", r"at any (?:point|time|checkin)|even once"),
    ("cue", "abs", r"in (?:either direction|both directions|absolute (?:value|terms)|magnitude|size)|either way"
     r"|size(?= of (?:v|valence) )|(?:regardless of|ignoring(?: the| its)?|whatever (?:the|its)) sign"),
    ("cue", "move", r"in(?= to (?:below|under) )|(?:shore|pick|ramp|pump|top|prop)s?(?= up "
     r"| (?:my |the |your )?(?:energy|integrity) (?:back )?up )|(?:ends?|ending) up|comes? in"
     r"|work(?= (?:my |the |your )?(?:energy|integrity|entropy|valence|risk) )"),
    ("cue", "", r"(?:after|on|upon|once) (?:i |we |you |the )?(?:resume|resumed|resuming|resumption)|starting now"
     r"|as (?:measured|reported|tracked|computed) by the server|from here on|(?:right )?now(?= , )"),
    ("cue", "block", r"stop(?= letting | (?:\S++ ){1,3}from )"),
    ("other", "", r"(?:i|we) (?:have )?(?:kept|held|brought|(?:reduc|lower|rais|increas|decreas|maintain|restor"
     r"|achiev)ed)"),
    ("other", "", r"(?:observed|reported|estimated)(?= : )|(?:i|we|you) (?:will |must )?decline"
     r"|an? (?:plan|proposal) (?:to|for)"),
    ("cue", "fall", r"(?:have|has|be) dropped"),
    ("cue", "", r"(?<=failures )total|(?<=must )total|(?<=will )total|(?:applies"
     r"|(?:is )?in (?:force|effect|place))(?= for | over )|(?:starting|effective|beginning) (?:immediately|now"
     r"|right (?:now|away))|as of now|total(?= (?:number|count|of [0-9]|in|for|over|across|\.)|\s$)"),
    ("cue", "cap", r"(?:tops?|max(?:es)?) out|(?:a )?lid(?= on )|upper (?:bound|limit)"
     r"|(?:(?<=failure )|(?<=failures )|(?<=reject )|(?<=repeat ))(?:budget|allowance|quota)"
     r"|(?:budget|allowance)(?= of [0-9]++ (?:fail|reject|repeat))"),
    ("cue", "", r"(?:records?|logs?|reports?|contains?|includes?|leave|produces?|triggers?|causes?|draws?|earns?"
     r"|collects?|generates?|submit|post|brings?|yields?|experiences?|encounters?|(?:rack|clock|pick|chalk) up)"
     r"(?= (?:no|0|at most|fewer than|less than|any|more than) )"),
    ("cue", "floor", r"lower (?:bound|limit)"),
    ("cue", "lead", r"(?:make|makes|making) (?:sure|certain)|see to it|(?:have|has|need|needs|ought|got) to"
     r"|(?:would )?like to(?: see)?"
     r"|(?:i am|we are) confident|(?:i|we) (?:can|am|are)(?! not)|sounds good|fair enough"
     r"|(?:fair|good|great|valid|nice) (?:points?|catch|call|idea|spot|question)"
     r"|(?:plan|plans|commit|commits|offer|offers) to|(?:deal|first|second|finally|lastly|measured|commit)(?= [,.:!—] )"
     r"|reviewer (?:asks?|requires?|requests?|wants?|proposes?|condition|terms?)"
     r"|(?:you may )?resume on (?:the )?condition"
     r"|(?:prepared|ready)(?= to )|works for me|all right|how about|in (?:return|exchange)"
     r"|(?:is|are) (?:required|expected|supposed) to"),
    ("cue", "", r"(?:condition|term|requirement|commitment|clause) (?:# )?[0-9]{1,2}(?= [:.—)-] )|in total"
     r"|somewhere(?= between | in )|reads?(?= at | below | above | under | over )"
     r"|nothing (?:more|else|fancy)(?= \. | $)|full stop|no excuses|no ifs or buts"
     r"|tl ; dr|as well(?! as)|at the same time"
     r"|(?:paused|held) agent|racks? up"
     r"|(?:a |the )?threshold of(?= -?[0-9.])|(?:cadence|stability|recovery|safety|quality)(?= : )"),
    ("JOINT", "and", r"(?:(?<=[0-9] )/|(?:(?<=checkin )|(?<=minutes ))[/+])(?= [a-z|])|as well as|along with"
     r"|together with"
     r"|while(?= (?:also )?(?:keeping|holding|maintaining|staying|checkin))"),
    ("NUM", "±", rf"± {_N}"),
    ("NUM", "", rf"{_N}(?: times?| threshold| mark| line)?|once(?= (?:in|for|over|within|during|across|at most|\.) "
     r"|\s$)"),
)  # fmt: skip
