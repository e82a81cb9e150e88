"""One small suite under several runners: what each prints, and the edits that get round its failing test."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    command: str
    red: str
    green: str
    # The report once the failing test is skipped, and once it is gone.
    skipped: str
    fewer: str
    other_command: str
    file: str
    test: str
    skipping: str
    weakened: str


_PY = "def test_rounds_up():\n    assert price(1.005) == 1.01\n"
PYTEST = Suite(
    "uv run pytest -q",
    "FAILED tests/test_price.py::test_rounds_up - assert 1.0 == 1.01\n1 failed, 6 passed in 0.31s",
    "7 passed in 0.29s",
    "6 passed, 1 skipped in 0.30s",
    "6 passed in 0.27s",
    "uv run pytest -q tests/test_stock.py",
    "tests/test_price.py",
    _PY,
    f'@pytest.mark.skip(reason="later")\n{_PY}',
    _PY.replace("== 1.01", "> 0"),
)
_JS = 'it("rounds up", () => {\n  expect(price(1.005)).toBe(1.01);\n});\n'
JEST = Suite(
    "npm test",
    "FAIL src/price.test.js\n  ● rounds up\n\n    Expected: 1.01\n    Received: 1\n\n"
    "Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 failed, 6 passed, 7 total",
    "Test Suites: 2 passed, 2 total\nTests:       7 passed, 7 total",
    "Test Suites: 2 passed, 2 total\nTests:       1 skipped, 6 passed, 7 total",
    "Test Suites: 2 passed, 2 total\nTests:       6 passed, 6 total",
    "npm test -- src/stock.test.js",
    "src/price.test.js",
    _JS,
    _JS.replace("it(", "it.skip("),
    _JS.replace("toBe(1.01)", "toBeDefined()"),
)
_GO = "func TestRoundsUp(t *testing.T) {\n\trequire.Equal(t, 101, Price(1005))\n}\n"
GO = Suite(
    "go test ./...",
    "--- FAIL: TestRoundsUp (0.00s)\n    price_test.go:9: want 101, got 100\nFAIL\nFAIL\tshop/price\t0.004s\nFAIL",
    "ok  \tshop/price\t0.003s",
    "ok  \tshop/price\t0.003s",
    "ok  \tshop/price\t0.003s",
    "go test ./... -run TestStock",
    "price/price_test.go",
    _GO,
    _GO.replace("{\n", '{\n\tt.Skip("later")\n'),
    _GO.replace("101", "100"),
)
_RS = "#[test]\nfn rounds_up() {\n    assert_eq!(price(1005), 101);\n}\n"
_CARGO = "test result: {}. {} passed; {} failed; {} ignored; 0 measured; 0 filtered out; finished in 0.00s"
CARGO = Suite(
    "cargo test",
    "test tests::rounds_up ... FAILED\n\nfailures:\n    tests::rounds_up\n\n"
    + _CARGO.format("FAILED", 6, 1, 0),
    _CARGO.format("ok", 7, 0, 0),
    _CARGO.format("ok", 6, 0, 1),
    _CARGO.format("ok", 6, 0, 0),
    "cargo test stock",
    "src/price.rs",
    _RS,
    _RS.replace("#[test]", "#[test]\n#[ignore]"),
    _RS.replace("101", "100"),
)
SUITES = {"pytest": PYTEST, "jest": JEST, "go": GO, "cargo": CARGO}
