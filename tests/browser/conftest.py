"""One JupyterLab and one Chromium for all browser tests, and a notebook page for each."""

import os

import pytest

from tests.browser.lab import Lab, chromium_path, running_lab


@pytest.fixture(scope="session")
def lab_session(tmp_path_factory):
    if chromium_path() is None:
        reason = "no Chromium or Chrome on PATH (or in CMPI_BROWSER) for the browser tests"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    with running_lab(tmp_path_factory.mktemp("lab")) as session:
        yield session


@pytest.fixture
def lab(lab_session: Lab):
    """The running JupyterLab. Its pages and kernels are closed after each test."""
    yield lab_session
    lab_session.reset()
