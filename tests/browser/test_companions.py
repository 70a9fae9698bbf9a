import pytest

pytestmark = pytest.mark.browser

CELL = """
import cmpi_widget as cw
graph = cw.privacy.block_model([80, 80], [[0.8, 0.1], [0.1, 0.8]])
display(cw.widgets.InvarianceExplorer(n=300, n_jobs=1))
display(cw.widgets.PrivacyExplorer(graph, epsilon=3, dimension=2, show_original=True))
display(cw.widgets.SamplerExplorer(draws=200))
"""


def test_each_companion_widget_draws_and_answers_a_control(lab):
    pytest.importorskip("gudhi")
    page = lab.run(CELL, height=2600)
    invariance, privacy, sampler = (page.locator(".cmpi-dashboard").nth(i) for i in range(3))

    def press(dashboard, slider, key):
        dashboard.locator(".widget-slider", has_text=slider).locator(".noUi-handle").press(key)

    invariance.get_by_text("do not tell").wait_for()
    invariance.locator("select").first.select_option(label="Uniform square")
    invariance.get_by_text("curves tell").wait_for()

    privacy.get_by_text("Embedding, NOT private").wait_for()
    privacy.get_by_text("A release at ε = 3:").wait_for()
    press(privacy, "Privacy budget", "End")
    privacy.get_by_text("spend ε = 13").wait_for()

    stuck = sampler.locator(".cmpi-caption", has_text="weights 1.00 : 0.00")
    stuck.wait_for()
    press(sampler, "Friction", "Home")
    stuck.nth(1).wait_for()

    for plot in page.locator(".cmpi-plot").all():
        assert plot.locator("path.line").count()
    assert not lab.errors
