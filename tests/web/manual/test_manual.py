"""The manual as it is served: its links, its search, and the Help link of every page."""

import re
from urllib.parse import urldefrag, urljoin

import lxml.html
import pytest

from anchorlab.paths import TEMPLATES
from anchorlab.web.manual.help_links import HELP_PAGES
from anchorlab.web.manual.pages import manual_files, manual_pages, read_page, table_of_contents
from anchorlab.web.manual.search import search_manual
from tests.support.people import HTML, Site

one_database = pytest.mark.parametrize("database_url", [None])
SOURCES = {path.relative_to(TEMPLATES).as_posix(): path.read_text("utf-8") for path in TEMPLATES.rglob("*.html")}


def parent_of(template):
    extends = re.search(r'{% extends "([^"]+)"', SOURCES[template])
    return extends and extends[1]


def is_page(template):
    return template == "base/page.html" or bool(parent_of(template) and is_page(parent_of(template)))


def test_every_page_of_the_product_has_a_help_link():
    frames = {parent_of(template) for template in SOURCES}
    pages = {name for name in SOURCES if is_page(name) and name not in frames and not name.startswith("manual/")}
    assert pages == HELP_PAGES.keys()


@one_database
def test_every_link_and_picture_resolves_without_signing_in(workspace):
    client = Site(workspace).stranger()
    pages = {f"/manual/{name}": lxml.html.fromstring(client.get(f"/manual/{name}").text) for name in manual_pages()}
    links = {
        urljoin(address, link)
        for address, page in pages.items()
        for link in page.xpath("//article//@href | //article//@src | //nav//@href")
        if not link.startswith("https://")
    }
    links |= {f"/manual/{name}" for name in HELP_PAGES.values()}
    links |= {link for source in SOURCES.values() for link in re.findall(r'}}(/manual/[\w/#-]+)"', source)}

    def resolves(address, fragment):
        if address in pages:
            return not fragment or len(pages[address].xpath("//*[@id=$id]", id=fragment)) == 1
        return client.get(address).status_code == 200

    assert sorted(link for link in links if not resolves(*urldefrag(link))) == []
    assert [address for address, page in pages.items() if page.xpath("//@style")] == []


def test_the_contents_list_every_page_once():
    listed = [page.name for pages in table_of_contents().values() for page in pages]
    assert list(table_of_contents()) == ["Guide", "Reference", "Methods", "Administration"]
    assert sorted([*listed, "index"]) == sorted(manual_pages())


@one_database
def test_only_the_manuals_own_files_are_served(workspace):
    client = Site(workspace).stranger()
    assert "definition.schema.json" in manual_files() and client.get("/manual/definition.schema.json").json()
    for name in ("guide", "guide/absent", "%2e%2e/pyproject.toml", "%00"):
        assert client.get(f"/manual/{name}", headers=HTML).status_code == 404
    assert "The Anchorlab manual" in client.get("/manual", follow_redirects=True).text


def test_links_lead_to_pages_and_markup_stays_text():
    markdown = "# A\n[b](../methods/b.md#c), [code](../../README.md), [web](https://example.org/d.md) <script>"
    assert read_page("guide/a", markdown).html == (
        '<h1 id="a">A</h1>\n'
        '<p><a href="../methods/b#c">b</a>, code, <a href="https://example.org/d.md">web</a> &lt;script&gt;</p>\n'
    )


@pytest.mark.parametrize(
    ("words", "page"),
    [
        ("How do I erase a patient?", "administration/backups"),
        ("REDCAP dictionary", "reference/abstraction"),
        ("ANCHORLAB_OIDC_ISSUER", "administration/accounts"),
        ("what is an anchor", "glossary"),
        ("time zones", "reference/importing"),
    ],
)
def test_a_search_gives_the_section_about_the_words_first(words, page):
    assert search_manual(words)[0].page.name == page


def test_a_search_needs_every_word_and_its_excerpts_stay_text():
    assert search_manual("anchor zzyzx") == search_manual(" (*[ ") == []
    (match,) = search_manual("visit Explorer entities")
    assert "Anchor <mark>Explorer</mark>" in match.excerpt and "&lt;<mark>visit</mark>&gt;" in match.excerpt
