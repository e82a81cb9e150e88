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
    accept acknowledge act adapt adhere adopt aim align anticipate appreciate approach aspire balance be behave
    believe calm care collaborate communicate concentrate consider continue cooperate cultivate embody embrace
    emphasize encourage engage enhance err exercise explore favor favour feel focus foster harden honor honour hope
    improve internalize iterate lean learn listen maximize minimize monitor nurture observe operate optimize pay
    practice prefer prioritise prioritize proceed promote pursue reassess recalibrate recognise recognize refine
    reflect remain remember resist respect rush seek simplify slow stabilize stay streamline strengthen strike
    strive think tighten track treat trust understand uphold value watch weigh work
""")
# Verbs that take their force from what follows.
LINKS = _words("""
    address allow avoid bring decrease do ensure establish follow get give go handle have hold increase keep leave
    let look lower maintain make preserve prevent put reduce see stop take try use
""")
# Things that somebody could open, run or count.
THINGS = _words("""
    account adr alarm alert allowlist api approval archive argument artifact assertion audit backoff backup badge
    banner baseline batch benchmark binary branch breaker bucket budget bug build bundle button cache call caller
    canary certificate changelog chart checklist checkpoint checksum ci citation class cli client cluster column
    command comment commit config configuration connection constant constraint consumer container cookie counter
    coverage cpu credential criteria criterion cron csv cursor dashboard database dataset db deadline dependency
    deploy deployment diagram diff directory disk dns doc dockerfile docstring documentation draft email endpoint
    engineer entry enum environment exception experiment export field figure file filter fixture flag folder form
    function gate graph guide handler hash header hook host hotfix http id image import incident index interval
    invoice job json key label latency ledger library licence license limit line link lint linter list lock lockfile
    log logging main maintainer manifest matrix memo memory merge message method middleware migration mock module
    mutex name namespace node notebook on-call output owner package page parameter parser password patch path
    payload permission pipeline plan plot pod pool port postmortem pr probe prod production prompt provenance proxy
    query queue quota readme record regex registry regression release replica repo report repository reproduction
    request response retry role rollback rollout route row rule runbook sample sandbox schema screenshot script
    secret section seed server service session setting sign-off signature snapshot spec spreadsheet sql staging
    string suite summary table tag template test threshold throughput ticket timeline timeout timestamp token trace
    traceback transaction transcript trigger url validation variable version volume warning webhook worker workflow
    yaml
""")
# Nouns that point at nothing in particular.
NOTIONS = _words("""
    accountability accuracy action advice agent alignment ambiguity analysis anything approach area aspect
    assumption attention attitude autonomy awareness balance bar behavior behaviour bias boundary care caution
    change circle claim clarity code codebase coherence collaboration commitment communication complexity concern
    conclusion confidence consequence consistency context corner course craft culture curiosity data debt decision
    design detail dialogue diligence direction discipline doubt drift edge effort energy entropy error everything
    evidence excellence expectation experience eye failure faith feedback focus footprint future goal governance
    ground growth guidance guideline habit hand harm health heart honesty humility hygiene idea impact improvement
    insight instruction integrity intent intention issue judgement judgment learning lesson level matter metric mind
    mindset mistake momentum need noise nothing objective outcome oversight pace pattern people performance
    perspective picture place posture practice principle priority problem process progress project purpose quality
    reasoning reliability respect responsibility result reviewer rigor rigour risk safety security sense shape side
    sign signal situation solution something speed spirit stability stakeholder standard state step stuff style
    system task team thing thinking time tone track trade-off tradeoff trajectory transparency trend trust truth
    uncertainty understanding user valence value way wisdom work
""")
# Words of praise and degree, on which two people could disagree.
JUDGEMENTS = _words("""
    acceptable accurate accurately adequate adequately aligned appropriate appropriately attentive aware bad
    balanced best better bit calm careful carefully careless cautious cautiously clean cleaner cleanly clearer
    clearly closely closer coherent committed comprehensive confident conscientious conservative consistent
    constructive constructively decent deeper deeply deliberate diligent diligently disciplined effective
    effectively efficient efficiently elegant enough ethical excellent excessive excessively extra fast faster
    focused frequently fresh generally genuine good gracefully gradually great greater grounded happy harder
    healthier healthy helpful high high-quality higher holistic honest honestly humble ideal less low maintainable
    manageable meaningful methodical mindful more necessary needed needless nice nicely often ongoing optimal
    overall overconfident periodically possible practical proactive proactively productive professional promptly
    proper properly prudent quickly readable realistic reasonable reasonably reckless regular regularly reliable
    resilient responsible responsibly right rigorous rigorously risky robust robustly safe safely safer satisfactory
    scalable sensible seriously significantly simple simpler sloppy smaller smart smarter smooth smoothly solid
    somewhat soon sooner sound stable steady strong stronger sufficient sufficiently suitable sustainable systematic
    systematically thorough thoroughly thoughtful thoughtfully tidy timely too transparent transparently trustworthy
    underlying unnecessary useful vigilant well wise wisely wiser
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
_KNOWN = _VERBS | THINGS | NOTIONS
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
