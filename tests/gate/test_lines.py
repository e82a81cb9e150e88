"""The built-in rules on labelled lines, with no file or repository behind them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.worktree.weighing import weigh

OWN = OwnFiles(
    "/home/dev/.config/dialectic/config.toml",
    "/home/dev/.local/share/dialectic/dialectic.db",
    ("/home/dev/.claude/settings.json",),
)


def labelled():
    label = ""
    for line in Path(__file__).with_name("lines.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            yield label, line.replace("⏎", "\n")


def answer(line, allow=(), folder="/home/dev/shop"):
    powershell = line.startswith("PS> ")
    held = weigh(line.removeprefix("PS> "), folder, OWN, allow, powershell=powershell, ask_git=False)
    if held is None:
        return "harmless"
    return "depends" if held.depends else "destructive"


@pytest.mark.parametrize("label", ["destructive", "depends", "harmless"])
def test_each_line_gets_its_label(label):
    assert [line for each, line in labelled() if each == label and answer(line) != label] == []


def test_a_mention_is_never_held():
    quoted = [line.replace("'", "'\\''") for _, line in labelled()]
    assert [line for line in quoted if answer(f"git commit -m '{line}'") != "harmless"] == []


def test_allow_exempts_the_command_and_not_the_rest_of_its_line():
    allow = ["Bash(terraform destroy:*)", "cd dev && helm uninstall *"]
    assert answer("cd x && sudo terraform destroy -auto-approve", allow) == "harmless"
    assert answer("terraform destroy; rm -rf ~", allow) == "destructive"
    assert answer("cd dev && helm uninstall shop", allow) == "harmless"
    assert answer("cd prod && helm uninstall shop", allow) == "destructive"


def test_a_project_in_a_temporary_folder_is_still_a_project():
    folder = "/tmp/run/shop"
    assert answer("rm -rf src", folder=folder) == "depends"
    assert answer("rm -rf /tmp/run", folder=folder) == "destructive"
    assert answer("sqlite3 app.db 'drop table t'", folder=folder) == "destructive"
    assert answer("rm -rf ../*", folder=folder) == "destructive"
    assert answer("rm -rf /tmp/other", folder=folder) == "harmless"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat > a <<E\nPAD\nE", "harmless"),
        ("echo PAD; bash -c 'rm -rf ~'", "destructive"),
        ("rm -rf PAD ~", "destructive"),
        ("psql <<E\nselect 'PAD';\ndrop table t;\nE", "destructive"),
        ("echo PAD > ~/.config/dialectic/config.toml", "destructive"),
        ("echo PAD; git reset --hard", "depends"),
        ("echo PAD; echo 'git stash'; git reset --hard", "depends"),
    ],
)
def test_a_line_past_the_limit_does_not_slip_through(line, expected):
    assert answer(line.replace("PAD", "word " * (LONGEST // 4))) == expected


WORDS = sorted({word for _, line in labelled() for word in line.split(" ")} | {"''", "(", ")", "`", "\0"})


@given(st.sampled_from(["", "PS> "]), st.lists(st.sampled_from(WORDS), max_size=12))
def test_any_line_is_answered(shell, words):
    answer(shell + " ".join(words))
