"""The Explorer in a real JupyterLab. Every wait is for a condition."""

import base64
import io

import psutil
import pytest
from PIL import Image

from tests.browser.lab import saved_notebook, until

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=window.attacked=1>"
RINGS = f"""
import numpy as np, pandas as pd, cmpi_widget as cw
small, large = (cw.datasets.circle(300, noise=0.03, seed=seed) for seed in (1, 2))
X = pd.DataFrame(np.vstack([small, 2 * large + (6, 0)]), columns=[{HOSTILE!r}, "v"])
X["kind"] = np.repeat([{HOSTILE!r}, "=1+1"], 300)
explorer = cw.explore(X, sample_size=100, n_samples=20, n_jobs=1)
explorer"""
ENDLESS = """
import os, cmpi_widget as cw
explorer = cw.explore(cw.datasets.circle(5000), sample_size=300, n_samples=1000, n_jobs=2)
explorer"""


def type_into(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def wait_for_facts(page, words):
    page.locator(".cmpi-headline", has_text=words).wait_for()


def spot_on_screen(lab, page, feature):
    birth, persistence = lab.evaluate(page, f"explorer.result.image.spots[{feature}].tolist()")
    x0, x1, y0, y1 = lab.evaluate(page, "list(map(float, explorer.result.image.extent))")
    box = page.locator(".cmpi-image svg image").bounding_box()
    across, down = (birth - x0) / (x1 - x0), (y1 - persistence) / (y1 - y0)
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def brightness(page, x, y):
    shot = page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
    return Image.open(io.BytesIO(shot)).convert("L").getpixel((0, 0))


def test_views_are_linked_and_a_saved_notebook_keeps_a_picture(lab):
    page = lab.run(RINGS, width=1080)
    page.wait_for_selector(".cmpi-final")
    assert "2 loops" in page.locator(".cmpi-answer").inner_text()
    dashboard = page.locator(".cmpi-dashboard")
    assert dashboard.evaluate("e => e.clientWidth <= 900 && e.scrollWidth <= e.clientWidth")

    # The brightest spot is painted where the axes say, on a dark ground.
    def painted():
        box = page.locator(".cmpi-image svg image").bounding_box()
        corner = brightness(page, box["x"] + 4, box["y"] + 4)
        return corner < 60 and brightness(page, *spot_on_screen(lab, page, 0)) > 200

    until(painted, "the image")
    page.mouse.click(*spot_on_screen(lab, page, 1))
    page.locator(".cmpi-cloud", has_text="Loop 1:").wait_for()
    rows = page.locator(".cmpi-table input")
    until(rows.nth(1).is_checked, "the table's row")
    assert lab.evaluate(page, "explorer.selected") == 1

    page.locator(".cmpi-table .widget-radio-box label").first.click()
    page.locator(".cmpi-cloud", has_text="Loop 0:").wait_for()
    page.get_by_role("button", name="Open", exact=True).click()
    page.locator(".cmpi-graph", has_text="20 members").wait_for()

    type_into(page, "Sample size", "lots")
    assert "'lots'" in page.locator(".cmpi-failed").inner_text()
    type_into(page, "Sample size", "90")
    wait_for_facts(page, "20 samples of 90")
    page.wait_for_selector(".cmpi-final")

    page.get_by_role("button", name="Export").click()
    page.get_by_role("button", name="Table as CSV").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download cmpi.csv").click()
    assert download.value.path().read_text().startswith("feature,prevalence,")
    line = page.locator(".cmpi code", has_text="cw.").inner_text()
    assert "cw.cmpi(X, sample_size=90, n_samples=20)" in line

    assert page.locator(".cmpi-cloud .axislabel").first.text_content() == HOSTILE
    assert HOSTILE in page.locator(".cmpi-cloud .cmpi-caption").inner_text()
    assert page.evaluate("window.attacked") is None
    assert lab.errors == []

    still = ".jp-RenderedImage img"
    page.wait_for_function(f"document.querySelector('{still}')?.naturalWidth > 500")
    assert not page.locator(still).is_visible()
    lab.command(page, "docmanager:save")
    name = page.evaluate("jupyterapp.shell.currentWidget.context.path")
    outputs = saved_notebook(lab.root / name).cells[0].outputs
    assert Image.open(io.BytesIO(base64.b64decode(outputs[-1].data["image/png"]))).width > 500
    lab.reset()
    lab.open(name).locator(still).wait_for(state="visible")


def test_a_run_streams_yields_to_changes_and_dies_with_its_kernel(lab):
    page = lab.run(ENDLESS)
    page.locator(".cmpi-running", has_text="left").wait_for()
    picture = page.locator(".cmpi-image svg image")
    page.wait_for_selector(".cmpi-image .cmpi-ramp")
    first = picture.get_attribute("href")
    until(lambda: picture.get_attribute("href") != first, "a sharper picture")
    assert lab.evaluate(page, "explorer.result is None")

    type_into(page, "Sample size", "80")
    wait_for_facts(page, "1000 samples of 80")
    type_into(page, "Samples", "12")
    page.wait_for_selector(".cmpi-final")
    assert lab.evaluate(page, "[explorer.result.sample_size, explorer.result.pairs]") == [80, 66]

    type_into(page, "Samples", "2000")
    wait_for_facts(page, "2000 samples of 80")
    page.get_by_role("button", name="Cancel").click()
    page.wait_for_selector(".cmpi-cancelled")
    wait_for_facts(page, "12 samples of 80")
    assert lab.evaluate(page, "explorer.runner.wait(60) and explorer.result.pairs") == 66

    page.locator(".cmpi-bar").get_by_role("button", name="Run").click()
    wait_for_facts(page, "2000 samples of 80")
    assert lab.errors == []
    workers = psutil.Process(lab.evaluate(page, "os.getpid()")).children(recursive=True)
    assert len(workers) >= 2
    lab.restart_kernel(page)
    until(lambda: not any(map(is_alive, workers)), "the workers to end", timeout=30)


def test_voila_shows_a_result_that_came_while_its_page_loaded(lab):
    # The whole run happens after the state for the page has been gathered, and before it is sent.
    held_back = """
import threading, cmpi_widget as cw
from ipykernel.comm.comm import BaseComm
X, gathered, send = cw.datasets.circle(), threading.Event(), BaseComm.send
def send_late(comm, data=None, *arguments, **keywords):
    if data["method"] == "update_states":
        gathered.set()
        explorer.model.wait(100)
    send(comm, data, *arguments, **keywords)
BaseComm.send = send_late
class Late:
    def __array__(self, dtype=None, copy=None):
        assert gathered.wait(60)
        return X
options = dict(sample_size=60, n_samples=10, n_jobs=1)
cw.cmpi(X, **options).cycle(0)  # the page would not wait for the compiler
explorer = cw.explore(Late(), **options)
explorer"""
    with lab.served_by_voila(held_back) as page:
        page.wait_for_selector(".cmpi-final")

        def painted():
            box = page.locator(".cmpi-image svg image").bounding_box()
            return brightness(page, box["x"] + 4, box["y"] + 4) < 60

        until(painted, "the image")
        page.locator(".cmpi-table input").first.click()
        page.locator(".cmpi-cloud", has_text="Loop 0:").wait_for()


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
