"""Chromium, for the tests marked `browser`. They need the dependency group `browser`, and run with `-m browser`."""

import shutil

import pytest

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium. Playwright downloads none of its own."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        pytest.fail(f"None of {PROGRAMS} is on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A tab of 1280 × 720, with nothing kept from other tests."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context.new_page()
