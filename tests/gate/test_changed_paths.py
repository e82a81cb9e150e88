import pytest

from dialectic_mcp.rules.shell.paths import changed_paths


def changes(line, **options):
    """Each change as a word: "-" before a deletion, and "/" after a tree. The project's folder is left out."""
    return " ".join(
        "-" * (how == "delete") + path.removeprefix("/p/") + "/" * tree
        for path, how, tree in changed_paths(line, "/p", "/h", **options)
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat a; sed -n 1p b; grep x c 2>&1 >/dev/null; ruff check .; black --check d", ""),
        ("echo x > a 2>> ~/b; echo | tee -a $HOME/c", "a /h/b /h/c"),
        ("cd src && touch ../a b; cd -; touch c", "a src/b c"),
        ("D=tests; rm -r $D/unit ${D}/*.py", "-tests/unit/ -tests/*.py/"),
        ("for f in a b; do rm $f.py; done; rm x.{c,h}", "-a.py -b.py -x.c -x.h"),
        ("rm $UNSET logs/$UNSET; cd $UNSET; rm a", "-logs/*"),
        ("sed -i.bak s/a/b/ a; sed -i '' -e x b; perl -pi -e x c", "a b c"),
        ("cp a.py b.py; cp a.py lib/; mv c.py d.py", "b.py lib/a.py -c.py/ d.py/"),
        ("ln -sf a b.txt; truncate -s 0 c; dd if=d of=e; install -m 644 f g.sh", "b.txt c e g.sh"),
        ("git -C lib rm a; git rm --cached b; git checkout main; git checkout -- c", "-lib/a c/"),
        ("git restore --staged a; git restore -s HEAD b", "b/"),
        ("prettier --write a.ts; ruff format tests; gofmt -l .", "a.ts tests/"),
        ("find a -name '*.o' -delete; find b -exec sed -i x {} +", "-a/**/*.o/ b/**/*"),
        ("find a -name '*.o' | xargs rm", "-a/**/*.o"),
        ("patch -p1 <<E\n--- a/x.c\n+++ b/x.c\nE", "x.c"),
        ("python - <<E\np = 'a'\nopen('r').read()\nopen(p, 'w')\nPath('b').write_text('')\nE", "a b"),
        ("""node -e "fs.writeFileSync('a', ''); fs.rmSync('b')" """, "a -b/"),
    ],
)
def test_what_a_line_changes(line, expected):
    assert changes(line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (r"Set-Content -Path tests\a.py -Value x; 'x' | Out-File b", "tests/a.py b"),
        (r"$d = 'C:\data'; Remove-Item $d -Recurse -Force; del a, b", "-C:/data/ -a -b"),
        (r"ri $env:USERPROFILE\x; Remove-Item y -WhatIf; Get-Content z > $null", "-/h/x"),
    ],
)
def test_powershell(line, expected):
    assert changes(line, powershell=True) == expected


def test_a_subshell_keeps_its_folder_and_another_machine_its_files():
    assert changes("(cd a; touch b); sh -c 'cd c; touch d'; { cd e; }; touch f") == "a/b c/d e/f"
    assert changes("ssh box 'rm a' > b; docker exec web rm /c; touch d") == "b d"
