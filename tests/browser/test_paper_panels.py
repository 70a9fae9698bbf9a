"""The Explorer's tabs for the reference method, the paper's rule and tracking."""

import pytest

pytestmark = pytest.mark.browser

TUBE = """
import numpy as np, pandas as pd, cmpi_widget as cw
X = pd.DataFrame(cw.datasets.circle(240, noise=0.12), columns=["x", "y"])
X["stage"] = ["egg", "larva", "pupa", "adult"] * 60
other = cw.datasets.figure_eight(240)
explorer = cw.explore(X, sample_size=60, n_samples=10, n_jobs=1)
explorer"""


def press(page, words):
    page.get_by_role("button", name=words, exact=True).click()


def test_compare_sweep_and_track(lab):
    page = lab.run(TUBE, height=1800)
    page.wait_for_selector(".cmpi-final")

    press(page, "Compare")
    press(page, "Add the reference method")
    page.locator(".cmpi-compare th", has_text="Persistence image").first.wait_for()
    field = page.get_by_label("Add the CMPI of other data")
    field.fill("other")
    field.press("Enter")
    page.locator(".cmpi-compare .cmpi-title", has_text="1. other, s = 60").wait_for()

    press(page, "Paper's rule")
    press(page, "Run the sweep")
    page.locator(".cmpi-sweep .cmpi-title", has_text="chosen").wait_for()
    page.locator(".cmpi-sweep svg image").first.click()
    page.locator(".cmpi-headline", has_text="samples of 25").wait_for()

    press(page, "Track")
    page.get_by_label("Frames", exact=True).fill("4")
    press(page, "Follow features")
    page.locator(".cmpi-track .cmpi-caption", has_text="Track 0 in frame").wait_for()
    panel = "explorer.panels['Track']"
    x0, x1, y0, y1 = lab.evaluate(page, f"{panel}.timeline.extent")
    height = lab.evaluate(page, f"{panel}.tracks.bars['persistence'][0]")
    plot = page.locator(".cmpi-track svg image").first
    box = plot.bounding_box()
    x, y = -x0 / (x1 - x0) * box["width"], (y1 - height) / (y1 - y0) * box["height"]
    plot.click(position={"x": x, "y": y})
    page.locator(".cmpi-track .cmpi-caption", has_text="it starts here").wait_for()

    # The second timeline has its ticks where the first had, under other names.
    page.get_by_label("Frames by").select_option("stage")
    press(page, "Follow features")
    page.locator(".cmpi-track .cmpi-caption", has_text="(stage ").wait_for()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.locator(".cmpi-track .tick text", has_text="larva").wait_for()
    assert not lab.errors


def test_a_test_its_cancel_and_a_difference(lab):
    page = lab.run(TUBE, height=2000)
    page.wait_for_selector(".cmpi-final")
    page.locator(".cmpi-tabs button", has_text="Test").click()
    start = page.locator(
        "button.jupyter-button:visible:not(.widget-toggle-button)", has_text="Test"
    )
    page.get_by_label("Null hypothesis").select_option("columns shuffled")
    start.click()
    page.locator("button:visible", has_text="Cancel").click()
    page.get_by_label("Null hypothesis").select_option("no such feature")
    start.click()
    page.locator(".cmpi-finding", has_text="the data has no loop").locator("img").wait_for()
    press(page, "Intervals")
    page.locator(".cmpi-finding th", has_text="death_high").wait_for()

    press(page, "Compare")
    page.get_by_label("Add the CMPI of other data").fill("other")
    page.keyboard.press("Enter")
    page.get_by_text("By chance alone").wait_for()
    start.click()
    page.locator(".cmpi-finding", has_text="Y is 1. other").locator("img").wait_for()
    assert not lab.errors
