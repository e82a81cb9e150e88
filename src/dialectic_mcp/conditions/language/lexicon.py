"""Word classes for telling a deliverable from an attitude. No word here decides a text on its own."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs whose doing leaves something to inspect.
DEEDS = _words("""
    abort add alert amend annotate announce append apply approve archive ask assert assign attach audit automate
    back backfill backport ban benchmark bind bisect block build bump cache calculate call cancel cap capture change
    check cherry-pick cite clamp clarify classify clear clone close collect comment commit compare compile complete
    compute configure confirm consolidate convert copy correct count cover create cut declare decommission dedupe
    deduplicate define delete deliver demonstrate deploy deprecate derive describe diff disable distinguish document
    downgrade draft drain drop dry-run dump edit email emit enable encrypt enforce enumerate escalate escape
    evaluate exclude execute explain export expose extend extract fail fetch file fill filter finish fix flag flush
    format forward freeze fuzz gate generate grant guard halt hash identify implement import include index inject
    inline insert inspect install instrument introduce invalidate isolate kill label land launch limit link lint
    list load lock log map mark mask measure merge migrate mock modify move name note notify obtain open page
    paginate parse paste patch pause persist pin plot point populate port post print produce profile prove provide
    provision prune publish pull purge push quarantine query quote raise rate-limit read rebase rebuild recompute
    reconcile record redact redeploy refactor refuse regenerate register reindex reject release reload remove rename
    reopen repair replace replay report reproduce request require rerun reset resolve restart restore restrict
    retire retrain retry return revert review revoke rewrite roll rollback rotate route run sample sanitize save
    scale scan schedule scope seed send separate set share ship show sign simulate skip snapshot sort specify split
    squash stage start state store strip stub submit summarize surface swap switch sync tag tell terminate test
    throttle touch trace train translate trigger truncate turn undo uninstall update upgrade upload validate verify
    wait wire wrap write
""")
# Verbs of attitude, of betterment with no measure, and of watching with no end.
STANCES = _words("""
    accept acknowledge act adapt adhere adopt aim align anticipate appreciate approach aspire attend balance be bear
    become behave believe broaden calm care celebrate challenge champion channel cherish collaborate communicate
    concentrate consider contemplate continue cooperate cultivate deepen elevate embody embrace emphasize empower
    encourage endeavor endeavour engage enhance err evolve exercise exhibit explore favor favour feel focus foster
    grow harden harness heed honor honour hope improve instil instill internalise internalize iterate lean learn
    leverage listen maximise maximize mind minimise minimize moderate modernize monitor navigate nourish nurture
    observe operate operationalize optimise optimize own pay polish ponder practice prefer prioritise prioritize
    prize proceed promote pursue question re-center reassess recalibrate recenter recognise recognize reconsider
    refine reflect refocus reframe remain remember resist respect rethink rush seek sharpen simplify slow stabilize
    stay streamline strengthen strike strive temper think tidy tighten track treat trust understand unlock uphold
    value watch weigh welcome work
""")
# Verbs that take their force from what follows.
LINKS = _words("""
    address allow anchor avoid bring calibrate decrease develop do drive embed ensure establish follow get give go
    handle have hold increase integrate keep leave let look lower maintain make manage mitigate preserve prevent put
    reduce see shift stop support take try use
""")
# Things that somebody could open, run or count.
THINGS = _words("""
    account adr alarm alert allowlist api appendix approval archive argument artifact assertion audit backoff backup
    badge banner baseline batch benchmark binary branch breaker broker bucket budget bug build bundle button cache
    call caller canary certificate changelog changeset chapter chart checklist checkpoint checksum ci citation class
    cli client cluster column command comment commit comparison config configuration connection constant constraint
    consumer container cookie counter coverage cpu credential criteria criterion cron csv cursor daemon dashboard
    database dataset db deadline dependency deploy deployment diagram dialog diff directory disk dns doc dockerfile
    docstring documentation draft driver email endpoint engineer entry enum environment exception experiment export
    exporter field figure file filter firewall fixture flag folder form function gate gateway graph guide handler
    hash header hook host hotfix http id image import importer incident index interval inventory invoice job json
    key label latency ledger library licence license limit line link lint linter list lock lockfile log logging main
    maintainer manifest manual matrix memo memory merge message method middleware migration mock module mutex name
    namespace node note notebook on-call output owner package page panel paragraph parameter parser partition
    password patch path payload permission pipeline plan plot pod pool port postmortem pr probe prod production
    prompt provenance proxy query queue quota readme record regex registry regression release replica repo report
    repository reproduction request response retry rfc role rollback rollout route row rule runbook sample sandbox
    scan scheduler schema screen screenshot script secret section seed server service session setting shard sign-off
    signature slide snapshot spec spreadsheet sql staging string subnet suite summary table tag tarball template
    test threshold throughput ticket timeline timeout timestamp token trace traceback transaction transcript trigger
    url validation variable vault version volume warning webhook wheel wiki worker workflow yaml
""")
# Nouns for what nobody can inspect, however they are qualified.
IDEALS = _words("""
    accountability act adaptation advice agility alignment ambiguity ambition anxiety attention attitude autonomy
    awareness bar basic belief candor candour care caution chaos clarity coherence collaboration commitment
    communication complacency conviction courage craft creativity culture curiosity dialogue diligence discipline
    distraction dna doubt ecosystem efficiency effort ego empathy emphasis engagement enthusiasm equilibrium essence
    ethic ethos evolution excellence exploitation exploration eye faith faithfulness fear focus foundation friction
    fundamental game goodwill governance ground growth habit harm harmony heart honesty hope horizon humility
    hygiene impulse innovation insight instinct intent intention introspection intuition journey judgement judgment
    landscape learning lens lesson maturity mentality mess mile mind mindset mission moderation momentum mood morale
    motivation needle noise north-star nuance opportunity optimism ourselves oversight pace paradigm partnership
    passion patience peace perspective philosophy picture posture potential practice pride principle progress
    prudence reasoning reflection relationship respect responsibility restraint rhythm rigor rigour scepticism
    scrutiny self sense setback skepticism spirit stakeholder stance strength stress synergy temperament temptation
    thinking thought tone trajectory transformation transparency trust truth understanding urge urgency utmost
    velocity vigilance virtue vision way weakness wisdom
""")
# Nouns that point at nothing in particular until they are qualified.
NOTIONS = _words("""
    accuracy action activity agent analysis angle anything approach architecture area aspect assumption balance
    behavior behaviour bias boundary capability challenge change circle circumstance claim code codebase complexity
    concern conclusion condition confidence consequence consistency context conversation corner course cycle data
    debt decision delivery design detail direction discussion drift dynamic edge effect energy entropy error
    everyone everything evidence execution expectation experience failure feedback flow footprint framework future
    goal guidance guideline hand health idea impact implication improvement instruction integrity issue level loop
    matter methodology metric mistake need nothing objective observation option others outcome ownership pattern
    people performance person place platform possibility prevention priority problem process project purpose quality
    reliability resource result reviewer risk safety scope security shape side sign signal situation solution
    something space speed stability stack stake standard state step strategy stuff style success system task team
    thing time track trade-off tradeoff trend uncertainty user valence value work
""")
# Words of praise and degree, on which two people could disagree.
JUDGEMENTS = _words("""
    acceptable accurate accurately actually adaptable adaptive adequate adequately agile aligned appropriate
    appropriately attentive authentic authentically aware bad balanced beautiful best better bigger bit broader calm
    careful carefully careless cautious cautiously clean cleaner cleanly clearer clearly closely closer coherent
    comfortable committed comprehensive confident conscientious conservative consistent constructive constructively
    continually decent deeper deeply deliberate delightful deserves diligent diligently disciplined dumb easier easy
    effective effectively efficient efficiently elegant enough essential ethical excellent excessive excessively
    extra fast faster feel feels fewer first-class flexible focused frequently fresh friendly generally genuine
    genuinely good gracefully gradually great greater grounded happy harder hasty healthier healthy helpful high
    high-quality higher holistic honest honestly humane humble ideal inspire intentional intentionally intuitive
    judicious judiciously kind less low maintainable manageable matters mature meaningful methodical mindful
    mindfully modern more necessary needed needless nice nicely noticeably nuanced odd often ongoing openly optimal
    overall overconfident overly periodically pleasant polite possible practical pragmatic premature prematurely
    principled proactive proactively productive professional promptly proper properly proud prudent quickly readable
    realistic really reasonable reasonably reckless regular regularly reliable resilient respectful responsible
    responsibly right rigorous rigorously risky robust robustly safe safely safer sane satisfactory scalable
    seamless seamlessly sensible sensibly seriously sharper shine significantly silly simple simpler sloppy smaller
    smart smarter smartly smooth smoothly solid somehow somewhat soon sooner sound stable steady strong stronger
    stupid substantial substantially sufficient sufficiently suitable suspicious sustainable systematic
    systematically tangible thorough thoroughly thoughtful thoughtfully tidy tighter timely too transparent
    transparently truly trustworthy underlying undue unduly unnecessary unusual useful valuable vigilant virtuous
    warranted well whatever wholeheartedly wise wisely wiser world-class worthwhile
""")
DETERMINERS = _words("a an the each every all its their this that these those both")
GRAMMAR = DETERMINERS | _words("""
    about above across after again against ahead along already also always am among and another any apart are around
    as aside assuming at away back barring be because been before being below between beyond but by can checkin
    could current did do does doing down during either else even ever except excluding far first for forward from
    further going had has have he here how however i if ignoring in inside instead into is it itself just least like
    many may me might minus most much must my myself near neither never new next no nor not now of off ok okay on
    once only onto or other otherwise our out outside over own past per please plus provided rather same shall she
    should since so some still such sure than them then there they though through throughout till times to toward
    towards under unless until up upon us versus very via was we were what whatever when whenever where wherever
    whether which while who why will with within without would yes yet you your
""")
STATISTICS = _words("average avg mean median peak final rolling moving total typical net cumulative current")

_VERBS = DEEDS | STANCES | LINKS
_KNOWN = _VERBS | THINGS | IDEALS | NOTIONS
_IRREGULAR = {
    "written": "write",
    "built": "build",
    "sent": "send",
    "shown": "show",
    "ran": "run",
    "kept": "keep",
}
_SUFFIXES = (
    ("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""),
)  # fmt: skip


def stem(word: str) -> str:
    """The listed form of an inflected word, or the word itself."""
    if word in _KNOWN:
        return word
    word = word.removeprefix("re-")
    for suffix, ending in _SUFFIXES:
        if word.endswith(suffix):
            base = word.removesuffix(suffix) + ending
            if base in _KNOWN:
                return base
            if base[-2:-1] == base[-1:] and base[:-1] in _VERBS:
                return base[:-1]
    return _IRREGULAR.get(word, word)
