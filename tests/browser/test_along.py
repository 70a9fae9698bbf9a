"""The "Along the loop" tab in a real JupyterLab."""

import pytest

from tests.browser.lab import until

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=window.attacked=1>"
CELLS = f"""
import cmpi_widget as cw
cells = cw.datasets.cell_cycle(800, genes=200, cycling=40)
cells.obs[{HOSTILE!r}] = cells.obs.pop("phase")
explorer = cw.explore(cells, n_jobs=1)
explorer"""


def test_a_clicked_strip_gives_its_curve_and_colours_the_cloud(lab):
    page = lab.run(CELLS, width=1200, height=1500)
    page.wait_for_selector(".cmpi-final")
    page.get_by_role("button", name="Along the loop").click()
    page.get_by_text("The angle explains").wait_for()
    first = lab.evaluate(page, "explorer.panels['Along the loop'].seen.columns.names[0]")

    heat = page.locator(".cmpi-strips svg image").first

    def clicked():  # the plot takes its final size a little after it appears
        heat.click(position={"x": 30, "y": 3})
        return lab.evaluate(page, "str(explorer.panels['Along the loop'].chosen)") == first

    until(clicked, "the top strip to be chosen")
    page.get_by_text(f"% of {first}.").wait_for()
    page.locator(".cmpi-cloud .cmpi-caption", has_text=f"{first}, log count").wait_for()
    page.get_by_role("button", name="Show the loop's plane").click()
    page.locator(".cmpi-cloud svg text", has_text="loop's plane 1").wait_for(state="attached")

    name = page.get_by_placeholder("Any name")
    name.fill(HOSTILE)
    name.press("Enter")
    page.get_by_text(f"% of {HOSTILE}.").wait_for()
    name.fill("stage")
    name.press("Enter")
    page.get_by_text("% of stage.").wait_for()

    lab.command(page, "docmanager:save")
    lab.reload(page)
    page.get_by_text("% of stage.").wait_for()
    assert page.evaluate("window.attacked") is None
    assert not lab.errors
