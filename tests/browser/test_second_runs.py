"""Cancel, typos, the arrow keys and exports, in a real JupyterLab."""

import pytest

import cmpi_widget as cw
from tests.browser.lab import until
from tests.browser.test_explorer import type_into
from tests.browser.test_paper_panels import press

pytestmark = pytest.mark.browser

EIGHT = """
import numpy as np, pandas as pd, cmpi_widget as cw
X = pd.DataFrame(cw.datasets.figure_eight(600, noise=0.03), columns=["u", "v"])
X = X.assign(side=np.where(X.u > 0, "east", "west"), patient=[f"name {i}" for i in range(600)])
explorer = cw.explore(X, sample_size=100, n_samples=10, n_jobs=1)
explorer"""


def download(page, button, name):
    press(page, button)
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {name}").click()
    return started.value.path()


def test_cancel_keys_and_exports(lab):
    page = lab.run(EIGHT, height=1600)
    page.wait_for_selector(".cmpi-final")
    page.locator(".cmpi-table .widget-radio-box label").first.click()
    page.locator(".cmpi-cloud", has_text="Loop 0:").wait_for()
    for key, feature in (("ArrowDown", 1), ("ArrowUp", 0)):
        page.keyboard.press(key)
        page.locator(".cmpi-cloud", has_text=f"Loop {feature}:").wait_for()

    assert not page.get_by_label("Seed", exact=True).is_visible()
    press(page, "More options")
    type_into(page, "Samples", "3000")
    page.wait_for_selector(".cmpi-running")
    type_into(page, "Seed", "l")
    page.locator(".cmpi-failed", has_text="'l'").wait_for()
    assert lab.evaluate(page, "explorer.runner.busy")
    page.get_by_label("Find", exact=True).select_option(label="voids")
    page.locator(".cmpi-answer", has_text="Looking for voids").wait_for()
    press(page, "Cancel")
    page.locator(".cmpi-remark", has_text="Find = voids").wait_for()
    page.locator(".cmpi-final", has_text="2 loops").wait_for()
    until(lambda: page.get_by_label("Find", exact=True).input_value() == "loops", "the menu")
    assert page.get_by_label("Samples", exact=True).input_value() == "10"
    type_into(page, "σ", "0.05")

    press(page, "Export")
    line = "result = cw.cmpi(X, sample_size=100, n_samples=10, sigma=0.05)"
    page.locator(".cmpi code", has_text=line).wait_for()
    assert "<!-- east -->" in download(page, "SVG", "cmpi.svg").read_text()
    page.get_by_label("side", exact=True).check()
    saved = cw.load(download(page, "Whole result", "result.cmpi"))
    assert (saved.betti, saved.image.sigma, list(saved.layout.labels)) == (2, 0.05, ["side"])

    lab.evaluate(page, "bool(get_ipython().run_cell('X = X[X.u > 0]'))")
    page.locator(".cmpi code", has_text="<your data>").wait_for()
    assert lab.errors == []
