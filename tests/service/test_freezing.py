"""What is frozen of a working tree, and the diff that is made of it."""

import hashlib
import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import diffs, frozen
from dialectic_mcp.worktree import changes
from tests.projects import BUGGY, TAX, Project

LONG = "".join(f"line {number}\n" for number in range(40))


@pytest.fixture
def project(tmp_path):
    files = {"tax.py": TAX, "long.txt": LONG, "old name.txt": "as it was\n", ".gitignore": "*.log\n"}
    return Project(tmp_path / "shop", files)


def freeze(project, revision="HEAD"):
    return changes.freeze(str(project.folder), revision)


def test_the_diff_makes_the_tree_of_the_base(project, tmp_path):
    project.git("checkout", "-q", "-b", "work")
    project.write({"long.txt": None, "docs/moved.txt": LONG.replace("line 7\n", "seven\n")})
    project.commit()
    project.git("checkout", "-q", "main")
    project.write({"later.txt": "not ours\n"})
    project.commit()
    project.git("checkout", "-q", "work")
    project.write({"tax.py": BUGGY, "new/[a].py": "x = 1\n", "old name.txt": None, "run.log": "ignored\n"})
    work = freeze(project, "main")
    named = {each.path: each.renamed_from for each in work.files}
    assert named == {"docs/moved.txt": "long.txt", "new/[a].py": None, "old name.txt": None, "tax.py": None}
    project.git("worktree", "add", "-q", "--detach", str(tmp_path / "base"), work.base)
    subprocess.run(["git", "apply"], input=work.diff.encode(), cwd=tmp_path / "base", check=True)
    for each in work.files:
        made = tmp_path / "base" / each.path
        assert each.digest == (hashlib.sha256(made.read_bytes()).hexdigest() if made.exists() else None)
    project.commit()
    assert freeze(project, "main").version == work.version


def test_what_no_reviewer_could_read_is_named_and_not_shown(project):
    project.write(
        {"logo.png": b"\x89PNG\0", "uv.lock": "pins\n", "dump.csv": "a,b\n" * 300_000, ".env": "A=b\n"}
    )
    project.write({"sneaky.py": "# @generated\nsteal()\n"})
    Project(project.folder / "nested", {"inner": "text\n"})
    work = freeze(project)
    assert {each.path: each.withheld for each in work.files} == {
        ".env": "secret",
        "dump.csv": "large",
        "logo.png": "binary",
        "nested": "repository",
        "sneaky.py": None,
        "uv.lock": "generated",
    }
    assert (list(work.texts), work.diff.count("\nNot shown: ")) == (["sneaky.py"], 5)
    project.write({"logo.png": b"\x89PNG\0\0"})
    assert frozen.after(work, freeze(project)).since_diff.splitlines()[-1] == "Not shown: binary"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX: links")
def test_no_link_is_followed(project, tmp_path):
    project.write({"folder/file": "inside\n"})
    project.commit()
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("private words\n")
    project.write({"folder/file": None})
    (project.folder / "folder").rmdir()
    (project.folder / "folder").symlink_to(tmp_path / "outside")
    (project.folder / "link").symlink_to(tmp_path / "outside/file")
    work = freeze(project)
    assert [each.mode for each in work.files] == ["120000", None, "120000"]
    assert "private words" not in work.diff


def test_with_no_commit_everything_is_new_also_after_the_first_one(tmp_path):
    project = Project(tmp_path / "new")
    project.write({"tax.py": TAX})
    work = freeze(project)
    assert (work.base, work.texts["tax.py"].new) == (None, TAX)
    project.commit()
    assert freeze(project, frozen.NO_COMMIT).version == work.version


def test_a_later_round_shows_what_was_taken_back_and_what_is_new(project):
    project.write({"tax.py": BUGGY, "long.txt": LONG + "more\n"})
    first = freeze(project)
    project.write({"tax.py": TAX, "old name.txt": "as it is\n"})
    assert frozen.after(first, freeze(project)).since == {
        "tax.py": frozen.Versions(BUGGY, TAX),
        "old name.txt": frozen.Versions("as it was\n", "as it is\n"),
    }


@pytest.mark.parametrize("revision", ["nowhere", "--output=x", "main..HEAD", "^HEAD", "HEAD:tax.py", "a\0b"])
def test_an_unknown_revision_is_refused(project, revision):
    with pytest.raises(Refusal) as caught:
        freeze(project, revision)
    assert caught.value.code == "invalid_argument"


def test_a_diff_that_is_too_long_is_refused_and_not_cut(project):
    project.write({f"part{number}.txt": "some plain words\n" * 9000 for number in range(3)})
    with pytest.raises(Refusal, match=r"part0\.txt") as caught:
        freeze(project)
    assert caught.value.code == "too_large"


lines = st.lists(st.sampled_from("abcdefghijkl"), max_size=25)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(lines, lines)
def test_the_edits_make_the_new_text_of_the_old(old, new):
    made = list(old)
    for edit in reversed(diffs.edits(old, new)):
        made[edit.old_start : edit.old_end] = new[edit.new_start : edit.new_end]
    assert made == new
    assert diffs.edits(old, old) == []


def test_freezing_leaves_no_copy_of_a_file(project, scratch_home):
    project.write({"tax.py": BUGGY})
    freeze(project)
    assert [each for each in scratch_home.rglob("*") if each.is_file()] == []


def test_work_inside_a_submodule_is_named(project, tmp_path):
    Project(tmp_path / "library", {"a.py": "A = 1\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    project.commit()
    assert freeze(project).files == ()
    project.write({"lib/a.py": "A = 2\n"})
    [edited] = freeze(project).files
    assert (edited.path, edited.withheld, edited.digest) == ("lib", "repository", edited.base_digest)
    project.git("-C", "lib", "commit", "-qam", "A step")
    [moved] = freeze(project).files
    assert moved.digest != moved.base_digest
    project.commit()
    assert freeze(project, "HEAD~1").files == (moved,)
    project.git("submodule", "deinit", "-q", "-f", "lib")
    assert freeze(project, "HEAD~1").files == (moved,)
