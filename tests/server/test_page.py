"""The page, in Chromium."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from bert_crf.server.schemas import MAX_CHARACTERS

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI must install chromium"
    with sync_playwright() as playwright:
        # Playwright's own flags already turn off background networking, updates and sync.
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        yield page


def submit(page, text):
    page.get_by_label("Text").fill(text)
    page.get_by_role("button", name="Tag").click()


def test_entities_are_marked_in_place_and_text_stays_text(page, start, tagger):
    url, requests, errors = str(start(tagger.predict).base_url), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(url)
    lines = ["😀𠮷今天去杭州，看见李明", "", "<img src=x onerror=alert(1)>&amp;去北京"]
    submit(page, "\n".join(lines))
    entities = [entity for found in tagger.predict(lines) for entity in found]
    expect(page.get_by_role("status")).to_have_text(f"{len(entities)} entities")
    marks = [f"{entity.text}{entity.label} {entity.score:.2f}" for entity in entities]
    assert page.locator("mark").all_text_contents() == marks
    assert any(re.fullmatch(r"杭州LOC \d\.\d\d", mark) for mark in marks)
    page.locator("mark small").evaluate_all("labels => labels.forEach(label => label.remove())")
    assert page.locator("main p").all_text_contents() == lines
    assert all(request.startswith(url) for request in requests)
    assert not errors


def test_the_page_asks_for_the_key_and_shows_refusals(page, start, gate):
    page.goto(str(start(gate, key="secret").base_url))
    status, key = page.get_by_role("status"), page.get_by_label("API key")
    expect(key).to_be_hidden()
    submit(page, "好")
    expect(status).to_contain_text("API key")
    key.fill("secret")
    key.press("Enter")
    expect(status).to_have_text("0 entities")
    submit(page, "a" * (MAX_CHARACTERS + 1))
    expect(status).to_contain_text("at most 100,000 characters")
    expect(page.locator("main")).to_be_hidden()
