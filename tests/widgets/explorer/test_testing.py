import cmpi_widget as cw
from tests.widgets.explorer.test_paper_panels import opened, settle


def test_a_test_stays_with_its_result_and_goes_when_that_does(explore, eight, tmp_path):
    explorer = explore(eight)
    panel = opened(explorer, "Test")
    for each in panel.buttons.values():
        each.click()
        settle(panel)
    expected = cw.cmpi(eight, **explorer.result.options).test().statement
    assert explorer.result.significance.statement == expected
    assert "<img" in panel.outcome.value and "prevalence_low" in panel.ranges.value

    explorer.result.save(tmp_path / "run.cmpi")
    reopened = opened(explore(cw.load(tmp_path / "run.cmpi")), "Test")
    settle(reopened)
    assert reopened.outcome.value == panel.outcome.value

    explorer.update(seed=1)
    assert explorer.wait(120)
    assert (panel.outcome.value, panel.ranges.value, explorer.result.significance) == ("", "", None)


def test_compare_tests_other_data_and_shows_the_chance_distance(explore, eight, notebook):
    notebook["<b>ring"] = cw.datasets.circle(400)
    panel = opened(explore(eight), "Compare")
    panel.lineup.add_data("<b>ring")
    settle(panel)
    assert panel.difference.units.label == "each row alone"
    panel.difference.start.click()
    settle(panel.difference)
    assert "Y is 1. &lt;b&gt;ring. We tested" in panel.difference.outcome.value
    assert panel.difference.resampling.wait(120) and "By chance" in panel.difference.chance.value
    panel.buttons["clear"].click()
    settle(panel)
    assert panel.difference.outcome.value == panel.difference.chance.value == ""
