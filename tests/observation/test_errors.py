"""The lines that name an error, its headline, and its signature."""

import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectic_mcp.rules.observation.errors import error_lines, error_signature, headline

SAMPLES = {
    path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("samples").glob("*.txt"))
}
TRACEBACK = """Traceback (most recent call last):
  File "/shop/main.py", line 9, in <module>
    run(unknown_secret)
  File "/shop/cart.py", line 4, in total
    return prices[missing_item]
           ~~~~~~^^^^^^^^^^^^^^
KeyError: 'tea'
make: *** [Makefile:2: run] Error 1
"""


def signature(output: str) -> str:
    return error_signature(error_lines(output))


@pytest.mark.parametrize(
    ("name", "told", "left_out"),
    [
        ("pytest-failed", "assert 3 == 4", "total = 1 + 2"),
        ("pytest-failed-verbose", "assert 3 == 4", "test_empty"),
        ("pytest-failed-collect", "No module named 'basket'", "import basket"),
        ("unittest-failed", "AssertionError: 3 != 4", "self.assertEqual"),
        ("jest-failed", "Expected: 4 Received: 3", "1 + 2"),
        ("vitest-failed", "expected 3 to be 4", "1 + 2"),
        ("vitest-failed-unhandled", "cart is gone", "Promise.reject"),
        ("pnpm-failed-recursive", "expected 3 to be 4", "logged on purpose"),
        ("bun-failed", "Expected: 4 Received: 3", "1 + 2"),
        ("mocha-failed", "3 == 4", "is empty"),
        ("playwright-failed", "Expected: 4 Received: 3", "1 + 2"),
        ("go-failed-verbose", "total = 3, want 4", "all is well"),
        ("go-failed-json", "total = 3, want 4", "Action"),
        ("gotestsum-failed", "total = 3, want 4", "later"),
        ("go-failed-panic", "assignment to entry in nil map", "tRunner"),
        ("cargo-failed", "assertion `left == right` failed", "test empty"),
        ("rspec-failed", "cart adds up", "taxes"),
        ("rspec-failed-load", "cannot load such file -- basket", 'require "basket"'),
        ("phpunit-failed", "3 is identical to 4", "Memory"),
        ("maven-failed", "expected:<4> but was:<3>", "Scanning"),
        ("make-failed", "undeclared", "return price"),
        ("rustc-failed", "cannot find value `price`", "pub fn"),
        ("javac-failed", "cannot find symbol", "class Cart"),
        ("golangci-failed", "is not checked", "func Show"),
        ("tsc-failed-pretty", "TS2322", "const count"),
        ("ruff-failed", "I001", "import os"),
        ("eslint-failed", "'price' is not defined", "never used"),
        ("shellcheck-failed", "SC2086", "echo"),
        ("webpack-failed", "Can't resolve './basket.js'", "description file"),
    ],
)
def test_the_headline_tells_the_error_and_the_rest_is_left_out(name: str, told: str, left_out: str) -> None:
    lines = error_lines(SAMPLES[name])
    assert told in headline(lines)
    assert left_out in SAMPLES[name]
    assert left_out not in lines


def test_a_traceback_keeps_its_innermost_frame_and_no_source() -> None:
    assert error_lines(TRACEBACK).splitlines() == [
        "Traceback (most recent call last):",
        'File "/shop/cart.py", line 4, in total',
        "KeyError: 'tea'",
        "make: *** [Makefile:2: run] Error 1",
    ]
    assert headline(error_lines(TRACEBACK)) == "KeyError: 'tea'"


def test_the_tail_stands_in_where_nothing_is_recognised() -> None:
    lines = error_lines("".join(f"step {n}\n" for n in range(100)))
    assert lines.splitlines() == [f"step {n}" for n in range(85, 100)]
    assert headline(lines) == "step 99"


def test_an_unrecognised_error_is_kept_beside_the_wrappers_line() -> None:
    assert headline(error_lines("the oven is cold\nmake: *** [bake] Error 1")) == "the oven is cold"


def test_an_error_in_the_middle_of_a_long_log_is_found() -> None:
    log = "".join(f"copied file {n}\n" for n in range(2000))
    assert error_lines(f"{log}fatal: disk is full\n{log}") == "fatal: disk is full"


def test_many_errors_keep_the_first_and_the_count() -> None:
    errors = "".join(f"a.py:{n}: error: Name 'größe{n}' is not defined\n" for n in range(500))
    lines = error_lines(errors + "Found 500 errors in 1 file")
    assert len(lines.encode()) <= 2000
    assert lines.startswith("a.py:0:")
    assert lines.endswith("Found 500 errors in 1 file")


@pytest.mark.parametrize("padding", range(0, 420, 15))
def test_a_secret_is_whole_or_gone(padding: int) -> None:
    secret = "token=" + "s3cr-t" * 8
    lines = error_lines(f"Error: {'é ' * (padding // 3)}{secret} was refused")
    for text in (lines, headline(lines)):
        assert secret in text or "token" not in text


def test_the_end_of_a_private_key_is_not_kept() -> None:
    assert "QUJD" not in error_lines(f"{'QUJD' * 16}\nQUJD==\n-----END PRIVATE KEY-----")


@pytest.mark.parametrize("name", [name for name in SAMPLES if "-failed" in name])
def test_colours_and_prefixes_change_no_signature(name: str) -> None:
    decorated = "".join(f"cart:test: \x1b[31m{line}\x1b[0m\r\n" for line in SAMPLES[name].splitlines())
    assert signature(decorated) == signature(SAMPLES[name])


@pytest.mark.parametrize(
    "names",
    [
        ("pytest-failed", "pytest-failed-quiet", "pytest-failed-verbose", "pytest-failed-xdist"),
        ("go-failed", "go-failed-verbose", "go-failed-json"),
        ("vitest-failed", "vitest-failed-verbose"),
        ("tsc-failed", "tsc-failed-pretty"),
        ("gcc-failed", "make-failed"),
        ("gobuild-failed", "go-failed-compile"),
        ("rustc-failed", "cargo-failed-compile"),
    ],
)
def test_flags_and_wrappers_change_no_signature(names: tuple[str, ...]) -> None:
    (only,) = {signature(SAMPLES[name]) for name in names}
    assert only


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("src/a.ts({}): error TS2322: wrong type", "12,5", "140,17"),
        ("a.go:{}: undefined: price", "3:4", "31:14"),
        ("Error: connect ECONNREFUSED {}", "127.0.0.1:5432", "127.0.0.1:41873"),
        ("Error: listen EADDRINUSE: address already in use :::{}", "3000", "3001"),
        ("curl: (7) Failed to connect to localhost port {} ms", "3000 after 0", "3001 after 12"),
        (
            "Error: no order {}",
            "0b9f6a52-1c1e-4f0e-9d55-3c1f6f2f7a10",
            "7c1d2e3f-aaaa-4bbb-8ccc-0123456789ab",
        ),
        ("Error: upstream is down (request id: {})", "req_8Hq2LmZ", "req_p01Xyw7"),
        ("Error: upstream is down, trace={}", "a81f03", "9c22d7"),
        ("fatal: bad object {}", "9fceb02", "1a410ef"),
        ("TypeError: <Cart object at {}> is not callable", "0x7f3a2c1d9e50", "0x10a4b2f10"),
        ("Error: worker pid {} died", "4312", "977"),
        ("OSError: cannot read /tmp/{}/a.txt", "tmpk3j_x9qa", "tmpzzqwertx"),
        ("OSError: cannot read /tmp/pytest-of-me/pytest-{}/a.txt", "3", "41"),
        ("Error: gave up after {}", "3.2s", "1m4s"),
        ("{} ERROR the queue is full", "2026-03-01 10:00:00,123", "2026-03-02 11:30:09,007"),
        ("FAILED a.py::test_b\n1 failed, {}s", "8 passed in 0.2", "212 passed in 9.1"),
    ],
)
def test_the_same_error(template: str, one: str, other: str) -> None:
    assert signature(template.format(one)) == signature(template.format(other)) != ""


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("E   assert {} == 4", "3", "5"),
        ("E   assert {} == 4", "12345678", "12345679"),
        ("a.go:3:4: undefined: {}", "tmpPrice", "tmpTotal"),
        ("a.go:3:4: invalid operation: rows[{}]", "0", "1"),
        ("{}.go:3:4: undefined: price", "cart", "till"),
        ("curl: (22) The requested URL returned error: {}", "404", "500"),
        ("Error: Request failed with status code {}", "401", "403"),
        ("● cart › adds up\n\nexpect(received).toBe(expected)\n\nExpected: 4\nReceived: {}", "3", "5"),
        ("FAILED a.py::{}\n1 failed in 0.1s", "test_b", "test_c"),
        ("/shop/{}.js\n  1:7  error  'a' is not defined  no-undef", "cart", "till"),
        ('Traceback (most recent call last):\n  File "{}.py", line 1, in f\nKeyError: 1', "cart", "till"),
        ("the {} is cold", "oven", "soup"),
    ],
)
def test_another_error(template: str, one: str, other: str) -> None:
    assert signature(template.format(one)) != signature(template.format(other))


@pytest.mark.parametrize(
    "output",
    [
        "",
        "\n \n",
        "exit status 1",
        "Exit code 7",
        "FAIL",
        "1 failed, 8 passed in 0.2s",
        "make: *** [Makefile:2: all] Error 1",
        "npm error code 2\nnpm error path /shop\nnpm error command failed",
        SAMPLES["pnpm-failed"],
        SAMPLES["yarn-failed"],
        SAMPLES["mise-failed"],
        SAMPLES["bunrun-failed"],
    ],
)
def test_no_particular_error_has_no_signature(output: str) -> None:
    assert signature(output) == ""


@pytest.mark.parametrize("unit", ["a", " ", "1", "[a] ", "\x1b[", "Error: ", "\n", "=", "at "])
def test_a_hostile_line_hides_no_error(unit: str) -> None:
    # A quadratic pattern would take hours over this.
    assert "fatal: disk is full" in error_lines(unit * (1_000_000 // len(unit)) + "\nfatal: disk is full")


@given(
    st.lists(
        st.sampled_from("\n".join(SAMPLES.values()).splitlines()) | st.text(st.characters()), max_size=40
    )
)
def test_any_output_gives_a_short_clean_excerpt(output: list[str]) -> None:
    lines = error_lines("\n".join(output))
    assert len(lines.encode()) <= 2000
    assert all(unicodedata.category(character) != "Cc" for character in lines.replace("\n", ""))
    assert len(headline(lines)) <= 200
    assert "\n" not in headline(lines)
    assert isinstance(error_signature(lines), str)
