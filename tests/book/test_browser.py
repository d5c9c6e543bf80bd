"""The rendered book in Chromium. Requests that would leave the machine are noted and blocked."""

import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from playwright.sync_api import sync_playwright

from seqrec.book import chapters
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


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book") / "html"
    render_book({}, folder)
    (folder / "alone.html").write_text(render_page(chapters.published("rouge")), "utf-8")
    return folder


@pytest.fixture(scope="module")
def address(html):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=html)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, address):
    """A phone's screen. Whatever goes wrong behind the page fails the test."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []

    def block(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(address), block)
    page.on("response", lambda r: r.status >= 400 and faults.append(f"{r.status}: {r.url}"))
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    yield page
    page.close()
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

    links = set(page.locator("a[href]").evaluate_all("all => all.map(a => a.href)"))
    for link in (urlsplit(link) for link in links if link.startswith(address)):
        target = (html / unquote(link.path[1:])).read_bytes()
        assert not link.fragment or f'id="{unquote(link.fragment)}"'.encode() in target, link
    assert not name.startswith("notebooks") or f"{address}_sources/{name}.ipynb" in links


def test_search_finds_a_chapter(page, address):
    page.goto(address)
    page.wait_for_url("**/book/index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[name=q]:visible").fill("subsequence")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='notebooks/rouge.html']").first.click()
    page.wait_for_url("**/notebooks/rouge.html*")
    assert "ROUGE" in page.locator("article").inner_text()


def test_the_menu_opens_on_a_phone(page, address):
    page.goto(f"{address}book/index.html")
    page.locator("button.primary-toggle:visible").first.click()
    page.locator("nav a[href$='rouge.html']:visible").first.click(timeout=10_000)
    page.wait_for_url("**/notebooks/rouge.html")
