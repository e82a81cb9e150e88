import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectic_mcp.rules.gate.own_commands import operator_only
from dialectic_mcp.rules.gate.patterns import high_stakes
from dialectic_mcp.rules.shell.commands import commands


def runs(line):
    return [" ".join(each.argv) for each in commands(line) if each.program and not each.delegates]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", []),
        ("a && b || c; d | e & f\ng |& h", list("abcdefgh")),
        ("a&&b||c;d|e", list("abcde")),
        ("a\r\nb\r\n", ["a", "b"]),
        ("(a; (b)) && { c; d; }", list("abcd")),
        ('a "x $(b "y") `c`" <(d)', ["b y", "c", "d", "a x $? $? $?"]),
        ("a '$(b); c' \"d && e\" f\\;g \\$h", ["a $(b); c d && e f;g $h"]),
        ("$'\\x61' $'b\\'c'", ["a b'c"]),
        ("a \\\n  b\\\nc", ["a bc"]),
        ("a >out 2>&1 <in b &>>log", ["a b"]),
        (">out a", ["a"]),
        ("a # b; c\nd x#y ${#z}", ["a", "d x#y ${#z}"]),
        ("a <<EOF && b\nc; it's $(d)\nEOF\ne", ["a", "b", "e", "d"]),
        ("a <<'EOF'\n$(d) `e`\nEOF\nb", ["a", "b"]),
        ("a <<-X <<Y\n\tc\n\tX\nd\nY\nb", ["a", "b"]),
        ("a \"$(cat <<'EOF'\nit's ) \"\nEOF\n)\"; b", ["cat", "a $?", "b"]),
        ("if a; then b; elif ! c; then d; else e; fi", [*"abcde", "fi"]),
        ("while a; do b; done", ["a", "b", "done"]),
        ('x "$(case $y in p) a;; q|r) b;; esac)"', ["a", "q", "b", "esac", "x $?"]),
        ("A=1 B='x y' a C=2", ["a C=2"]),
        ("rtk -v a -n; rtk --ultra-compact proxy -- b; rtk summary c", ["a -n", "b", "c"]),
        ("sudo -Eu root env -u X Y=1 nice -n 5 timeout -s KILL 5s nohup time -p a -n", ["a -n"]),
        ("xargs -I {} -n1 a {}", ["a {}"]),
        ("bash -euo pipefail -c 'a; sh -c \"b | c\"'", list("abc")),
        ("eval 'a;' b", ["a", "b"]),
        ("bash <<EOF\na\nEOF", ["a"]),
        ("sh <<< 'a; b'", ["a", "b"]),
        ("echo 'a; b' | sh", ["echo a; b", "a", "b"]),
        ("find . -exec a {} \\; -print", ["find . -exec a {} ; -print", "a {}"]),
        ("X='a b'; $X c", ["a b c"]),
        ("command -v a", ["command -v a"]),
        ("a 'never closed; b", ["a never closed; b"]),
    ],
)
def test_a_line_is_split_into_what_it_runs(line, expected):
    assert runs(line) == expected


@pytest.mark.parametrize(
    "line", ["echo $((1 << 2))\nlast", "((x <<= 2))\nlast", "a ) }\nlast", "a `b #c`; last"]
)
def test_odd_syntax_does_not_swallow_what_follows(line):
    assert runs(line)[-1] == "last"


def test_depth_hides_nothing():
    quoted = documents = "git push --force"
    for level in range(9):
        quoted = f"bash -c {shlex.quote(quoted)}"
        documents = f"bash <<'E{level}'\n{documents}\nE{level}"
    for line in (quoted, documents, "$(" * 5000 + "git push --force", "eval " * 5000 + "git push --force"):
        assert "git push --force" in runs(line)


PIECES = [*"'\"`\\(){}$;&|<>#\n =a-", "$(", "<<", "$'", "bash -c ", "eval ", "sudo ", "find -exec ", "case "]
PIECES += ["python ", "-m", "uv run ", "dialectic ", "token ", "env -S ", "git ", "{ ", " }", "set pipefail"]
soup = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(soup, soup)
def test_any_text_is_read_and_cannot_hide_a_command_before_it(line, pattern):
    assert high_stakes(f"rm x\n{line}", [pattern, "rm x"])
    assert not high_stakes(line, ["rm x"])
    assert operator_only(f"dialectic resume x\n{line}")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text()))
def test_quoted_words_come_back_whole(words):
    [command] = commands(shlex.join(["program", *words]))
    assert command.argv == ("program", *words)
