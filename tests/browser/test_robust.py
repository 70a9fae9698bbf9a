import pytest

pytestmark = pytest.mark.browser


def test_a_slider_redraws_the_robust_widget(lab):
    pytest.importorskip("gudhi")
    page = lab.run("import cmpi_widget as cw\nwidget = cw.widgets.RobustExplorer()\nwidget")
    card = page.locator(".cmpi-card", has_text="Robust diagram")
    card.get_by_text("1 loop beyond").wait_for()
    before = card.locator(".cmpi-caption").inner_text()
    assert card.locator("path.line").count() >= 3  # the band, the diagonal and the bars

    page.locator(".widget-slider", has_text="Outlier share").locator(".noUi-handle").press("Home")
    card.get_by_text(before).wait_for(state="detached")
    assert lab.evaluate(page, "len(widget.model.comparison.points)") == 800

    readout = page.locator(".widget-slider", has_text="Outlier share").locator(".widget-readout")
    readout.fill("50%")
    readout.press("Enter")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("show earlier settings").wait_for()
    page.get_by_role("button", name="Resume").click()
    page.get_by_text("Done in").wait_for()
    card.get_by_text("1 loop beyond").wait_for()
    assert lab.evaluate(page, "widget.model.outlier_share") == 0.5
    assert not lab.errors
