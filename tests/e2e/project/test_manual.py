"""The links of the README and the manual."""

import re

import pytest

from harness import CHECKOUT

pytestmark = pytest.mark.quick

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("doc/**/*.md")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """The anchors of the page's headings, as GitHub spells and numbers them."""
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
             for heading in re.findall(r"^#+ (.*)", prose(page), re.M)]
    return {f"{name}-{repeats}" if (repeats := names[:at].count(name)) else name
            for at, name in enumerate(names)}


def links(page):
    """The file and the anchor of each relative link."""
    for link in re.findall(r"\]\(([^)]+)\)", prose(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_resolves():
    found = [(page, *link) for page in PAGES for link in links(page)]
    assert any(anchor for _, _, anchor in found)
    assert [f"{page.name}: {file}#{anchor}" for page, file, anchor in found
            if not file.exists() or anchor and anchor not in anchors(file)] == []


def test_the_readme_links_to_every_page():
    readme = CHECKOUT / "README.md"
    assert set(PAGES) - {file for file, _ in links(readme)} == {readme}
