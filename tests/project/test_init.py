"""What `dialectic init` proposes. The instructions are model-written."""

import re

import pytest

from dialectic_mcp.project import rules_file
from dialectic_mcp.rules.conditions.proposals import proposals
from dialectic_mcp.rules.errors import Refusal
from tests.project.team import user


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("- **NEVER** edit `src/gen/` by hand. It is generated.", ["do not edit `src/gen/**`"]),
        (
            "NOTE: Do not run\r\n`npm publish` or `git push`.",
            ["do not run `npm publish`", "do not run `git push`"],
        ),
        (
            "## Rules\n1. `make check` must pass before committing",
            ["`make check` passes before `git commit`"],
        ),
        ("Always run `make test` before pushing.", ["`make test` passes before `git push`"]),
        (
            "Before you commit, run `npm run lint` and `npm test`.",
            ["`npm run lint` passes before `git commit`", "`npm test` passes before `git commit`"],
        ),
        ("Never edit files in `migrations/`", ["do not edit `migrations/**`"]),
        ("Run `make test` or `make quick` before pushing.", []),
        ("Run `make test` before pushing to main.", []),
        ("Run `pytest <file>` before committing.", []),
        ("Never run `make test` before pushing.", []),
        ("If you change Go code, run `go vet` before committing.", []),
        ("Never run `git push` to main.", []),
        ("Never run `git push`. The exception is a release.", []),
        ("Do not edit `docs/` unless you are asked to.", []),
        ("## During a freeze\n\n### Rules\n\n- Do not edit `api/`", []),
        ("When you fix a test:\n\n- Be brief\n- Do not edit `src/`", []),
        ("- For hotfixes\n  - Never run `make deploy`", []),
        ("Never run `pytest` directly.", []),
        ("Don't run `pytest`; use `uv run pytest`.", []),
        ("Do not run `cargo test`.\n\n```sh\ncargo test -p core\n```", []),
        ("```\nNever run `git push`\n```", []),
        ("Do not forget to edit `CHANGELOG.md`.", []),
        ("Never edit `packages/<name>/dist/`.", []),
    ],
)
def test_only_what_the_source_plainly_says_is_proposed(text, terms):
    assert [each.term for each in proposals(text)] == terms


def test_the_proposals_are_commented_out_and_load_once_they_are_not(repo, monkeypatch):
    (repo / "CLAUDE.md").write_bytes("Never edit `vendor/`.\r\n".encode("utf-8-sig"))
    (repo / "AGENTS.md").write_text('Never edit `vendor/`.\n\nDo not run `git commit -m "wip"`.')
    monkeypatch.chdir(repo / "src")
    user("init")
    file = repo / ".dialectic.toml"
    assert rules_file.read(str(file)) == rules_file.ProjectRules()
    taken = rules_file.parse("", re.sub(rb'# (?=")', b"", file.read_bytes()))
    assert [each.text for each in taken.terms] == [
        "do not edit `vendor/**`",
        'do not run `git commit -m "wip"`',
    ]
    with pytest.raises(Refusal):
        user("init")
