"""The words of a measured condition, as `spelling.spell` writes them.

An upper-case kind is a terminal of the grammar. A `cue` colours the clause that it stands in (a verb,
a negation), and a cue with no value is filler. A word that is not listed makes a bound unreadable.
"""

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
    (
        "PASS",
        "",
    ): "pass passes passing green all-green succeed succeeds succeeding successful successfully success",
    ("CHECKIN", ""): "checkin",
    ("JOINT", "and"): "and but",
    ("JOINT", "with"): "with plus",
    ("JOINT", "or"): "or nor",
    ("JOINT", "dash"): "- —",
    ("JOINT", "line"): "\n",
    ("cue", "not"): "not never neither",
    ("cue", "block"): "avoid avoids avoiding prevent prevents preventing",
    ("cue", "ever"): "ever any",
    ("cue", "may"): "may can let lets letting allow allows allowed allowing permit permitted tolerate",
    (
        "cue",
        "keep",
    ): """keep keeps keeping kept stay stays staying remain remains remaining hold holds holding held maintain
        maintains maintaining maintained sustain sustains sustaining sustained preserve sit sits always
        consistently continuously constantly lie lies retain retains confined throughout""",
    (
        "cue",
        "move",
    ): """get gets getting bring brings bringing brought go goes going come comes coming move moves moving drive
        driving driven push pushing pushed pull pulling return returns returning restore restores restoring
        restored recover recovers recovering recovered improve improves improving improved reach reaches reaching
        achieve achieves achieving achieved attain settle settles settled stabilize stabilizes stabilise land
        lands returned gone become becomes rebuild turn turns drift drifts back hit hits take tame repair nudge
        steer rein reined ease eases eased dial dialed dialled knock knocked bump regain regains rebound rebounds
        bounce bounces stabilizes stabilized settling converge converges arrive arrives pulled lifted rebuilt
        rebuilding calm cool build damp dampen coax temper reached attained""",
    (
        "cue",
        "fall",
    ): """reduce reduces reducing reduced lower lowers lowering lowered decrease decreases decreasing decreased
        drop drops dropping fall falls falling fallen cut cutting dip dips dipping sink sinks sinking slip slips
        slipping decline declines shrink shrinks slash trim narrow narrows close narrowed narrowing closes closing
        tighten tightened shrinking shrunk shave subside subsides sag sags slide slides slump slumps tumble plunge
        plummet erode degrade dwindle""",
    (
        "cue",
        "rise",
    ): """raise raises raising raised increase increases increasing increased rise rises rising risen climb climbs
        climbing lift lifts lifting boost boosting grow grows growing spike spikes creep creeps widen widens jump
        jumps surge surges soar balloon swell escalate elevate""",
    ("cue", "up"): "up",
    ("cue", "down"): "down",
    ("cue", "to"): "to",
    ("cue", "is"): "= ==",
    ("cue", "cap"): "cap caps capped capping limit limits limited limiting restrict restricted ceiling",
    ("cue", "floor"): "floor",
    ("cue", "max"): "max maximum",
    ("cue", "min"): "minimum min",
    ("cue", "only"): "only",
    ("cue", "abs"): "absolute magnitude abs modulus unsigned",
    ("cue", "it"): "it them",
    ("cue", "so"): "so",
    ("cue", "apiece"): "each apiece",
    (
        "cue",
        "lead",
    ): """agree agrees agreed agreeing committed committing promise promises pledge undertake undertakes guarantee
        ensure ensures ensuring propose proposes proposed proposal suggest require requires required requirement
        expect expects want wants need needs intend aim aims accept ask willing happy see show shows demonstrate
        ok okay sure yes yeah yep alright fine understood please condition conditions term terms target goal
        objective commitment counter-offer counteroffer counter-proposal revised constraint criterion make makes
        insist""",
    ("cue", ""): """the a an my your our its their we you me myself agent author this that own will shall must
        should would be is are being do does have has having there at of on both all also additionally again score
        scores level levels value values metric reading rating ratings count number overall live reported
        self-reported stated self-rated self-assessed eisv incur receive steady safely still just firmly
        comfortably reliably readings estimate estimated observed measured tally counter figure suffer accumulate
        definitely certainly space spaced hereby strictly solidly steadily fully actually indeed absolutely""",
}
WORDS = {word: entry for entry, words in _WORDS.items() for word in words.split() or [words]}
