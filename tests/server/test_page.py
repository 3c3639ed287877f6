"""Every page, in one Chromium. While it is open ``asyncio.run`` fails, so they share a file."""

import os
import random
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from bert_crf.core.spans import Entity, Example, Span
from bert_crf.evaluation.analysis import analyse
from bert_crf.pages.html import write_report
from bert_crf.pages.notebook import as_html
from bert_crf.server.schemas import MAX_CHARACTERS

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs chromium")
expect.set_options(timeout=60_000)

LABELS = "labels => labels.map(label => getComputedStyle(label, '::before').content)"
COPIED = "node => (getSelection().selectAllChildren(node), getSelection().toString())"


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI must install chromium"
    with sync_playwright() as playwright:
        # Playwright's own flags already turn off background networking, updates and sync.
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def submit(page, text):
    page.get_by_label("Text").fill(text)
    page.keyboard.press("Control+Enter")


def test_entities_are_marked_in_place_and_text_stays_text(page, start):
    found = [Entity(2, 4, "LOC", "北京", 1, forced=True), Entity(2, 6, "ORG", "北京大学", 0.9)]
    client = start(lambda texts: [found if "北京" in text else [] for text in texts])
    url, requests = str(client.base_url), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    lines = ["😀𠮷北京大学的", "", "<img src=x onerror=alert(1)>&amp;"]
    submit(page, "\n".join(lines))
    expect(page.get_by_role("status")).to_have_text("2 entities")
    assert page.locator("mark").all_text_contents() == ["北京大学", "北京"]
    assert page.locator("[data-label]").evaluate_all(LABELS) == ['"LOC rule"', '"ORG 0.90"']
    assert page.locator("main p").all_text_contents() == lines
    assert page.locator("main p").first.evaluate(COPIED) == lines[0]
    assert all(request.startswith(url) for request in requests)


def test_a_result_always_belongs_to_the_text_above_it(page, start, gate):
    page.goto(str(start(gate).base_url))
    status, lines = page.get_by_role("status"), page.locator("main p")
    submit(page, "好" * 2999 + "\n" + "等" * 2999)
    expect(status).to_have_text("Tagging… 1 of 2 lines")
    page.keyboard.press("Escape")
    expect(status).to_have_text("Cancelled. Only the first 1 of 2 lines are tagged.")
    submit(page, "等" * 2999)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    submit(page, "新")
    expect(status).to_have_text("0 entities")
    gate.opened.set()
    expect(lines).to_have_text(["新"])
    page.keyboard.type("x")
    expect(lines).to_have_count(0)
    expect(status).to_be_empty()


def test_the_page_asks_for_the_key_and_takes_more_than_one_request_holds(page, start, gate):
    page.goto(str(start(gate, key="secret").base_url))
    status, key = page.get_by_role("status"), page.get_by_label("API key")
    expect(key).to_be_hidden()
    submit(page, "好")
    expect(status).to_have_text("Enter this server's API key.")
    for given, answer in [("秘密", "That API key is wrong."), ("secret", "0 entities")]:
        key.fill(given)
        key.press("Enter")
        expect(status).to_have_text(answer)
    paste = "(box, text) => { box.value = text; box.form.requestSubmit() }"
    page.get_by_label("Text").evaluate(paste, "好\n" * 10_000)
    expect(page.locator("main p")).to_have_count(10_001)
    page.get_by_label("Text").evaluate(paste, "好\n" + "a" * (MAX_CHARACTERS + 1))
    expect(status).to_have_text("Line 2 is too long. A line may have at most 100,000 characters.")
    expect(page.locator("main")).to_be_hidden()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The address of a report on 450 texts with overlapping spans, and its analysis."""
    rng = random.Random(0)

    def spans():
        extents = [sorted(rng.sample(range(0, 13, 3), 2)) for _ in range(2)]
        return tuple(sorted({Span(*extent, rng.choice("ABCDEFG")) for extent in extents}))

    gold = [Example("字" * rng.randrange(12, 90), spans(), "f", line) for line in range(450)]
    predicted = [spans() for _ in gold]
    analysis = analyse(gold, predicted)
    path = tmp_path_factory.mktemp("report") / "report.html"
    with path.open("w", encoding="utf-8") as stream:
        write_report(analysis, gold, predicted, stream, title="Report")
    return path.as_uri(), analysis


def test_a_reports_tables_fit_sort_and_lead_to_their_errors(page, report):
    url, analysis = report
    page.goto(url)
    status, scores = page.get_by_role("status"), page.get_by_role("region", name="Scores")
    assert scores.evaluate("table => table.scrollWidth <= table.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    scores.get_by_role("button", name="F1").press("Enter")
    by_f1 = sorted(analysis["types"], key=lambda name: analysis["types"][name]["f1"])
    assert scores.locator(".chip").all_text_contents() == by_f1
    counts = page.locator(".confusion a").evaluate_all(
        """links => links.filter((_, index) => index % 5 === 0).map(link => {
            link.click();
            return [link.text, document.querySelector("output").value.split(" ")[0]];
        })"""
    )
    assert len(counts) > 10
    assert all(in_table == in_list for in_table, in_list in counts)
    page.go_back()
    expect(status).to_contain_text(f"{counts[-2][0]} error")


def test_a_report_keeps_its_filter_and_its_place(page, report):
    url, analysis = report
    page.goto(url)
    page.get_by_label("Kind").select_option("boundary")
    page.get_by_role("button", name="Next").press("Enter")
    page.evaluate("scrollBy(0, 9000)")
    in_view = "document.elementFromPoint(200, 400).closest('article').firstElementChild.innerText"
    before = page.evaluate(in_view)
    page.reload()
    assert page.evaluate(in_view) == before
    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_role("status")).to_contain_text(f"{analysis['errors']['boundary']} errors")
    assert page.evaluate(in_view) == before


def test_the_notebooks_own_elements_keep_their_look(page):
    own = '<div id="own"><p class="text">a <mark>b<small data-label="c">d</small></mark></p></div>'
    looks = "nodes => nodes.map(node => JSON.stringify({...getComputedStyle(node)}))"
    page.set_content(own)
    before = page.locator("#own *").evaluate_all(looks)
    page.set_content(own + as_html("去杭州", [Entity(1, 3, "LOC", "杭州", 0.5)]))
    assert page.locator("#own *").evaluate_all(looks) == before
    assert page.locator(".bert-crf").inner_text() == "去杭州"
