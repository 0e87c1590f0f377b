"""The references are complete, and the links between pages lead somewhere."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest

import smalti

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "training/README.md", *sorted((ROOT / "docs").glob("*.md"))]
# In a formatted header, what starts a line is in the namespace: a type, a constant or a function.
DECLARATION = r"^(?:(?:struct|class|enum class|using) (\w+)|\w[^(=\n]* (\w+)(?:\(| =))"


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def names_in(page):
    return set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", prose(page)))))


def anchors(page):
    """As GitHub makes them."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    name, _, anchor = unquote(link).partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_the_python_reference_has_every_name():
    assert set(smalti.__all__) - names_in(ROOT / "docs/api-python.md") == set()


@pytest.mark.parametrize("header", sorted(ROOT.glob("include/smalti/*")), ids=lambda h: h.name)
def test_the_cpp_reference_has_every_header_and_name(header):
    page = ROOT / "docs/api-cpp.md"
    assert f"(../include/smalti/{header.name})" in page.read_text()
    declared = {"".join(groups) for groups in re.findall(DECLARATION, header.read_text(), re.M)}
    assert declared
    assert declared - names_in(page) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    text = re.sub("`[^`]*`", "", prose(page))
    links = re.findall(r'(?:\]\(|\b(?:src|href)=")(?!\w+:)([^\s)"]+)', text)
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_a_broken_link_is_found():
    page = ROOT / "docs/api-cpp.md"
    assert leads_somewhere(page, "api-python.md#what-is-common")
    assert not any(leads_somewhere(page, link) for link in ("no.md", "#no", "api-python.md#no"))
