import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw


def opened(explorer, title):
    explorer.tabs.value = title
    return explorer.panels[title]


def settle(panel):
    assert panel.runner.wait(120)
    assert panel.runner.status.state == "done", panel.runner.status.message


def test_compare_shows_the_reference_method_on_the_same_samples(explore, eight):
    explorer = explore(eight)
    panel = opened(explorer, "Compare")
    panel.buttons["reference"].click()
    settle(panel)
    reference = cw.prevalence(eight, samples=explorer.result.samples, resolution=60)
    diagram = cw.persistence_image(cw.barcode(eight), resolution=60)
    expected = cw.compare([explorer.result, reference, diagram])
    np.testing.assert_allclose(panel.comparison.distances, expected.distances)
    assert len(panel.strip.images) == 3

    explorer.update(seed=1)
    assert explorer.wait(120)
    settle(panel)
    assert panel.reference is None and not panel.strip.images


def test_kept_images_outlast_the_data_and_files_can_be_added(explore, eight, tmp_path):
    explorer = explore(eight)
    panel = opened(explorer, "Compare")
    panel.buttons["keep"].click()
    circle = cw.datasets.circle(300)
    explorer.model.open(circle)
    assert explorer.wait(120)
    np.save(tmp_path / "same.npy", circle)
    panel.other.widget.value = str(tmp_path / "same.npy")
    settle(panel)
    _, to_eight, to_same = panel.comparison.distances.iloc[0]
    assert to_eight > 0.3 and to_same == 0

    panel.other.widget.value = str(tmp_path / "absent.csv")
    assert panel.runner.wait(120) and "absent.csv" in panel.runner.status.message
    panel.buttons["clear"].click()
    settle(panel)
    assert panel.comparison is None


def test_the_reference_method_refuses_a_large_cloud_in_words(explore):
    panel = opened(explore(cw.datasets.circle(30_000)), "Compare")
    panel.buttons["reference"].click()
    assert panel.runner.wait(120) and "30,000 rows are too many" in panel.runner.status.message


@pytest.mark.parametrize("method", ["cmpi", "reference"])
def test_the_film_strip_shows_the_functions_sweep(explore, method):
    X = cw.datasets.noisy_circle()
    explorer = explore(X)
    panel = opened(explorer, "Paper's rule")
    panel.method.value = method
    panel.start.click()
    settle(panel)
    expected = cw.select_sample_size(X, method=method, n_samples=10, resolution=60)
    assert panel.selection.table.equals(expected.table)
    assert f"s = {expected.sample_size}, chosen" in panel.strip.images

    explorer.update(sample_size=25)
    assert panel.selection is not None
    explorer.update(degree=0)
    assert panel.selection is None and not panel.strip.images


@pytest.mark.parametrize("by", ["row", "stage", "depth"])
def test_tracks_run_by_row_label_or_coordinate(explore, by):
    depth = np.repeat(np.arange(4), 60)
    X = pd.DataFrame(cw.datasets.circle(240, noise=0.03), columns=["x", "y"])
    X = X.assign(depth=0.01 * depth, stage=[f"stage {d}" for d in depth])
    explorer = explore(X)
    panel = opened(explorer, "Track")
    panel.by.label, panel.n_frames.value = by, 4
    panel.start.click()
    settle(panel)
    assert panel.tracks.features["n_frames"][0] == 4
    assert set(depth[panel.tracks.cycle(0, 2).ravel()]) == {2}

    explorer.model.open(np.column_stack([np.arange(50.0), np.zeros(50)]))
    assert explorer.wait(120) and panel.tracks is None
    panel.start.click()
    settle(panel)
    assert panel.tracks.bars.empty
