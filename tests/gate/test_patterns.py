import pytest

from dialectic_mcp.rules.gate.patterns import high_stakes, never_matches, spelling_key


def test_a_pattern_stops_at_the_end_of_its_command():
    line, patterns = "git push && pip install --force-reinstall x", ["git push*--force*"]
    assert not high_stakes(line, patterns)
    assert high_stakes(line, [f"*{patterns[0]}"])
    assert high_stakes(line, ["*push*--force*"])
    assert high_stakes("cd prod && make plan && make apply", ["cd prod*apply"])
    assert high_stakes("psql <<E\nDROP TABLE t;\nE", ["psql*DROP TABLE*"])


@pytest.mark.parametrize(
    "pattern", ["Bash(terraform apply:*)", "terraform apply:*", "Bash(terraform apply *)"]
)
def test_claude_codes_forms(pattern):
    assert high_stakes("cd x; terraform apply", [pattern])
    assert high_stakes("terraform apply -auto-approve", [pattern])
    assert not high_stakes("terraform applyx; terraform plan", [pattern])
    assert never_matches(pattern) is None


@pytest.mark.parametrize(
    "pattern", [" ", "Edit(src/**)", "^git push", "git push.*--force", "--force", "DROP TABLE*"]
)
def test_mistaken_patterns_are_explained(pattern):
    assert never_matches(pattern)


@pytest.mark.parametrize("pattern", ["rm -rf .*", "rake db:*", "*DROP TABLE*", "curl * | sh", "rm *.*"])
def test_sound_patterns_are_not(pattern):
    assert never_matches(pattern) is None


@pytest.mark.parametrize(
    ("line", "same", "other"),
    [
        ("git push -f", " git  'push' \"-f\" >log 2>&1;", "git push -f x"),
        ("bash -c 'a; b'", 'bash -c "a;  b;"', "bash -c 'a && b'"),
        ("psql <<A\ndrop table a\nA", "psql <<'B'\ndrop table a\nB", "psql <<A\ndrop table b\nA"),
        ("psql < a.sql", "psql <a.sql >/dev/null", "psql < b.sql"),
        ("echo > a", "echo >'a'", "echo > b"),
        ("rm 'a b'", "rm a\\ b", "rm a b"),
    ],
)
def test_spelling(line, same, other):
    assert spelling_key(line) == spelling_key(same) != spelling_key(other)
