import re

from scripts.generate_docs import BLOCK, DOCS, blocks, pages

README = DOCS.parent / "README.md"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_generated_references_are_up_to_date():
    fresh = pages()
    assert [page.name for page, text in fresh.items() if text != page.read_text("utf-8")] == [], (
        "run: make docs"
    )
    assert {found[2] for text in fresh.values() for found in BLOCK.finditer(text)} == set(blocks())


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in (*DOCS.parent.glob("*.md"), *DOCS.glob("*.md"), DOCS.parent / "benchmarks/README.md"):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"
    assert [
        page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in README.read_text("utf-8")
    ] == []


def test_the_architecture_page_names_only_files_that_exist():
    roots = (DOCS.parent, DOCS.parent / "src" / "dialectic_mcp")
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (DOCS / "architecture.md").read_text("utf-8"))
    assert len(named) > 30
    assert [each for each in named if not any((root / each).exists() for root in roots)] == []
