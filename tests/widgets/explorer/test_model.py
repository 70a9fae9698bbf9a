"""What the Explorer computes, and when."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances as live_widgets
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.core.crossmatch import CrossMatch
from tests.widgets.conftest import QUICK


@pytest.fixture
def matched_pairs(monkeypatch):
    """A list that gains every pair of samples that is matched."""
    pairs, match = [], CrossMatch.match

    def counting(*arguments, **keywords):
        for tile in match(*arguments, **keywords):
            pairs.extend(map(tuple, tile.pairs.tolist()))
            yield tile

    monkeypatch.setattr(CrossMatch, "match", counting)
    return pairs


class Gate:
    """A Euclidean metric that holds up the job until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, a, b):
        self.reached.set()
        self.opened.wait(60)
        return float(np.hypot(*(a - b)))


def test_the_result_is_that_of_the_blocking_call(explore, eight):
    pd.testing.assert_frame_equal(explore(eight).result.features, cw.cmpi(eight, **QUICK).features)


def test_partial_results_are_shown_but_are_not_the_result(explore, eight):
    explorer, seen = explore(eight), []
    before = explorer.result
    explorer.model.observe(lambda change: seen.append((change.new, explorer.result)), "shown")
    explorer.update(n_samples=40)
    explorer.wait()
    assert before.pairs < seen[0][0].pairs < explorer.result.pairs == 780
    assert seen[0][1] is before


def test_more_samples_add_only_new_pairs_and_looks_add_none(explore, eight, matched_pairs):
    explorer = explore(eight)
    explorer.update(n_samples=14)
    explorer.wait()
    assert len(matched_pairs) == len(set(matched_pairs)) == 14 * 13 // 2
    explorer.model.colour_map = "viridis"
    for change in ({"sigma": 0.25}, {"affinity": "B"}):
        explorer.update(**change)
        explorer.wait()
    assert (explorer.result.image.sigma, explorer.result.options["affinity"]) == (0.25, "B")
    assert len(matched_pairs) == 14 * 13 // 2


def test_a_superseded_request_never_appears(explore, eight):
    explorer, gate, seeds = explore(eight), Gate(), set()
    explorer.model.observe(lambda change: seeds.add(change.new.options["seed"]), "shown")
    explorer.update(metric=gate, seed=1, sample_size=8)
    assert gate.reached.wait(60)
    explorer.update(metric="euclidean", seed=2)
    gate.opened.set()
    explorer.wait()
    assert seeds == {2}


def test_cancel_restores_the_last_result_and_run_goes_on(explore, eight, matched_pairs):
    explorer = explore(eight)
    good = explorer.result

    def at_first_partial(change):
        explorer.model.unobserve(at_first_partial, "shown")
        explorer.status.cancel.click()

    explorer.model.observe(at_first_partial, "shown")
    explorer.update(n_samples=40)
    explorer.wait()
    assert explorer.runner.status.state == "cancelled"
    assert explorer.result is explorer.model.shown is good
    assert len(matched_pairs) < 780
    explorer.model.run()
    explorer.wait()
    assert explorer.result.pairs == len(matched_pairs) == 780


def test_explore_returns_before_the_data_is_read():
    release = threading.Event()

    class Slow:
        def __array__(self, dtype=None, copy=None):
            assert threading.current_thread() is not threading.main_thread()
            release.wait(60)
            return cw.datasets.circle(100)

    explorer = cw.explore(Slow(), **QUICK)
    assert explorer.result is None and not explorer.wait(0)
    release.set()
    assert explorer.wait(60) and explorer.result.n_rows == 100
    explorer.close()


def test_errors_are_shown_and_the_widget_goes_on(explore, eight):
    explorer = explore(eight)
    good = explorer.result
    explorer.controls.fields["sample_size"].value = "lots"
    assert "sample_size" in explorer.error and "'lots'" in explorer.error
    assert explorer.controls.fields["sample_size"].value == "60"
    explorer.controls.fields["pca"].value = "9"
    explorer.wait()
    assert "pca" in explorer.error and explorer.result is good
    explorer.controls.fields["pca"].value = ""
    explorer.controls.fields["sample_size"].value = "50"
    explorer.wait()
    assert explorer.error is None and explorer.result.sample_size == 50


@pytest.mark.parametrize(
    ("X", "keywords", "words"),
    [
        ([[0, 1], [np.nan, 2], [3, 4], [5, 6]], {}, "NaN"),
        ([[0, 1], [1, 2]], {}, "Too few rows"),
        (np.eye(9, 2), {"labels": [1, 2]}, "2 labels for 9 rows"),
        (np.eye(9, 2), {"labels": "kind"}, "no label column 'kind'"),
        (np.eye(9, 2), {"embedding": np.zeros(9)}, "embedding has shape"),
        ("absent.csv", {}, "absent.csv"),
    ],
)
def test_bad_data_is_explained_in_the_widget(explore, X, keywords, words):
    explorer = explore(X, **keywords)
    assert words in explorer.error and explorer.result is None


def test_bad_options_from_python_raise(explore, eight):
    with pytest.raises(ValueError, match="n_samples"):
        cw.explore(eight, n_samples=1)
    explorer = explore(eight)
    with pytest.raises(TypeError, match="sample_sise"):
        explorer.update(sample_sise=5)
    with pytest.raises(ValueError, match="feature's number"):
        explorer.selected = 10**6
    assert explorer.selected is None


def test_the_selection_follows_its_feature_and_can_be_set_by_rows(explore, eight):
    explorer, changes = explore(eight), []
    explorer.observe(lambda change: changes.append(change.new), "selected")
    explorer.selected = 1
    rows = explorer.selected_rows
    steps = {frozenset(pair) for pair in zip(rows, np.roll(rows, 1), strict=True)}
    assert steps == set(map(frozenset, explorer.result.cycle(1)))
    explorer.selected = None
    explorer.selected_rows = rows[1:]
    assert changes == [1, None, 1]

    side = np.sign(eight[rows, 0].mean())
    for count in range(11, 20):
        explorer.update(n_samples=count)
        explorer.wait()
        assert np.sign(eight[explorer.selected_rows, 0].mean()) == side
    explorer.update(seed=1)
    explorer.wait()
    assert explorer.selected is None


@pytest.mark.parametrize(
    ("name", "value", "option"),
    [
        ("degree", "clusters", 0),
        ("metric", "cityblock", "cityblock"),
        ("affinity", "C", "C"),
        ("pca", "1", 1),
        ("seed", " 7", 7),
        ("n_samples", "6", 6),
        ("weights", "distance to measure", "<distance_to_measure>"),
    ],
)
def test_each_control_sets_its_option(explore, eight, name, value, option):
    explorer = explore(eight)
    explorer.controls.fields[name].value = value
    explorer.wait()
    assert explorer.error is None and explorer.result.options[name] == option


def test_an_executor_is_used(explore, eight):
    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *arguments, **keywords):
            self.tasks += 1
            return super().submit(*arguments, **keywords)

    with Counting(2) as executor:
        assert explore(eight, executor=executor, n_samples=40).result.pairs == 780
    assert executor.tasks


def test_a_result_opens_without_recomputing(explore, eight, matched_pairs):
    result = cw.cmpi(eight, **QUICK | {"seed": 3, "weights": np.full(len(eight), 0.01)})
    matched_pairs.clear()
    explorer = explore(result)
    assert explorer.result is result and explorer.controls.fields["seed"].value == "3"
    explorer.update(sigma=0.2)
    explorer.wait()
    assert explorer.result.image.sigma == 0.2 and not matched_pairs
    explorer.update(n_samples=11)
    explorer.wait()
    np.testing.assert_array_equal(explorer.result.barcodes[0], result.barcodes[0])


def test_options_given_with_a_result_override_its_own(eight):
    result = cw.cmpi(eight, **QUICK)
    explorer = cw.explore(result, n_samples=12)
    explorer.update(sigma=0.3)
    explorer.wait()
    assert explorer.result.options == result.options | {"n_samples": 12, "sigma": 0.3}
    explorer.close()


def test_a_refused_choice_leaves_the_menu_as_it_was(explore, eight):
    explorer = explore(eight, sample_size=5)
    menu = explorer.controls.fields["degree"]
    menu.set_state({"index": 2})
    assert "degree 2" in explorer.error and (menu.index, menu.value) == (1, "loops")


def test_a_saved_result_opens_without_its_data(explore, eight, tmp_path):
    frame = pd.DataFrame(eight, columns=["u", "v"]).assign(side=np.where(eight[:, 0] > 0, "a", "b"))
    result = cw.cmpi(frame, **QUICK)
    result.save(tmp_path / "run.cmpi", labels="side")
    explorer = explore(tmp_path / "run.cmpi", labels="side")
    explorer.selected = 0
    assert set(explorer.selected_rows) == set(result.cycle(0).ravel())
    assert explorer.model.colour_by == "side"
    assert np.isfinite(explorer.model.scene.place(explorer.selected_rows)).all()
    explorer.update(seed=1)
    explorer.wait()
    assert "needs the data" in explorer.error and explorer.result is not None


def test_a_saved_result_can_be_drawn_on_an_embedding(explore, eight, tmp_path):
    cw.cmpi(eight, **QUICK).save(tmp_path / "run.cmpi")
    explorer = explore(cw.load(tmp_path / "run.cmpi"), embedding=2 * eight)
    np.testing.assert_array_equal(explorer.model.scene.points, 2 * eight)
    explorer.cloud._projection.widget.value = "pca"
    explorer.wait()
    np.testing.assert_array_equal(explorer.model.scene.rows, explorer.result.layout.rows)


def test_a_distance_matrix_is_recognised_and_placed(explore, eight):
    explorer = explore(squareform(pdist(eight)))
    scene = explorer.model.scene
    assert explorer.result.options["metric"] == "precomputed"
    np.testing.assert_allclose(pdist(scene.points), pdist(eight[scene.rows]), atol=1e-6)


@pytest.mark.parametrize("form", ["memmap", "sparse"])
def test_a_large_cloud_is_drawn_from_a_subsample(explore, tmp_path, form):
    points = cw.datasets.circle(20_000, dim=3)
    np.save(tmp_path / "cloud.npy", points)
    explorer = explore(tmp_path / "cloud.npy" if form == "memmap" else sparse.csr_array(points))
    explorer.model.projection = (2, 0)
    explorer.wait()
    scene = explorer.model.scene
    np.testing.assert_array_equal(scene.points, points[scene.rows][:, [2, 0]])
    assert "Showing 4,000 of 20,000 rows" in explorer.cloud.caption.value


def test_recomputing_and_closing_leave_nothing_behind(eight):
    before = len(live_widgets)
    explorer = cw.explore(eight, **QUICK)
    for title in explorer.tabs.options:
        explorer.tabs.value = title
    explorer.wait()
    count, first = len(live_widgets), weakref.ref(explorer.result)
    for seed in range(1, 6):
        explorer.update(seed=seed)
        explorer.wait()
    gc.collect()
    assert len(live_widgets) == count and first() is None
    explorer.close()
    assert len(live_widgets) == before


def test_the_explorer_tells_of_a_projection_and_keeps_its_pairs(explore):
    explorer = explore(cw.datasets.circle(800, dim=60, noise=0.35), sample_size="auto")
    first, headline = explorer.result, explorer.children[0]
    assert "pca=2" in headline._facts.value and "pca=2" in explorer.code
    explorer.update(n_samples=12)
    assert explorer.wait(120)
    assert explorer.result.record.summaries[0] is first.record.summaries[0]
