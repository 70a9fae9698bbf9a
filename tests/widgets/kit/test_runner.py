import threading
from concurrent.futures import ThreadPoolExecutor

import numba

from cmpi_widget.widgets.kit import runner as runners
from cmpi_widget.widgets.kit.panels import button
from cmpi_widget.widgets.kit.runner import DRAWING, Runner
from cmpi_widget.workers import Progress

PATIENCE = 30


def blocked(runner, published):
    """Start a job that ignores cancellation, and return the event that lets it finish."""
    started, release = threading.Event(), threading.Event()

    def compute(_):
        started.set()
        release.wait(PATIENCE)
        return "old"

    runner.submit(compute, published.append)
    assert started.wait(PATIENCE)
    return release


def test_only_the_newest_request_runs_and_is_published():
    runner, published, ran = Runner(), [], []
    release = blocked(runner, published)
    runner.submit(lambda _: ran.append("middle"), published.append)
    runner.submit(lambda _: "new", published.append)
    release.set()
    assert runner.wait(PATIENCE)
    assert (published, ran, runner.status.state) == (["new"], [], "done")


def test_a_cancelled_job_publishes_nothing():
    runner, published = Runner(), []
    release = blocked(runner, published)
    runner.cancel()
    assert runner.status.state == "cancelled" and not runner.wait(0)
    release.set()
    assert runner.wait(PATIENCE)
    assert (published, runner.status.state) == ([], "cancelled")


def test_an_error_becomes_words_and_the_next_job_runs():
    runner, published = Runner(), []
    runner.submit(lambda _: int("x"), published.append)
    assert runner.wait(PATIENCE)
    assert runner.status.state == "failed" and runner.status.message.startswith("invalid literal")
    runner.submit(lambda _: 1, lambda _: {}["key"])
    assert runner.wait(PATIENCE)
    assert runner.status.message == "KeyError: 'key'"
    runner.submit(lambda _: 2, published.append)
    assert runner.wait(PATIENCE)
    assert published == [2]


def test_skipped_partial_results_are_never_computed(monkeypatch):
    monkeypatch.setattr(runners, "_SHORTEST_PAUSE", 1e9)
    runner, computed, published = Runner(), [], []

    def job(_):
        yield Progress("Preparing")
        for done in range(1, 101):
            yield Progress(
                "Work", done, 100, 1.0, done == 100, lambda k=done: computed.append(k) or k
            )

    runner.stream(job, lambda *news: published.append(news))
    assert runner.wait(PATIENCE)
    assert computed == [1, 100]
    assert published == [(1, False), (100, True)]


def test_a_quick_job_shows_its_stages_and_only_its_final_result(monkeypatch):
    for pause in ("_FIRST_PAUSE", "_STATUS_PAUSE"):
        monkeypatch.setattr(runners, pause, 1e9)
    runner, messages, published = Runner(), [], []
    runner.observe(lambda change: messages.append(change.new.message), "status")
    steps = [Progress("AB"[k // 5], k, 9, 1.0, k == 9, lambda k=k: k) for k in range(10)]
    runner.stream(lambda _: steps, lambda *news: published.append(news))
    assert runner.wait(PATIENCE)
    assert (messages, published) == (["Starting", "A", "B", "B", "Done"], [(9, True)])


def test_a_button_acts_between_two_publications():
    def free_for_another_thread():
        with ThreadPoolExecutor(1) as other:
            return other.submit(DRAWING.acquire, blocking=False).result()

    seen = []
    button("Keep", lambda: seen.append(free_for_another_thread()), "").click()
    assert seen == [False]


def test_the_status_explains_a_pause_to_compile():
    def double(x):
        return 2 * x

    double.__module__ = "cmpi_widget.kernels.compiled"
    runner, messages, published = Runner(), [], []
    runner.observe(lambda change: messages.append(change.new.message), "status")
    runner.submit(lambda _: numba.njit(double)(2), published.append)
    assert runner.wait(PATIENCE) and published == [4]
    assert "Compiling kernels; this happens once" in messages
