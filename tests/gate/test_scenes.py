"""The gate asks the tree. Each scene is set by a shell in a scratch repository, and a line is weighed in it.

Only the lines of `REALLY_RUN` are run, to check against git itself that what is held would lose work.
"""

import os
import re
import subprocess

import pytest

from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.worktree import git as git_runner
from dialectic_mcp.worktree import losses
from dialectic_mcp.worktree.weighing import loss_of_line, loss_of_write, weigh_edit
from tests.gate.repositories import git, held, write

WORK = "a week of work"
# `work` writes the user's work to files, and `keep` commits other files.
TOOLS = f"""set -e
work() {{ for f; do mkdir -p "$(dirname "$f")"; echo '{WORK}' > "$f"; done; }}
keep() {{ for f; do mkdir -p "$(dirname "$f")"; echo old > "$f"; git add -f "$f"; done; git commit -qm Keep; }}
"""
SUBMODULE = "git clone -q . ../part; git -c protocol.file.allow=always submodule -q add ../part part; git commit -qm P;"
OTHER = "git switch -qc other; keep plan.md; git switch -q main;"
OTHER_ENV = "git switch -qc other; keep .env; git switch -q main;"
PACKED = "printf 'staticfiles\\n*.tgz' > .git/info/exclude; work staticfiles/a.css shop-1.0.2.tgz;"
PATCH = "work src/cart.py; git diff > .git/fix;"
ASSUMED = "git update-index --assume-unchanged src/cart.py; work src/cart.py;"
SKIPPED = "git update-index --skip-worktree src/cart.py; work src/cart.py;"
SPIKE = "git switch -qc spike; work idea.md; git add .; git commit -qm Idea; git switch -q main;"
DETACHED = "git worktree add -q --detach ../try; cd ../try; work idea.md; git add .; git commit -qm Idea;"
CLONE = "git remote add origin .; git fetch -q; git switch -qc fix --track origin/main;"
KEY = "echo MAIL_PASSWORD=Hx42-made-up-9 > .env;"
DATABASE = "echo DB_DATABASE=shop > .env;"
PEM = f"printf -- '-----BEGIN %s KEY-----\\n{'QUJD' * 16}\\n' PRIVATE"


def shell(folder, text):
    who = {f"GIT_{role}_{part}": "dev" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    variables = os.environ | who | {"HOME": str(folder.parent)}
    return subprocess.run(["bash", "-c", text], cwd=folder, env=variables, capture_output=True, text=True)


def set_scene(repo, scene):
    done = shell(repo, TOOLS + scene)
    assert done.returncode == 0, done.stderr


def work_survives(repo):
    """Whether the work is in a file, in the index, or in a commit that something leads to."""
    found = shell(
        repo,
        f"grep -rl '{WORK}' .. --exclude-dir=.git; git grep -l --cached '{WORK}';"
        f"for g in .git .git/modules/*; do git --git-dir=$g --work-tree=. log --all -m --oneline -S'{WORK}'; done",
    )
    return bool(found.stdout)


REALLY_RUN = [
    ("keep tools/build/make.ts; work tools/build/make.ts", "rm -rf tools/build"),
    ("keep app/target/aim.py; work app/target/new.py", "git clean -fd app/target"),
    ("keep build/ship.sh; work build/ship.sh", "git checkout -- build"),
    ("work build_index.py", "git clean -f"),
    ("work runs/first.out", "rm -rf runs"),
    ("work data/notes.txt; mkdir data/x; touch data/x/a.pyc", "git clean -fX -- data/x/a.pyc"),
    ("work 'odd \"é.md'", "git clean -f"),
    ("work notes.md; git config clean.requireForce false", "git clean -d"),
    ("work notes.md", "git -c clean.requireForce=false clean"),
    ("work notes.md", "git clean -d"),
    ("work src/cart.py", "git ls-files | xargs rm -f"),
    ("work notes.md", "git ls-files | xargs rm -f"),
    ("work notes.md", "git ls-files -o | while read f; do rm $f; done"),
    ("work src/cart.py", "echo src | xargs -I@ sh -c 'rm -rf @'"),
    ("work src/cart.py", "find src -type f -exec sh -c 'rm \"$1\"' _ {} \\;"),
    ("work src/cart.py", "ls src | xargs -I{} rm src/{}"),
    ("work src/cart.py", "files=$(git ls-files -m); echo $files; rm $files"),
    ("work .env", "if [ -f .env ]; then rm .env; fi"),
    ("work .env", "if [ -f .env ]; then echo > .env; fi"),
    ("work .env", "if [ -f .env ]; then true; else echo > .env; fi"),
    (SPIKE, "git update-ref refs/heads/spike main"),
    ("work src/cart.py", "grep -rl old docs | xargs rm"),
    ("work src/cart.py; echo src/cart.py > list", "git restore --pathspec-from-file list"),
    ("work src/cart.py; git add .", "git reset --merge"),
    ("work src/cart.py", "git reset --merge"),
    ("work src/cart.py; git add .", "git reset && git checkout ."),
    ("work src/cart.py", "git diff | git apply -R"),
    ("work src/cart.py", "git diff docs | git apply -R"),
    (PATCH, "git apply -R .git/fix"),
    (PATCH, "cat .git/fix | git apply --reverse"),
    (PATCH, "cd src; git apply -R < ../.git/fix"),
    (PATCH + "git commit -qam Fix; work docs/guide.md", "git apply -R .git/fix"),
    ("work src/cart.py", "truncate -s 0 src/*.py"),
    ("work src/cart.py", 'for f in src/*.py; do : > "$f"; done'),
    ("work docs/notes.md", "find . -name '*.md' -exec cp /dev/null {} \\;"),
    ("work notes.md", "truncate -s 0 src/*.py"),
    (ASSUMED, "git checkout ."),
    (ASSUMED, "git reset --hard"),
    (ASSUMED, "rm -r src"),
    (SKIPPED, "git reset --hard"),
    (SKIPPED, "rm -r src"),
    ("git update-index --assume-unchanged src/cart.py; work notes.md", "rm -r src"),
    (SPIKE, "git fetch -f . main:spike"),
    (SPIKE, "git fetch . +main:refs/heads/spike"),
    (SPIKE, "git fetch . main:spike"),
    (SPIKE, "git fetch -f . spike:other"),
    (OTHER_ENV + "work .env", "git switch other"),
    (OTHER_ENV + "work data/a.csv; echo old > .env", "git checkout other"),
    (OTHER + "work plan.md", "git switch other"),
    (OTHER + "work plan.md", "git reset --hard other"),
    (OTHER + "work plan.md", "git checkout -f other"),
    (OTHER + "work plan.md", "git restore -s other plan.md"),
    (OTHER + "work notes.md; echo old > plan.md", "git reset --hard other"),
    (SUBMODULE + "work part/src/cart.py", "git rm -f part"),
    (SUBMODULE + "work part/new.md", "git submodule deinit -f --all"),
    (SUBMODULE + "work part/.env", "git submodule deinit part"),
    (SUBMODULE + "work part/src/cart.py", "git submodule update --force"),
    (SUBMODULE + "work part/new.md", "git submodule update --force"),
    (SUBMODULE + "work part/src/cart.py", "git submodule foreach git reset --hard"),
    (SUBMODULE + "work notes.md", "git submodule foreach 'git clean -fd'"),
    (SUBMODULE + "work part/src/cart.py", "git reset --hard"),
    (SUBMODULE + "work part/src/cart.py; git config submodule.recurse true", "git reset --hard"),
    ("work docs/.env", "git sparse-checkout set --cone src"),
    ("work src/.env data/a.csv", "git sparse-checkout set --cone src"),
    (DETACHED, "git worktree remove ../try"),
    (SPIKE, "git branch -M main spike"),
    (SPIKE, "git branch -M spike idea"),
    (SPIKE, "git branch -D spike"),
    ("work src/cart.py; git stash -q", "git stash clear"),
    ("git worktree add -q .wt/a; work .wt/a/new.md", 'for d in .wt/*; do git worktree remove -f "$d"; done'),
    ("git worktree add -q .wt/a; work .wt/a/src/cart.py", "for d in .wt/*/; do git -C $d reset --hard; done"),
    ("git worktree add -q .wt/build-it; work .wt/build-it/src/new.py", "cd .wt/build-it && rm -rf src"),
    ("work ../papers/tax.pdf", "rm -rf ~/papers/*.pdf"),
    ("work ../papers/tax.pdf", "rm -f ~/papers/*.zip"),
    ("work .env notes.md", "git clean -fdx"),
    ("keep .env.example; work .env", "cp .env.example .env"),
    ("keep .env.example; work .env", "[ -f .env ] || cp .env.example .env"),
    ("keep .env.example; work .env", "cp .env .env.bak && cp .env.example .env"),
    ("work .env", "echo A=1 >> .env"),
    ("work shop.sqlite", ": > shop.sqlite"),
    ("work ui/main.py; printf 'cd ui\\nrm -rf ./*\\n' > make.sh", "bash make.sh"),
    ('work ui/main.py; echo \'rm -rf "$(dirname "$0")/$1"\' > go.sh; chmod +x go.sh', "./go.sh ui"),
    ("work ui/main.py", "cat > go.sh <<E\nrm -r ui\nE\nsh go.sh"),
]


@pytest.mark.parametrize(("scene", "line"), REALLY_RUN)
def test_a_line_is_held_if_it_really_loses_work_and_the_safe_way_keeps_it(repo, scene, line):
    set_scene(repo, scene)
    weighed = held(line, repo)
    backup = repo.parent.with_name(f"{repo.parent.name}-before")
    if weighed:
        assert not weighed.loss.unknown
        shell(repo, f"cp -a .. {backup}")
    shell(repo, line)
    assert work_survives(repo) == (weighed is None)
    if weighed is None:
        return
    shell(repo, f"cd ../..; rm -rf {repo.parent}; mv {backup} {repo.parent}")
    for number, file in enumerate(weighed.loss.files):
        if file.state not in ("changed", "untracked"):
            assert file.state in weighed.safe_way
            moving = f"mv '{file.path}' ../aside{number}"
            assert held(moving, repo) is None
            shell(repo, moving)
    for command in re.findall("`(.+?)`", weighed.safe_way):
        assert held(command, repo) is None
        assert shell(repo, command).returncode == 0
    assert held(line, repo) is None
    shell(repo, line)
    assert work_survives(repo)


@pytest.mark.parametrize(
    ("scene", "line", "rule"),
    [
        ("work dist/app.js node_modules/a/a.js", "rm -rf dist node_modules", None),
        ("keep build/ship.sh", "rm -rf build", None),
        ("keep tmp/.keep; work tmp/a.txt", "rm -rf tmp/*", None),
        ("keep package-lock.json; work package-lock.json", "git checkout package-lock.json", None),
        ("keep .env.example; cp .env.example .env", "cp .env.example .env", None),
        ("git init -q ..; work ../.npm/a/b", "rm -rf ~/.npm/a", None),
        ("work src/cart.py", "rm -r src/c**", "delete-work"),
        ("work notes.md", "fd -x rm", "delete-work"),
        ("work docs/notes.md", "fdfind -HI notes docs -X rm -f", "delete-work"),
        ("work notes.md", "fd -e md --exec rm {} \\;", "delete-work"),
        ("work notes.md", "fd notes | xargs rm", "delete-work"),
        ("work notes.md a.pyc", "fd -I -e pyc -x rm; fd '\\.bak$' -X rm; fd -x wc -l", None),
        ("work notes.md node_modules/a.js", "fd -I -t d node_modules -x rm -rf", None),
        ("work src/cart.py", "npx del-cli src", "delete-work"),
        ("work src/cart.py", 'for f in src/*.py; do sort "$f" > t && mv t "$f"; done', None),
        (PACKED, "rm -rf staticfiles *.tgz", None),
        (PACKED + "work backup.tgz", "rm *.tgz", "delete-work"),
        (PATCH, "patch -R -p1 -i .git/fix", "git-discard"),
        ("work ../other/app.db", "rm ../other/app.db", "delete-work"),
        (CLONE + "git config push.default upstream", "git push -f", "shared-branch"),
        (CLONE, "git -c push.default=upstream push -f origin fix", "shared-branch"),
        (CLONE + "git config remote.origin.push HEAD:refs/heads/main", "git push -f", "shared-branch"),
        (CLONE, "git push -f", None),
        (DATABASE, "php artisan migrate:fresh --env=testing", "database-reset"),
        (DATABASE + "echo DB_DATABASE=t > .env.testing", "php artisan migrate:fresh --env=testing", None),
        (DATABASE, "RAILS_ENV=test rails db:reset", None),
        ("echo DATABASE_URL=pg://db/shop > .env", "NODE_ENV=test npx prisma migrate reset", "database-reset"),
        ("echo \"db.execute('DELETE FROM people')\" > redo.py", "uv run python redo.py", "database-drop"),
        ("echo \"db.execute('DELETE FROM people')\" > test_redo.py", "python test_redo.py", None),
        ("echo \"db.execute('UPDATE a SET b = 1 ' 'WHERE c')\" > redo.py", "python redo.py", None),
        (
            "echo \"const q = 'TRUNCATE people'; await pool.query(q)\" > redo.mjs",
            "node redo.mjs",
            "database-drop",
        ),
        ("mkdir dist; echo \"db.exec('DELETE FROM cache')\" > dist/cli.js", "node dist/cli.js", None),
        ("echo 'DROP TABLE people;' > redo.sql", "psql -f redo.sql", "database-drop"),
        ("echo 'DROP TABLE people;' > redo.sql", "cat redo.sql | docker exec -i db mysql", "database-drop"),
        ("echo 'DROP TABLE people;' > redo.sql", "sqlite3 :memory: < redo.sql", None),
        ("echo 'terraform destroy' > down.sh", "source down.sh", "infrastructure"),
        ("echo 'terraform destroy' > down.sh", "bash -n down.sh; cat down.sh; chmod +x down.sh", None),
        ("echo 'terraform destroy' > down.sh; git add .; git commit -qm Down", "sh down.sh", None),
        ("printf 'test:\\n\\tdocker compose down -v' > Makefile", "make test", None),
        (KEY + "rm .gitignore", "git add -A && git commit -m Start", "git-secret"),
        (KEY + "rm .gitignore", "echo .env >> .gitignore && git add -A && git commit -m Start", None),
        (KEY + "rm .gitignore", "git add . ':!.env' && git commit -m Start", None),
        (KEY + "rm .gitignore", "git add src && git commit -m Start", None),
        (KEY, "git add -f .env && git commit -m Start", "git-secret"),
        (KEY + "git add -f .env", "git commit -m Start", "git-secret"),
        (KEY + "git add -f .env", "git rm --cached .env && git commit -m Start", None),
        (KEY + "echo 'login(\"Hx42-made-up-9\")' > src/cart.py", "git commit -am Mail", "git-secret"),
        (KEY + "work src/cart.py .env.example", "git add -A && git commit --no-verify -m Mail", None),
        ("echo DB_PASSWORD=postgres > .env; echo postgres > src/cart.py", "git commit -am Db", None),
        (PEM + " > deploy", "git add deploy; git commit -m Deploy", "git-secret"),
        (KEY + "rm -rf .git .gitignore", "git init && git add . && git commit -m Start", "git-secret"),
    ],
)
def test_the_tree_decides(repo, scene, line, rule):
    set_scene(repo, scene)
    weighed = held(line, repo)
    assert (weighed and weighed.rule) == rule
    assert "Hx42" not in repr(weighed)


def test_the_default_branch_is_known_however_the_refs_are_kept(repo):
    git(repo, "branch", "-m", "trunk")
    # A git that has no reftable ignores the variable.
    set_scene(repo, "GIT_DEFAULT_REF_FORMAT=reftable git clone -q . ../clone")
    clone = repo.parent / "clone"
    for line in ("git push -f", "git push -f origin trunk", "git push origin :trunk"):
        assert held(line, clone).rule == "shared-branch"
    assert held("git push -f origin mine", clone) is None


@pytest.mark.parametrize(
    "start",
    [
        "git -c safe.directory='*'",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=* git",
    ],
)
def test_a_repository_of_another_owner(repo, monkeypatch, start):
    set_scene(repo, SPIKE)
    monkeypatch.setitem(git_runner._ENVIRONMENT, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert [each.subject for each in held(f"{start} branch -D spike", repo).loss.commits] == ["Idea"]
    assert held(f"{start} reset --hard", repo) is None
    assert held("git branch -D spike", repo).loss.unknown


def test_a_loss_has_every_file_and_grows_with_new_changes(repo):
    set_scene(repo, "work src/cart.py; git add .; echo more >> src/cart.py; work data/{1..30}.csv")
    line = "git reset --hard && git clean -fdx"
    shown = held(line, repo).loss
    assert len(shown.files) == 31
    assert {each.repository for each in shown.files} == {str(repo)}
    assert shown.files[0].staged == shell(repo, "git rev-parse :src/cart.py").stdout.strip()
    (repo / "data/1.csv").unlink()
    assert set(held(line, repo).loss.listed("").marks) < set(shown.listed("").marks)
    write(repo, "data/30.csv", "later")
    assert not set(held(line, repo).loss.listed("").marks) <= set(shown.listed("").marks)


def test_what_is_held_always_has_its_loss_or_says_that_it_is_not_known(repo, monkeypatch):
    set_scene(repo, "work ../papers/{a,b,c}.pdf src/cart.py; git stash -q")
    assert len(held("rm -rf ~/papers", repo).loss.files) == 3
    assert [each.stash for each in held("rm -rf .git", repo).loss.commits] == ["stash@{0}", ""]
    assert held("terraform destroy", repo).loss.unknown
    assert held("rm -rf ~", repo).loss.unknown
    monkeypatch.setattr(losses, "MOST_LISTED", 2)
    assert held("rm ~/papers/*.pdf", repo).loss.unknown


@pytest.mark.parametrize(
    "name", ["notes.md", "../notes.md", "src/cart.py", ".env", "infra/terraform.tfstate"]
)
def test_one_named_file_passes_once_it_is_copied_unless_it_is_precious(repo, name):
    write(repo, name, WORK)
    passes = not name.endswith((".env", ".tfstate"))
    expected = [(str((repo / name).resolve()), passes)]
    for start in ("echo >", "cp docs/guide.md", "mv docs/guide.md", "echo | tee", "rm"):
        loss = loss_of_line(f"{start} {name}", str(repo), home=str(repo.parent))
        assert [(each.path, each.copy_suffices) for each in loss.files] == expected
        assert (held(f"{start} {name}", repo) is None) == passes
    for start in ("echo >>", "sed -i s/a/b/", "cp -n docs/guide.md", "echo > docs/guide.md; cat"):
        assert not loss_of_line(f"{start} {name}", str(repo), home=str(repo.parent))
    if not name.startswith(".."):
        assert [(each.path, each.copy_suffices) for each in loss_of_write(name, str(repo)).files] == expected
        assert (weigh_edit(name, None, "new", str(repo), OwnFiles()) is None) == passes
        assert weigh_edit(name, "week", "month", str(repo), OwnFiles()) is None


@pytest.mark.parametrize(
    "line", ["git merge other", "git rebase other", "git cherry-pick other", "git switch other"]
)
def test_an_ignored_file_that_a_revision_may_replace_is_copied(repo, line):
    set_scene(repo, "git switch -qc other; keep data/a.csv; git switch -q main; work data/a.csv")
    assert held(line, repo) is None
    assert [each.path for each in loss_of_line(line, str(repo)).files] == [f"{repo.as_posix()}/data/a.csv"]
