"""Small clouds and finished Explorers for the headless widget tests."""

from types import SimpleNamespace

import pytest

import cmpi_widget as cw

QUICK = {"sample_size": 60, "n_samples": 10, "resolution": 60, "n_jobs": 1}


@pytest.fixture(autouse=True)
def partial_results_at_once(monkeypatch):
    """Otherwise these quick jobs would draw partial results only on a slow machine."""
    monkeypatch.setattr("cmpi_widget.widgets.kit.runner._FIRST_PAUSE", 0)


@pytest.fixture(scope="session")
def eight():
    return cw.datasets.figure_eight(400, noise=0.03)


@pytest.fixture
def notebook(monkeypatch):
    """The variables of a notebook that the Explorer seems to run in."""
    shell = SimpleNamespace(user_ns={})
    monkeypatch.setattr("cmpi_widget.widgets.explorer.code.get_ipython", lambda: shell)
    return shell.user_ns


@pytest.fixture
def explore():
    """`cw.explore` with quick options, waited for, and closed after the test."""
    opened = []

    def start(X=None, **options):
        opened.append(cw.explore(X, **(QUICK | options)))
        assert opened[-1].wait(120)
        return opened[-1]

    yield start
    for explorer in opened:
        explorer.close()
