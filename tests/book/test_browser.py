"""The rendered book in Chromium. Requests that would leave the machine are noted and blocked."""

import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
import yaml
from playwright.sync_api import sync_playwright

from seqrec.book import chapters
from seqrec.book.page import phrase, table
from seqrec.book.render import render_book
from seqrec.book.single import render_page

TOC = yaml.safe_load((chapters.ROOT / "_toc.yml").read_text("utf-8"))
PAGES = [TOC["root"], *(page["file"] for part in TOC["parts"] for page in part["chapters"])]
# What a reader sees, less the code, in which dollars and backslashes are at home.
PROSE = """() => {
    const main = document.querySelector('article, main').cloneNode(true);
    main.querySelectorAll('pre, code, mjx-container, script').forEach(each => each.remove());
    return main.textContent;
}"""
# Each table that is wider than the room it has, as it stands before and after scrolling.
WIDE_TABLES = """async () => {
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
    const tables = [...document.querySelectorAll('main table')];
    const wide = tables.filter(table => table.offsetWidth > table.parentElement.offsetWidth + 1);
    return wide.map(table => {
        const box = table.parentElement, room = box.getBoundingClientRect();
        const [label, value] = [...table.rows].at(-1).cells;
        const value_is_whole = value.getBoundingClientRect().right <= room.right + 1;
        box.scrollLeft = box.scrollWidth;
        return {
            table: table.innerText.slice(0, 60),
            value_is_whole,
            scrolls: box.scrollLeft > 0,
            says_so: box.previousElementSibling.checkVisibility(),
            label_is_pinned: label.getBoundingClientRect().left >= room.left - 1,
        };
    });
}"""
CUT_FORMULAS = """() => [...document.querySelectorAll('main mjx-container > svg')]
    .filter(formula => formula.getBoundingClientRect().right > innerWidth)
    .map(formula => formula.closest('section').id)"""
BANNER = "Re-run with k=5."
ODD = r"<b>a</b> $\alpha$ \(x\) *b* {c}`d`"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[offline, "--disable-background-networking"]
        )


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book") / "html"
    render_book({}, folder, BANNER)
    (folder / "alone.html").write_text(render_page(chapters.published("rouge")), "utf-8")
    (folder / "odd.html").write_text(render_page(odd_chapter()), "utf-8")
    return folder


def odd_chapter():
    """A table that no phone can hold, and a user's text beside a real formula."""
    wide = table(pd.DataFrame(1 / 3, ["a label"], [f"score {n}" for n in range(12)]))
    sentence = phrase("It is {name}, and $x$.", name=ODD)
    shown = {"text/html": wide._repr_html_()}, {"text/markdown": sentence.markdown}
    outputs = [nbformat.v4.new_output("display_data", data) for data in shown]
    cell = nbformat.v4.new_code_cell("odd", outputs=outputs)
    return nbformat.v4.new_notebook(cells=[cell], metadata=chapters.source("rouge").metadata)


@pytest.fixture(scope="module")
def address(html):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=html)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def phone(browser):
    """One tab for all the tests, which keeps the theme's scripts compiled."""
    return browser.new_page(viewport={"width": 390, "height": 800})


@pytest.fixture
def page(phone, address):
    """A phone's screen. Whatever goes wrong behind the page fails the test."""
    faults = []
    listeners = {
        "request": lambda r: r.url.startswith(address) or faults.append(f"outside: {r.url}"),
        "response": lambda r: r.status >= 400 and faults.append(f"{r.status}: {r.url}"),
        "pageerror": lambda error: faults.append(f"script error: {error}"),
    }
    for event, listener in listeners.items():
        phone.on(event, listener)
    yield phone
    for event, listener in listeners.items():
        phone.remove_listener(event, listener)
    assert not faults


@pytest.mark.parametrize("name", [*PAGES, "alone"])
def test_a_page_is_whole(page, address, html, name):
    page.goto(f"{address}{name}.html")
    page.evaluate("window.MathJax?.startup?.promise")
    assert not re.findall(r"\\[a-zA-Z(\[]+|\$\S[^$\n]*\$|\{glue\S*", page.evaluate(PROSE))
    assert page.locator("mjx-container").count() == page.locator("span.math, div.math").count()
    assert page.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0

    images = page.locator("main img").evaluate_all("all => all.map(i => [i.alt, i.naturalWidth])")
    assert all(" " in alt and width for alt, width in images)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not [each for each in page.evaluate(WIDE_TABLES) if not all(each.values())]
    assert not page.evaluate(CUT_FORMULAS)

    links = set(page.locator("a[href]").evaluate_all("all => all.map(a => a.href)"))
    for link in (urlsplit(link) for link in links if link.startswith(address)):
        target = (html / unquote(link.path[1:])).read_bytes()
        assert not link.fragment or f'id="{unquote(link.fragment)}"'.encode() in target, link
    assert not name.startswith("notebooks") or f"{address}_sources/{name}.ipynb" in links


def test_a_wide_table_scrolls_and_a_users_text_is_no_formula(page, address):
    page.goto(f"{address}odd.html")
    page.evaluate("MathJax.startup.promise")
    (wide,) = page.evaluate(WIDE_TABLES)
    assert all(wide.values())
    assert f"It is {ODD}, and" in page.locator("main").inner_text()
    assert page.locator("mjx-container").count() == 1


@pytest.mark.parametrize(
    ("query", "answer"),
    [("session gap", "book/logs.html"), ("how to save a model", "book/saved_models.html")],
)
def test_search_puts_the_manuals_answer_in_the_first_three_hits(page, address, query, answer):
    page.goto(f"{address}search.html?q={query}")
    page.get_by_text("Search finished").wait_for()
    hits = page.locator("#search-results li > a").evaluate_all("all => all.map(a => a.pathname)")
    assert f"/{answer}" in hits[:3]


def test_search_finds_a_chapter(page, address):
    page.goto(address)
    page.wait_for_url("**/book/index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[name=q]:visible").fill("subsequence")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='notebooks/rouge.html']").first.click()
    page.wait_for_url("**/notebooks/rouge.html*")
    assert "ROUGE" in page.locator("article").inner_text()


def test_a_rerun_says_so_at_the_top(page, address):
    page.goto(f"{address}book/index.html")
    page.get_by_text(BANNER).wait_for(timeout=10_000)


def test_the_menu_opens_on_a_phone(page, address):
    page.goto(f"{address}book/index.html")
    page.locator("button.primary-toggle:visible").first.click()
    page.locator("nav a[href$='rouge.html']:visible").first.click(timeout=10_000)
    page.wait_for_url("**/notebooks/rouge.html")
