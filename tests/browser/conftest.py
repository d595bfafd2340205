"""A real browser: the Chromium on PATH, driven by Playwright."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.staff import PASSWORD, employ

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(pristine):
    chromium = shutil.which("chromium")
    assert chromium, "These tests need `chromium` on PATH."
    # Playwright's sync API keeps an idle event loop on this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, site):
    """Fails the test on a script error, a dialog, a blocked resource or a request to anywhere but the site."""
    faults = []
    with browser.new_context(base_url=site.url, viewport={"width": 1360, "height": 860}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(site.url) or faults.append(request.url))
        page.on("response", lambda got: "/static/" in got.url and got.status >= 400 and faults.append(got.url))
        yield page
    assert faults == []


@pytest.fixture
def sign_in(page):
    def sign_in(role):
        employ(role, "ops")
        page.goto("/")
        page.get_by_label("Username").fill("ops")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()

    return sign_in
