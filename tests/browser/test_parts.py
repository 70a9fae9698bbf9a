"""A click on a group, and a lasso, open part of the cloud."""

import numpy as np
import pytest

pytestmark = pytest.mark.browser

CELLS = """
import numpy as np, pandas as pd, cmpi_widget as cw
rng = np.random.default_rng(0)
X = np.vstack([cw.datasets.circle(300), rng.normal(0, 0.6, (300, 2)), rng.normal(5, 0.4, (310, 2))])
kind = np.repeat(["ring", "blob", "far", "stray"], [300, 300, 300, 10])
cells = pd.DataFrame(X, columns=["x", "y"]).assign(kind=kind)
explorer = cw.explore(cells, sample_size=70, n_samples=10, n_jobs=1)
explorer"""


def press(page, words):
    page.get_by_role("button", name=words, exact=True).click()


def lasso(lab, page, x, y, radius):
    """Drag a circle, given in the data's units."""
    x0, x1, y0, y1 = lab.evaluate(page, "explorer.cloud.plot.extent")
    box = page.locator(".cmpi-cloud svg image").first.bounding_box()
    press(page, "Lasso")
    page.locator(".cmpi-cloud .lassoselector rect").wait_for(state="attached")
    for step, angle in enumerate(np.linspace(0, 2 * np.pi, 16)):
        page.mouse.move(
            box["x"] + (x + radius * np.cos(angle) - x0) / (x1 - x0) * box["width"],
            box["y"] + (y1 - y - radius * np.sin(angle)) / (y1 - y0) * box["height"],
        )
        if not step:
            page.mouse.down()
    page.mouse.up()


def test_a_group_and_a_lasso(lab):
    page = lab.run(CELLS, height=1600)
    page.locator(".cmpi-final", has_text="No loop").wait_for()
    press(page, "Groups")
    press(page, "Analyse each group")
    page.locator(".cmpi-groups td", has_text="1 loop").wait_for()
    page.locator(".cmpi-groups label:has(input)").first.click()
    page.get_by_text("Only kind ring: 300 of 910 rows").wait_for()
    page.locator(".cmpi-final", has_text="1 loop").wait_for()

    for centre, count in (((5, 5), 310), ((0, 0), 600)):
        press(page, "Back to all rows")
        page.locator(".cmpi-headline", has_text="910 rows of").wait_for()
        page.locator(".cmpi-final").wait_for()
        lab.evaluate(page, "explorer.wait(60)")
        lasso(lab, page, *centre, 3)
        page.get_by_text(f"Only the lasso: {count} of 910 rows").wait_for()
    assert not lab.errors
