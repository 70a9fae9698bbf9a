"""A notebook shows its widget's last result when the page, the kernel or both have gone."""

import base64

import pytest

from tests.browser.lab import saved_notebook, until

pytestmark = pytest.mark.browser

# Loading waits for `gate`, so that a test decides when a run ends.
GATED = """
import pathlib, threading, time, cmpi_widget as cw
gate = threading.Event()
class Gated:
    def __init__(self, X):
        self.X = X
    def __array__(self, dtype=None, copy=None):
        assert gate.wait(120)
        return self.X
def finish():
    while not pathlib.Path("closed").exists():
        time.sleep(0.05)
    gate.set()
    explorer.wait()
    pathlib.Path("finished").touch()
finisher = threading.Thread(target=finish, daemon=True)
eight, circle = cw.datasets.figure_eight(400, noise=0.03), cw.datasets.circle(400)
explorer = cw.explore(Gated(eight), sample_size=100, n_samples=12, resolution=60, n_jobs=1)
explorer"""
QUICK = """
import cmpi_widget as cw
cw.explore(cw.datasets.circle(300), sample_size=60, n_samples=10, resolution=60, n_jobs=1)"""


def saved_still(lab, name):
    return saved_notebook(lab.root / name).cells[0].outputs[-1].data


def picture(page, words):
    return page.locator(f".cmpi-still img[alt*='{words}']")


def assert_only_the_picture_shows(page, words):
    picture(page, words).wait_for(state="visible")
    assert picture(page, words).evaluate("image => image.decode().then(() => image.width)") > 500
    assert page.locator(".jp-OutputArea-child:visible").count() == 1


def test_the_last_result_survives_reloads_a_restart_and_reopening(lab):
    page = lab.open(name := lab.write_notebook(GATED))
    lab.command(page, "notebook:run-all-cells")

    # A reload during the first run. The save that came before the picture is completed.
    page.wait_for_selector(".cmpi-running")
    lab.command(page, "docmanager:save")
    lab.reload(page)
    page.wait_for_selector(".cmpi-running")
    lab.evaluate(page, "gate.set()")
    until(lambda: "image/png" in saved_still(lab, name), "the first picture")
    first = saved_still(lab, name)
    assert "2 loops" in first["text/plain"]
    assert not page.locator(".cmpi-still").is_visible()

    # A second run, which ends while no page is open.
    lab.evaluate(page, "[gate.clear(), explorer.model.open(Gated(circle)), finisher.start()]")
    page.close()
    (lab.root / "closed").touch()
    until((lab.root / "finished").exists, "the second run")
    page = lab.open(name)
    page.locator(".cmpi-final", has_text="1 loop").wait_for()
    picture(page, "1 loop").wait_for(state="attached")
    lab.command(page, "docmanager:save")
    last = saved_still(lab, name)
    assert "1 loop" in last["text/plain"]
    assert base64.b64decode(last["image/png"]) != base64.b64decode(first["image/png"])

    lab.restart_kernel(page)
    assert_only_the_picture_shows(page, "1 loop")
    assert lab.errors == []
    lab.reset()
    page = lab.open(name)
    page.get_by_text("model not found").wait_for(state="attached")
    assert_only_the_picture_shows(page, "1 loop")


def test_notebook_7_shows_the_widget_and_then_its_picture(lab):
    pytest.importorskip("notebook")
    page = lab.open(lab.write_notebook(QUICK), interface="notebooks")
    lab.command(page, "notebook:run-all-cells")
    page.locator(".cmpi-final", has_text="1 loop").wait_for()
    picture(page, "1 loop").wait_for(state="attached")
    assert not page.locator(".cmpi-still").is_visible()
    lab.shut_down_kernel(page)
    assert_only_the_picture_shows(page, "1 loop")


def test_voila_shows_the_widget_alone(lab):
    with lab.served_by_voila(QUICK) as page:
        page.locator(".cmpi-final", has_text="1 loop").wait_for()
        assert page.locator(".jp-OutputArea-child:visible").count() == 1
