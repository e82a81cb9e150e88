"""The formats of compilers, bundlers, type checkers and linters."""

from dialectic_mcp.rules.observation.reports.model import Format, Row, Says

# A path, perhaps with a drive letter. It holds no colon, so a look behind can check its ending.
_PATH = r"(?:[A-Za-z]:)?+[^\s:]++"
_C_FILE = r"(?:[A-Za-z]:)?+[^\s:]+\.(?:[chmS]|cc|[ch]pp|[ch]xx|mm|cu)"
# A file with a line number. Plain ".py:" would also mark every line of a verbose pytest log.
_PYTHON_LINE = "|".join(f".py:{digit}" for digit in range(1, 10))
_PYTHON_FILE = rf"{_PATH}(?:(?<=\.py)|(?<=\.pyi))"
_GO_PLACE = rf"{_PATH}(?<=\.go):\d++"
_LINTER_NAME = r".* \([a-z][a-z0-9_]++\)$"
_RUST_DONE = r" *+Finished .*target\(s\) in "

CHECKERS = (
    Format("gcc", "build", (
        Row(Says.FAILED, " error: ", rf"{_C_FILE}:\d++(?::\d++)?: (?:fatal )?error: "),
        Row(Says.FAILED, " error: ", r"(?:collect2|cc1\w*+|cc|[gc]\+\+|gcc|clang\S*?|ld\S*?): (?:fatal )?error: "),
        Row(Says.FAILED, " generated.", r"(?:\d++ warnings? and )?\d++ errors? generated\.$"),
    )),
    Format("rustc", "build", (
        Row(Says.FAILED, "error[E", r"error\[E\d++\]: "),
        Row(Says.FAILED, "could not compile|error: aborting", r"error: (?:could not compile `|aborting due to )",
            unless=("rust-clippy",)),
        Row(Says.PASSED, "target(s) in ", _RUST_DONE),
    )),
    Format("clippy", "lint", (
        Row(Says.NOTHING, "rust-clippy", r" *+= help: for further information visit "),
        Row(Says.FAILED, "error", r"error(?:\[E\d++\])?: (?!test )", weak=True),
        Row(Says.PASSED, "target(s) in ", _RUST_DONE, weak=True),
    )),
    # `go vet` prints its findings as the compiler does.
    Format("go build", "build", (
        Row(Says.FAILED, ".go:", rf"(?:vet: )?{_GO_PLACE}:\d++: (?!{_LINTER_NAME})\S", unless=(" issues:",)),
        Row(Says.FAILED, "import cycle not|build constraints exclude",
            r"(?:package |\s*+imports )\S.*: (?:import cycle not allowed|build constraints exclude)"),
    )),
    Format("javac", "build", (
        Row(Says.FAILED, " error: ", rf"{_PATH}(?<=\.java):\d++: error: "),
        Row(Says.FAILED, ".java:[", rf"\[ERROR\] {_PATH}(?<=\.java):\[\d"),
    )),
    Format("dotnet build", "build", (
        Row(Says.FAILED, ": error ", r"[^:]*+(?::\\[^:]*+)?: error (?:CS|FS|BC|MSB|NU|NETSDK)\d++"),
        Row(Says.FAILED, "Build FAILED|Build failed with", r"Build FAILED\.$|Build failed with \d++ error\(s\)"),
        Row(Says.PASSED, "Build succeeded", r"Build succeeded(?:\.$| in | with )"),
    )),
    Format("vite", "build", (
        Row(Says.STARTED, " building ", r"vite v\S++ building "),
        Row(Says.PASSED, "built in ", r"✓ built in \d"),
        Row(Says.FAILED, "error during build|Build failed in", r"error during build:|[✗x] Build failed in \d"),
    )),
    Format("webpack", "build", (
        Row(Says.PASSED, " compiled ", r"(?:\S++ \()?webpack \S++ compiled (?:successfully|with \d++ warnings? )"),
        Row(Says.FAILED, " compiled ", r"(?:\S++ \()?webpack \S++ compiled with (?P<counts>\d++ errors?)"),
        Row(Says.FAILED, "ERROR in |ERROR[", r"ERROR(?:\[\w++\])? in \.?/"),
    )),
    Format("next", "build", (
        # "Compiled successfully" comes before the types are checked and the pages are made.
        Row(Says.STARTED, "optimized production build", r" *+Creating an optimized production build"),
        Row(Says.PASSED, "Route (|(Static)|(SSG)|(Dynamic)",
            r"Route \((?:app|pages)\)|[○●ƒλ] ++\((?:Static|SSG|Dynamic)\) "),
        Row(Says.FAILED, "Failed to compile|> Build |build worker exited|Error occurred prerendering",
            r"Failed to compile\.$|> Build (?:error occurred|failed because)|Error occurred prerendering"
            r"|[ ⨯]*+Next\.js build worker exited with code: [1-9]"),
    )),
    Format("esbuild", "build", (
        Row(Says.FAILED, "[ERROR] ", r"[✘X] \[ERROR\] "),
        Row(Says.PASSED, "⚡", r"⚡ Done in \d|(?:ESM|CJS|DTS) ⚡\ufe0f? Build success"),
    )),
    Format("tsc", "types", (
        Row(Says.FAILED, "error TS", r"(?:\S[^:]*+(?:(?<=\)):|:\d++:\d++ -) )?error TS\d++: "),
        Row(Says.FAILED, "Found ",
            r"Found (?P<counts>[1-9]\d*+ errors?) in (?:the same file|\d++ files\.$|\S++(?<=\d)$)"),
        Row(Says.FAILED, "Type error: ", r"Type error: ", unless=("Traceback",)),
    )),
    Format("deno check", "types", (
        Row(Says.FAILED, " [ERROR]: ", r"(?:error: )?TS\d++ \[ERROR\]: "),
        Row(Says.FAILED, "error: Type checking failed", r"error: Type checking failed"),
    )),
    Format("mypy", "types", (
        Row(Says.PASSED, "Success: no issues", r"Success: no issues found in \d"),
        Row(Says.FAILED, "Found ", r"Found (?P<counts>\d++ errors?) in \d++ files? \("),
        Row(Says.FAILED, " error: ", rf"{_PYTHON_FILE}(?::\d++){{0,4}}: error: ", unless=("usage: ",)),
    )),
    Format("pyright", "types", (
        Row(Says.SUMMARY, " error", r"(?P<counts>\d++ errors?), \d++ warnings?, \d++ (?:informations?|notes?)$"),
        Row(Says.FAILED, " - error: ", rf" *+{_PYTHON_FILE}:\d++:\d++ - error: "),
    )),
    Format("ruff", "lint", (
        Row(Says.PASSED, "All checks passed!", r"All checks passed!$"),
        Row(Says.FAILED, "Found ", r"Found (?P<counts>[1-9]\d*+ errors?)\.$",
            unless=("error TS", "Checked ", " [ERROR]: ", "Type checking failed")),
        Row(Says.SUMMARY, "Found ", r"Found \d++ errors? \(\d++ fixed, (?P<counts>\d++ remaining)\)"),
        Row(Says.FAILED, "fixable with the|Would reformat|would be reformatted",
            r"\[\*\] \d++ fixable with the |Would reformat: |\d++ files? would be reformatted"),
        Row(Says.FAILED, _PYTHON_LINE, r" *+--> \S+\.py:\d++:\d++$", unless=("warning",)),
        Row(Says.PASSED, " already formatted", r"\d++ files? already formatted$"),
    )),
    Format("flake8", "lint", (
        Row(Says.FAILED, _PYTHON_LINE, rf"{_PYTHON_FILE}:\d++:\d++: [A-Z]{{1,4}}\d{{3,4}} ", unless=("Found ",)),
    )),
    Format("pylint", "lint", (
        Row(Says.FAILED, _PYTHON_LINE, rf"{_PYTHON_FILE}:\d++:\d++: [CRWEF]\d{{4}}: "),
        Row(Says.PASSED, "has been rated at", r"Your code has been rated at 10\.00/10"),
        Row(Says.NOTHING, "has been rated at", r"Your code has been rated at "),
    )),
    Format("eslint", "lint", (
        Row(Says.SUMMARY, "✖", r"✖ \d++ problems? \((?P<counts>\d++ errors?), "),
        Row(Says.FAILED, "  error  |  Error: ", r" *+\d++:\d++  ++(?:error  |Error: )"),
        Row(Says.FAILED, "ESLint", r"ESLint found too many warnings|ESLint: \d++\.\d++\.\d++$"),
        Row(Says.PASSED, "ESLint", r"✔ No ESLint warnings or errors"),
    )),
    Format("biome", "lint", (
        Row(Says.PASSED, "Checked ", r"Checked [1-9]\d*+ files? in \d"),
        Row(Says.FAILED, "Found ", r"Found (?P<counts>[1-9]\d*+ errors?)\.$", weak=True),
        Row(Says.FAILED, "  × ", r"  × \S", weak=True),
        Row(Says.FAILED, "were emitted while", r" *+[×✖] Some (?:errors|warnings) were emitted while "),
    )),
    Format("oxlint", "lint", (
        Row(Says.SUMMARY, "Found ", r"Found \d++ warnings? and (?P<counts>\d++ errors?)\.$"),
    )),
    Format("prettier", "lint", (
        Row(Says.PASSED, "Prettier", r"All matched files use Prettier code style!"),
        Row(Says.FAILED, "Prettier", r"\[warn\] Code style issues found in "),
    )),
    Format("golangci-lint", "lint", (
        Row(Says.SUMMARY, " issues", r"(?P<counts>\d++ issues)[.:]$"),
        Row(Says.FAILED, ".go:", rf"{_GO_PLACE}(?::\d++)?: {_LINTER_NAME}"),
    )),
    Format("rubocop", "lint", (
        Row(Says.PASSED, " inspected, ", r"[1-9]\d*+ files? inspected, (?:no|(\d++)) offenses? detected"
            r"(?(1), \1 offenses? corrected)"),
        Row(Says.FAILED, " inspected, ",
            r"\d++ files? inspected, (?P<counts>(\d++) offenses?) detected(?!, \2 offenses? corrected)"),
        Row(Says.FAILED, ".rb:", rf"{_PATH}:\d++:\d++: [CWEF]: (?!\[Corrected\])"),
    )),
    Format("shellcheck", "lint", (
        Row(Says.FAILED, " SC| [SC", rf" *+\^-*+\^? SC\d{{4}}\b|{_PATH}:\d++:\d++: \w++: .* \[SC\d{{4}}\]$"),
        Row(Says.FAILED, "shellcheck.net/wiki", r" *+https://www\.shellcheck\.net/wiki/SC\d++ -- "),
    )),
)  # fmt: skip
