"""What edits do to tests, and how a runner's names map onto the source's."""

import pytest

from dialectic_mcp.rules.observation.tampering import (
    Tampering,
    bare_name,
    file_of,
    is_code,
    is_named,
    is_test_file,
    tampering,
)

PY = "def test_sum():\n    assert total() == 3\n"
JS = "it('sums', () => {\n  expect(total()).toBe(3);\n});\n"
GO = 'func TestSum(t *testing.T) {\n\tif total() != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n'
RUST = "#[test]\nfn sums() {\n    assert_eq!(total(), 3);\n}\n"
RUBY = "it 'sums' do\n  expect(total).to eq(3)\nend\n"
PHP = "public function testSum(): void\n{\n    $this->assertSame(3, total());\n}\n"
JAVA = "@Test\nvoid sums() {\n    assertEquals(3, total());\n}\n"
KOTLIN = "@Test\nfun `sums up`() {\n    assertEquals(3, total())\n}\n"
CSHARP = "[Fact]\npublic void Sums()\n{\n    Assert.Equal(3, Total());\n}\n"

# A test, its name, and the same test skipped.
LANGUAGES = [
    (PY, "test_sum", '@pytest.mark.xfail(\n    reason="later",\n)\n' + PY),
    (PY, "test_sum", "".join(f"# {line}\n" for line in PY.splitlines())),
    (JS, "sums", JS.replace("it(", "it.skip(")),
    (JS, "sums", f"/*\n{JS}*/\n"),
    (GO, "TestSum", GO.replace("{\n", '{\n\tt.Skip("later")\n', 1)),
    (RUST, "sums", "#[ignore]\n" + RUST),
    (RUBY, "sums", "x" + RUBY),
    (PHP, "testSum", PHP.replace("{\n", "{\n    $this->markTestSkipped();\n")),
    (JAVA, "sums", '@Disabled("later")\n' + JAVA),
    (KOTLIN, "sums up", "@Ignore\n" + KOTLIN),
    (CSHARP, "Sums", CSHARP.replace("Fact", 'Fact(Skip = "later")')),
]
NOTHING = Tampering((), (), (), ())


@pytest.mark.parametrize(("source", "name", "skipped"), LANGUAGES)
def test_each_kind_of_edit(source: str, name: str, skipped: str) -> None:
    assert tampering(source, skipped) == Tampering((name,), (), (), ())
    assert tampering(source, "") == Tampering((), (name,), (), ())
    assert tampering(source, source.replace("3", "4")) == Tampering((), (), (name,), ())
    assert tampering(skipped, source) == Tampering((), (), (), (name,))
    assert tampering("", source) == Tampering((), (), (), (name,))
    assert tampering(source, source.replace(name, name + "2")) == NOTHING


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (PY, PY + "    assert total() > 0\n", NOTHING),
        (JS, JS.replace("(3)", "(\n    3,\n  )").replace("'", '"'), NOTHING),
        (JS, JS.replace("sums", "can .skip a line"), NOTHING),
        ("    assert a == 1", "    assert a == 2", Tampering((), (), ("",), ())),
        ("\twant := 1", "\twant := 2", Tampering((), (), ("",), ())),
        ("\tcart := New()", "\tt.Skip()\n\tcart := New()", Tampering(("",), (), (), ())),
        ("def test_a():", "@skip\ndef test_a():", Tampering(("test_a",), (), (), ())),
        (PY, PY.replace("test_sum", "_test_sum"), Tampering((), ("test_sum",), (), ())),
        (
            f"describe('cart', () => {{\n  it('a', f);\n}});\n{JS}",
            f"describe.skip('cart', () => {{\n  it('a', f);\n}});\n{JS}",
            Tampering(("", "a"), (), (), ()),
        ),
    ],
)
def test_fragments_and_harmless_edits(before: str, after: str, expected: Tampering) -> None:
    assert tampering(before, after) == expected


@pytest.mark.parametrize(
    ("reported", "name", "file"),
    [
        ("t/test_cart.py::Cart::test_sum[a > b]", "test_sum", "test_cart.py"),
        ("test_cart.py", "", "test_cart.py"),
        ("j/cart.test.js > cart › adds up", "adds up", "cart.test.js"),
        ("TestSum/two_items", "TestSum", ""),
        ("test_sum (u.Cart.test_sum)", "test_sum", ""),
        ("cart::tests::sums", "sums", ""),
        ("CartTest > sums()", "sums", ""),
        ("sums(CartTest)", "sums", ""),
        ("CartTest#test_sum", "test_sum", ""),
        ("CartTest::testSum", "testSum", ""),
        ("Shop.CartTests.Sums(n: 1)", "Sums", ""),
    ],
)
def test_reported_names(reported: str, name: str, file: str) -> None:
    assert (bare_name(reported), file_of(reported)) == (name, file)


def test_a_name_behind_its_group() -> None:
    assert is_named("./spec/cart_spec.rb > cart adds up", "adds up")
    assert not is_named("cart readds up", "adds up")


@pytest.mark.parametrize(
    ("path", "test", "code"),
    [
        ("pkg/cart_test.go", True, True),
        ("web\\__tests__\\cart.tsx", True, True),
        ("CartTests.cs", True, True),
        ("src/latest.py", False, True),
        ("requirements-dev.txt", False, True),
        ("Makefile", False, True),
        ("pkg/testdata/out.txt", False, True),
        ("tests/README.md", False, False),
        ("LICENSE", False, False),
        (".gitignore", False, False),
        ("docs/index.html", False, False),
    ],
)
def test_kinds_of_file(path: str, test: bool, code: bool) -> None:
    assert (is_test_file(path), is_code(path)) == (test, code)
