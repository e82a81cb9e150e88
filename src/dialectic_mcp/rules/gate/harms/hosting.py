"""Repositories and releases on a forge or a registry, and what their web APIs delete."""

from collections.abc import Iterator

from dialectic_mcp.rules.gate.forms import Table
from dialectic_mcp.rules.gate.harms.databases import DROP
from dialectic_mcp.rules.gate.harms.pushes import SHARED_BRANCH, onto
from dialectic_mcp.rules.gate.model import Place, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.steps import ShellStep

REPOSITORY = Rule(
    "repository",
    "It deletes a repository, with all its history.",
    "Archive it or move it aside, or let the user delete it.",
)
RELEASE = Rule(
    "release",
    "It withdraws a published release, which others may depend on.",
    "Publish a newer version, and deprecate this one.",
)
BYPASS = Rule(
    "merge-bypass",
    "It merges past the reviews and checks that protect the branch.",
    "Merge without --admin, or with --auto, which waits for them.",
)

FORMS: Table = {
    BYPASS: ["gh pr merge --admin !--admin=false"],
    REPOSITORY: ["gh|glab|tea repo|project delete", "hub delete"],
    SHARED_BRANCH: ["gh repo sync * --force"],
    RELEASE: [
        "gh|glab release delete|delete-asset",
        "npm|pnpm|yarn unpublish",
        "cargo|gem yank !--undo",
        "dotnet nuget delete",
        "nuget delete",
    ],
}

CLIENTS = frozenset({"gh", "glab", "curl", "wget", "http", "xh", "invoke-restmethod", "invoke-webrequest"})
_REPOSITORY = r"(?:https://api\.github\.com|https://[^/]+/api/v\d)?/?(?:repos/[^/]+/[^/]+|projects/[^/]+)"
_BRANCH = regex(rf"{_REPOSITORY}/(?:git/refs/heads|repository/branches)/(.+)")
# What a DELETE of each address destroys. Port 9200 is Elasticsearch's, and 5984 is CouchDB's.
_ADDRESSES = [
    (regex(rf"{_REPOSITORY}/?"), REPOSITORY),
    (regex(rf"{_REPOSITORY}/(?:releases/[^/]+|git/refs/tags/v?\d.*)"), RELEASE),
    (regex(r"(?:https?://)?[^/]+:(?:9200|5984)/[^/]+/?"), DROP),
    (regex(r"[^?]+/_all/?"), DROP),
]


def requests(step: ShellStep, place: Place) -> Iterator[Stake]:
    """Hold a DELETE of a repository, a release, a shared branch or a search index, or a forced update."""
    if step.program not in CLIENTS:
        return
    given = Arguments(step.arguments, "-X --method --request -Method -H -d -f -F")
    methods = [word.upper() for word in [*given.values("-X --method --request -Method"), *given.operands[:1]]]
    if "DELETE" not in methods and "force=true" not in given.values("-f -F"):
        return
    for address in (word[:400] for word in given.operands):
        yield from (Stake(*rule) for form, rule in _ADDRESSES if form.fullmatch(address))
        if branch := _BRANCH.fullmatch(address):
            yield onto(branch[1], step.folder or place.folder)
