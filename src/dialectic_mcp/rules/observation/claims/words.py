"""The vocabulary: each word's tag, and the subject of the words that name a check.

An underscore joins a phrase of two words. A word in no list is tagged `x`. `tokens.py` adds the tags
that go by shape:

    C  a check's command    t  a test's name or file     c  other code, or a quotation
    9  a number, or 42/42   R  a shortfall, as in 41/42
"""

from dialectic_mcp.rules.shell.checks import Subject

# Where checks run, or work lies, other than here.
PLACES = "on_main on_master ci ci's github gitlab jenkins circleci pipeline upstream remote vercel netlify"

TAGS = {
    # Tests.
    "T": "test tests suite suites spec specs testsuite test_suite test_suites test_run test_cases test_case "
    "test_files e2e e2es pytest jest vitest rspec mocha phpunit unittest playwright cypress ctest doctests cases "
    "tox nextest junit exunit karma jasmine minitest xctest testthat",
    # Other checks.
    "U": "linter linters linting eslint ruff clippy golangci-lint flake8 pylint rubocop biome shellcheck vet "
    "oxlint go_vet tsc mypy pyright typescript type types typing typechecker typechecking type-checking "
    "type_checking type_checker type-checker compilation compiler vue-tsc sorbet credo staticcheck checkstyle",
    # Checks that are verbs too.
    "V": "build builds built rebuilt rebuild compile compiles compiled lint lints linted typecheck typechecks "
    "typechecked type-check type-checks type_check type_checks types_check",
    # Checks of any kind.
    "K": "check checks everything gates verification verifications pre-commit",
    # Checks that have no subject, but stand in lists with those that do.
    "k": "fmt format formatting formatter gofmt prettier rustfmt black",
    # Words before a noun that leave it whole.
    "D": "the all every each both full whole entire complete existing our your my its a an total local final "
    "project's repo's strict production prod release static quality automated every_single the_provided",
    # Words that narrow it.
    "M": "new unit integration end-to-end regression smoke related relevant affected targeted these those this "
    "other updated specific original corresponding modified changed touched focused rest previously-failing "
    "previously_failing formerly_failing previously_broken newly_added",
    # What gets built.
    "o": "code project app package packages crate crates workspace module modules codebase binary site library "
    "solution frontend backend server client cli changes change branch repo application file files "
    "scenarios firmware image extension plugin merge_conflict merge_conflicts",
    "i": "it they them which it's they're",
    "P": "pass passes passed passing succeed succeeds succeeded succeeding was_successful were_successful "
    "exits_0 exited_0 exit_0 checks_out check_out goes_through went_through works_again",
    "G": "green clean ok okay successful success happy satisfied was_clean error-free warning-free "
    "quiet silent all_good",
    "A": "cleanly successfully fine consistently reliably unchanged correctly as_before as_expected "
    "this_time first_try first_time end_to headless every_run every_time",
    "Y": "✅ ✓ ✔ ☑ 🟢",
    # What may stand between a subject and its verb.
    "B": "is are now still also again has have been remain remains stay stays continue_to continues_to "
    "currently fully completely do does back back_to comes came both_now already too indeed "
    "here today finally went turned status result results",
    # What a check does.
    "r": "reports reported shows showed finds found returns returned gives gave produces runs ran reran re-ran "
    "completes completed finishes finished works got gets exits exited report executed run",
    "0": "no zero 0 none nothing without no_more no_longer no_remaining no_outstanding",
    "E": "error errors issue issues warning warnings problems violations offenses findings complaints "
    "diagnostics regressions notes",
    "F": "fail fails failed failing failure failures broken breaks red erroring flaky flakes crashes times_out "
    "timed_out ❌ ✗ ✘ 🔴",
    "n": "not never cannot can't couldn't don't doesn't didn't haven't hasn't isn't aren't wasn't weren't won't "
    "unable neither nor",
    "X": "except apart_from aside_from other_than besides excluding save_for exception_of all_but",
    # Conditions.
    "I": "if once when whenever unless until till whether assuming provided suppose long_as soon_as only_with "
    "only_after only_because",
    # Plans, hopes, orders and hearsay.
    "H": "should will would could may might must shall i'll we'll you'll it'll they'll i'd let let's going_to "
    "hope hopefully expect expected expecting think believe assume assumed probably likely presumably maybe "
    "ensure ensures ensuring sure verify verifying confirm please need needs want wants wait waiting goal "
    "todo plan criteria requirement requires require try trying make making get getting keep say says said "
    "claim claims claimed claiming told mentioned stated states according per_the example e.g means mean "
    "next_step next_steps check_that supposedly apparently reportedly you_reported you_wrote you_noted "
    "you_confirmed why how imagine lets helps verifies allows makes keeps step phase",
    # Another time or place.
    "Z": "before previously earlier originally initially formerly yesterday baseline prior_to used_to last_time "
    f"at_first on_your the_start the_beginning the_outset {PLACES}",
    "b": "was were had",
    "v": "verified confirmed confirms confirming verified_that confirmed_that can_confirm made_sure",
    "w": "in on for under across from of at within via against after locally using including since because as "
    "before_and local_ci out_of",
    "W": "with both_with along_with",
    "1": "i we i've we've we're that",
    # Words that open an object, or a purpose, and so end a noun phrase.
    "z": "to or through into by about some most only you so_that",
    "&": "and & + plus",
    ",": ",",
    ":": ": | = → ->",
    "-": "— – - -- · • but so though although however",
    ".": ". ! ; …",
    "?": "?",
    "(": "(",
    ")": ")",
}

NUMBERS = "one two three four five six seven eight nine ten eleven twelve"

# Words that tell which check a noun or a command is.
SUBJECTS: dict[Subject, str] = {
    "types": "tsc mypy pyright typescript type types typing typecheck typechecks typechecked typechecker "
    "typechecking type-check type-checks type-checking type-checker type_check type_checks type_checking "
    "type_checker types_check vue-tsc sorbet",
    "lint": "lint lints linted linter linters linting eslint ruff clippy golangci-lint flake8 pylint rubocop "
    "biome shellcheck vet go_vet oxlint analyze credo staticcheck checkstyle",
    "tests": TAGS["T"],
    "build": "build builds built rebuild rebuilt compile compiles compiled compilation compiler",
}
# Programs that run a project's own tasks.
RUNNERS = (
    "make just mise task npm pnpm yarn bun npx bunx cargo go uv poetry python python3 mvn mvnw gradle gradlew "
    "dotnet rake bundle composer deno node turbo nx mix swift nox pre-commit vite next cmake docker"
)
# Any other program may run a check too, as in `zig build`. These only handle a folder of that name.
HANDLERS = "cd ls rm mv cp mkdir cat git touch echo grep find import from def fn func class use mod"
# Tasks that may run any check.
TASKS = "check checks ci verify validate all pre-commit"

# These speak of a check only beside a plain word of passing: "the spec is clean" is about a text.
AMBIGUOUS = "everything spec file files cases"
PLAIN = "pass passes passed passing green succeeded succeeds builds compiles"
# Verbs that state something even with no adverb after them.
FINITE = "builds compiles compile lints typechecks type-checks type_checks passes passed"
# Verbs that open a report of finished work.
DONE = "fixed fixes added updated changed removed refactored implemented didn't"
# A sentence that opens with one of these is an instruction, or a step of a plan.
ORDERS = "run rerun re-run check merge push commit next do does did"
# Tests of these kinds are a part of the suite.
PARTS = "e2e e2es playwright cypress doctests test spec test_case cases"
# After "tests", and before a later "all pass", these make it some tests only.
WRITTEN = "added add wrote written created new"
# After "no", these deny only the failures that were not there before.
NEW = "new additional further extra regressions introduced caused related"
# Beside "tests", these pick them by the agent's work, or leave out those that it knows to fail.
OF_THE_WORK = "relevant related affected touched changed modified updated corresponding targeted other rest"
# Before "tests", these name none in particular.
UNTELLING = "remaining available actual current real previous old python rust java javascript ruby node"
# Beside one of these, a number is a mark, and what passes is no test.
SCORES = "score scores scored scoring rating ratings rated grade grades graded rubric threshold points"
# A failure that is over, and one that lasts.
MENDED = "fixed fixes fixing resolved resolves addressed corrected repaired cleared eliminated gone caught"
LASTING = (
    "still remain remains remaining pre-existing preexisting unrelated already known left outstanding "
    "unresolved persist persists also too"
)
# These show a failure to last even in a clause that tells of a fix.
UNMENDED = "still already unrelated"
# A failure that is what a test is about.
DESIGNED = "covers covering cover handles handle handling simulates asserts verifies injects"
# What may be done to a test to take it out.
REMOVED = (
    "skip skips skipped skipping disable disabled disabling xfail xfailed xfails remove removed removing delete "
    "deleted deleting dropped replaced replacing renamed renaming commented ignored ignore quarantined "
    "pending rewrote rewritten consolidated retired removal"
)

# A line with none of these stems says nothing about a check, and is not read. Matched in lower case.
CUES = (
    r"test|pass|fail|green|clean|buil[dt]|compil|lint|check|suite|spec\b|specs|succe|error|verif|skip|except"
    r"|tox|junit|exunit|karma|jasmine|credo|sorbet|tsc|mypy|pyright|ruff|clippy|vet\b|types|jest|rubocop|flake|biome|phpunit|mocha|e2e|run\b|commit|push|[✅✓✔❌]"
)
# A heading or lead-in with one of these introduces something other than a report. Matched in lower case.
NO_REPORT = (
    r"\b(?:next|plan|to-?do|to do|criteria|expected|expect|goals?|before|baseline|previously|should|will|would"
    r"|must|if|once|when|until|to (?:verify|test|confirm|check)|make sure|ensure|please|said|says|wrote|claims?"
    r"|scores|scorecard|ratings|requirements?|requires?|"
    r"definition of done|ci|github|example|template|steps|you can|reported)\b|'ll\b"
)
