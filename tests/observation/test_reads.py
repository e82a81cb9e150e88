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
git ls-files -z | xargs -0 -n 20 grep -l total
find . -name '*.go' -exec grep -l total {} \;
awk -F, 'NR>=10 && NR<=20 {print $1}' a.csv
grep -h import *.py | sed 's/^import \([a-z]*\).*/\1/; /^$/d'
git branch -a --contains 1a2b3c4; git tag --sort=-creatordate -l 'v*'
git remote get-url origin && git config user.name
git log -SOrder --oneline
[ -f a ] && printf '\n--- a\n' && xxd a | head
date +%F; env | grep PATH; command -v node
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
git branch --list --no-list new
git branch --merged main -d old
git tag -a v1
git remote add up ../x
git config edit
ls | xargs -I cat rm cat
ls | xargs sed -n 1p
find . -exec cat {} \; -exec rm {} \;
find . -exec sh -c 'cat a' \;
sed 's/a/b/w c' a
sed 's/a/b/e' a
sed 's/[/]/p;s/w a/b/' a
sed -n -f script a
awk '{print > "b"}' a
awk '{print | "sh"}' a
awk -f script a
awk -i inplace 1 a
xxd a b
date 01010000
env rm a
command rm a
printf -v PATH .
git
"""


@pytest.mark.parametrize("line", READS.strip().split("\n"))
def test_a_read(line):
    assert only_reads(line)


@pytest.mark.parametrize(
    "line", [*OTHERS.strip().split("\n"), "", "cat <<END\n$(rm a)\nEND", "ls\nrm a", "ls a\r#; rm a"]
)
def test_all_else_is_no_read(line):
    assert not only_reads(line)


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        (r"Get-Content .\src\app.py 2>$null | Select-Object -First 20", True),
        ("git diff; dir", True),
        (r"""cd src && rg -n 'def total\(' | select -First 5; git log --format=%h "größe (1).py" """, True),
        ("(Get-Content app.py)[10..40]", True),
        ("dir -Recurse | Where-Object Name -like '*.py'", True),
        ("(Remove-Item a).Count", False),
        ('echo "$(Remove-Item a)"', False),
        ("echo 'a\u2019; Remove-Item a; echo \u2018b'", False),
        ("dir | % Delete", False),
        ("git log --% ; cat --output=a", False),
        ("dir & ./x", False),
        ("Get-Content a | Set-Content b", False),
        ("Get-Content a > b", False),
        ("Get-Item (Remove-Item a)", False),
        ("dir | Sort-Object { $_.Delete() }", False),
        ("sort a /O b", False),
    ],
)
def test_powershell(line, reads):
    assert only_reads(line, powershell=True) is reads
