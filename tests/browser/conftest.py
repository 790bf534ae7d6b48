import pytest

from tests.browser.driver import chromium


# Not for the session: Playwright keeps an event loop running, which a board would take for a notebook's.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
