import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw
from tests.widgets.conftest import QUICK
from tests.widgets.explorer.test_model import Gate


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


def test_the_reference_method_takes_a_network(explore):
    panel = opened(explore(nx.cycle_graph(40), sample_size=20), "Compare")
    panel.buttons["reference"].click()
    settle(panel)
    assert panel.reference.bars.tolist() == [[1, 14]]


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


def test_compare_drops_nothing_in_silence(explore, eight, notebook):
    explorer, gate = explore(eight), Gate()
    panel = opened(explorer, "Compare")

    class Slow:
        def __array__(self, dtype=None, copy=None):
            gate(np.zeros(2), np.zeros(2))
            return 2 * eight

    notebook |= {"slow": Slow(), "same": eight}
    for name in ("slow", "absent.csv", *["same"] * 5):
        panel.other.widget.value = name
        assert gate.reached.wait(60)
    panel.buttons["reference"].click()
    gate.opened.set()
    settle(panel)
    titles = list(panel.comparison.images)
    assert len(titles) == 9 and titles[3] == "1. slow, s = 60"
    assert "Not added, absent.csv" in panel._remarks.value

    explorer.update(sigma=0.07)
    explorer.wait()
    settle(panel)
    assert list(panel.comparison.images) == titles
    assert {image.sigma for image in panel.comparison.images.values()} == {0.07}
    explorer.update(seed=1)
    explorer.wait()
    settle(panel)
    assert "reference images were of the last result" in panel._remarks.value


def test_compare_takes_results_and_says_what_differs(explore, eight, notebook):
    panel = opened(explore(eight), "Compare")
    line = np.column_stack([np.arange(80.0), np.zeros(80)])
    notebook["groups"] = cw.cmpi(eight, **QUICK | {"degree": 0, "metric": "cityblock"})
    notebook["line"] = cw.cmpi(line, **QUICK)
    for name in notebook:
        panel.other.widget.value = name
    settle(panel)
    assert list(panel.comparison.images)[:2] == [
        "This CMPI, s = 60, loops, metric=euclidean",
        "1. groups, s = 60, clusters, metric=cityblock",
    ]
    assert "clusters and loops" in panel._remarks.value and "no feature" in panel._remarks.value
    assert panel.comparison.distances.iloc[2].isna().tolist() == [True, True, False]


def test_the_strip_goes_with_its_choice_and_an_error_with_its_data(explore, eight):
    explorer = explore(eight[:100], n_samples=4)
    film, track = opened(explorer, "Paper's rule"), opened(explorer, "Track")
    film.start.click()
    settle(film)
    film.method.value = "reference"
    assert film.selection is None and not film.strip.images
    track.n_frames.value = 1
    track.start.click()
    assert track.runner.wait(60) and track.runner.status.state == "failed"
    explorer.model.open(eight)
    assert explorer.wait(60) and track.runner.status.message == ""


def test_a_csvs_dates_are_tracked_in_time_order(explore, tmp_path):
    dates = ["2020-11-30", "2020-12-15", "2021-01-02", "2021-02-01"]
    rings = [cw.datasets.circle(60, noise=0.02, seed=t) * (1 + t / 5) for t in range(4)]
    table = pd.DataFrame(np.vstack(rings), columns=["x", "y"]).assign(date=np.repeat(dates, 60))
    table[::-1].to_csv(path := tmp_path / "rings.csv", index=False)
    panel = opened(explore(path), "Track")
    panel.by.label = "date"
    panel.start.click()
    settle(panel)
    assert list(panel.timeline.axes[0].tick_labels.values()) == dates
    for tracks in (panel.tracks, cw.track(path, by="date", n_jobs=1)):
        assert tracks.bars.query("track == 0")["death"].diff().gt(0).sum() == 3
