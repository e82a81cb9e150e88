"""Which shell lines only read. No line here is run."""

import pytest

from dialectic_mcp.rules.shell.reads import only_reads

READS = r"""
git diff
git --no-pager -C web log --oneline -5 -- src
git show HEAD@{1}:app.py | head -40
git status --short && git branch -vv; git stash list
cat $HOME/notes.txt 2>/dev/null || echo none
cd src && grep -rn 'rm -rf' . 2>&1 | sort | uniq -c
/usr/bin/ls -la *.py
rg --pretty 'a{1,2}$' src
find . -name '*.py' -not -path './.venv/*' | wc -l
sed -n '10,40p' app.py
sed -n '/^def total/,/^$/p' app.py
jq '.scripts | keys' < package.json
"""
OTHERS = r"""
pytest
./ls
cat a > b
cat a >> b
cat a >&b
cat a &> b
cat <> a
> a
cat a | tee b
ls; rm a
ls & ls
ls $(rm a)
ls "`rm a`"
diff <(./old) new
ls() { cat a; }
echo ${PATH:=.}
PAGER=./x git log
sudo cat a
ls | xargs rm
bash -c ls
find . -delete
find . -execdir rm {} +
find . -fprintf out %p
find . -{delete,print}
find . $ACTION
sed -i 1p a
sed -n 1p a -i
sed -n '1w b' a
sed '1e rm a' a
awk 'BEGIN { system("rm a") }'
sort -ro a a
sort --out=a a
sort -t -- -o a
uniq a b
rg --pre ./x a
fd -x rm
tree -o a
git diff --output=a
git log --outp a
git -c core.pager=./x log
git grep -Orm a
git branch -D old
git branch new
git tag v1
git stash
git reflog expire --all
git config user.name x
git checkout .
git
"""


@pytest.mark.parametrize("line", READS.strip().split("\n"))
def test_a_read(line):
    assert only_reads(line)


@pytest.mark.parametrize("line", [*OTHERS.strip().split("\n"), "", "cat <<END\n$(rm a)\nEND", "ls\nrm a"])
def test_all_else_is_no_read(line):
    assert not only_reads(line)


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        (r"Get-Content .\src\app.py 2>$null | Select-Object -First 20", True),
        ("git diff; dir", True),
        ("Get-Content a | Set-Content b", False),
        ("Get-Content a > b", False),
        ("Get-Item (Remove-Item a)", False),
        ("dir | Sort-Object { $_.Delete() }", False),
        ("sort a /O b", False),
    ],
)
def test_powershell(line, reads):
    assert only_reads(line, powershell=True) is reads
