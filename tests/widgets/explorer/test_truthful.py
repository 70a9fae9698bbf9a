"""The controls, the pictures and the exported line say the same thing, whatever has happened."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw
from cmpi_widget.widgets.explorer.changes import differences
from cmpi_widget.widgets.kit.runner import DRAWING
from tests.widgets.explorer.test_model import Gate

TYPED = {
    "degree": ["clusters", "loops"],
    "prepare": ["auto", "as given", "standardise", "counts"],  # negative values are no counts
    "metric": ["euclidean", "cityblock"],
    "pca": ["", "2", "9", "two"],
    "sample_size": ["30", "45", "auto", "paper", "-1", "lots"],
    "n_samples": ["4", "6", "1", "6.5"],
    "sampling": ["auto", "even"],
    "weights": ["none", "distance to measure"],
    "affinity": ["A", "C"],
    "seed": ["0", "1", "2", "l"],
    "sigma": ["auto", "0.03", "0.3", "0", "wide"],
}


def run_line(explorer, notebook):
    ours = SimpleNamespace(cmpi=partial(cw.cmpi, n_jobs=1), robust=cw.robust)
    exec(explorer.code, names := {**notebook, "cw": ours})
    return names["result"]


def assert_same(a, b):
    assert (a.answer, a.degree, a.sample_size) == (b.answer, b.degree, b.sample_size)
    pd.testing.assert_frame_equal(a.features, b.features, check_exact=True)
    np.testing.assert_array_equal(a.image.values, b.image.values)


@pytest.mark.parametrize("seed", range(2))
def test_the_line_gives_the_result_on_screen_after_any_gestures(explore, notebook, seed):
    rng = np.random.default_rng(seed)
    notebook["X"] = X = cw.datasets.circle(70, dim=3, noise=0.08, seed=seed) * (1, 30, 1)
    explorer = explore(X, sample_size=30, n_samples=4)
    model, fields = (
        explorer.model,
        explorer.controls.fields | {"sigma": explorer.image._sigma.widget},
    )
    seen = set()
    for _ in range(30):
        # While the lock is held nothing is published, so a Cancel always comes in time.
        with DRAWING:
            for name in rng.choice(list(TYPED), rng.integers(1, 3)):
                fields[name].value = str(rng.choice(TYPED[name]))
            if rng.random() < 0.25:
                explorer.status.cancel.click()
            if model.unapplied and rng.random() < 0.3:
                explorer._resume.click()
        assert explorer.wait(120)
        seen |= {explorer.runner.status.state, "typo" if model.refusal else "done"}
        result = explorer.result
        assert model.shown is result
        assert model.options.plain() == result.options | result.record.asked
        assert fields["degree"].value == TYPED["degree"][result.degree]
        assert fields["seed"].value == str(result.options["seed"])
        assert fields["sigma"].value == str(result.options["sigma"])
        assert_same(run_line(explorer, notebook), result)
    assert seen >= {"done", "cancelled", "typo"}


def test_cancel_takes_the_change_back_and_sigma_does_not_restart_it(explore, eight):
    explorer, gate = explore(eight), Gate()
    graph, controls = explorer.result.graph, explorer.controls
    explorer.update(metric=gate, degree=0, sample_size=8)
    assert gate.reached.wait(60)
    explorer.cancel()
    gate.opened.set()
    assert controls.fields["degree"].value == "loops"
    assert "Not applied" in controls._remark.value and "Find = clusters" in controls._remark.value
    explorer.update(sigma=0.2)
    assert explorer.wait(60) and explorer.result.graph is graph
    explorer._resume.click()
    assert explorer.wait(60) and controls._remark.value == ""
    assert (explorer.result.degree, explorer.result.image.sigma) == (0, 0.2)


def test_sigma_redraws_a_first_run_that_was_stopped(explore, eight):
    explorer = explore(n_samples=40)

    def at_first_partial(change):
        explorer.model.unobserve(at_first_partial, "shown")
        explorer.cancel()

    explorer.model.observe(at_first_partial, "shown")
    explorer.model.open(eight)
    explorer.wait()
    explorer.update(sigma=0.2)
    explorer.wait()
    assert explorer.result is None and explorer.model.shown.image.sigma == 0.2


def test_a_typo_leaves_a_running_job_alone(explore, eight):
    explorer, gate = explore(eight), Gate()
    explorer.update(metric=gate, sample_size=8)
    assert gate.reached.wait(60)
    for _ in range(2):
        explorer.controls.fields["seed"].value = "l"
        assert explorer.runner.busy and explorer.controls.fields["seed"].value == "0"
    gate.opened.set()
    assert explorer.wait(60) and explorer.result.sample_size == 8
    assert "'l'" in explorer.error


def test_the_line_gives_a_no_that_rests_on_the_search(explore, notebook):
    notebook["X"] = np.random.default_rng(0).normal(size=(200, 5))
    explorer = explore(notebook["X"], sample_size="auto")
    assert f"sample_size={explorer.result.sample_size}" in explorer.code
    assert_same(run_line(explorer, notebook), explorer.result)


def test_the_line_keeps_the_papers_size_under_another_sigma(explore, notebook):
    notebook["X"] = cw.datasets.noisy_circle()
    explorer = explore(notebook["X"], sample_size="paper", n_samples=6)
    explorer.update(sigma=0.5)
    explorer.wait()
    assert f"sample_size={explorer.result.sample_size}," in explorer.code
    assert_same(run_line(explorer, notebook), explorer.result)


@pytest.mark.parametrize("change", ["subset", "rebound", "in place", "frame", "result", "file"])
def test_a_line_that_would_read_other_data_cannot_run(explore, eight, notebook, tmp_path, change):
    notebook["X"] = X = pd.DataFrame(eight).assign(kind="a") if change == "frame" else eight.copy()
    np.save(path := tmp_path / "a.npy", eight)
    half = eight[eight[:, 0] > 0]
    saved = cw.cmpi(half, sample_size=30, n_samples=4, n_jobs=1)
    explorer = explore({"subset": half, "result": saved, "file": path}.get(change, X))
    if change not in ("subset", "result"):
        assert_same(run_line(explorer, notebook), explorer.result)
    if change == "rebound":
        notebook["X"] = half.copy()
    elif change == "in place":
        X *= 3
    elif change == "frame":
        X[0] = 3 * X[0]
    elif change == "file":
        np.save(path, half)
    with pytest.raises(SyntaxError):
        run_line(explorer, notebook)


def test_changed_data_is_read_again_and_never_drawn_from(explore):
    X = cw.datasets.circle(5000, dim=3, noise=0.02)
    explorer = explore(X, seed=3)
    birth, model = explorer.result.features["birth"][0], explorer.model
    rows = np.unique(explorer.result.cycle(0))
    places = model.scene.place(rows)
    X *= 3
    np.testing.assert_array_equal(model.scene.place(rows), places)
    assert np.isnan(model.scene.place(np.arange(5000))).any()
    model.projection = (0, 1)
    explorer.wait()
    assert "has changed" in explorer.cloud.caption.value
    explorer.update(affinity="A")
    explorer.wait()
    assert explorer.result.features["birth"][0] == pytest.approx(3 * birth)
    assert "read again" in explorer.children[0]._facts.value


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
def test_a_change_made_before_the_data_is_read_is_told(explore, eight, kind):
    explorer, X = explore(), kind(eight.copy())
    with DRAWING:
        explorer.model.open(X)
        X *= 3
    explorer.wait()
    assert "changed" in explorer.children[0]._facts.value + (explorer.error or "")


def test_a_change_made_during_a_run_gives_no_result(explore, eight):
    explorer, X, gate = explore(sample_size=8), eight.copy(), Gate()
    explorer.model.open(X, metric=gate)
    assert gate.reached.wait(60)
    X *= 3
    gate.opened.set()
    explorer.wait()
    assert explorer.result is None and "has changed" in explorer.error
    explorer.model.run()
    assert explorer.wait(60) and explorer.error is None and explorer.result is not None


def test_a_checkpoint_survives_changes_of_the_controls_and_of_the_data(explore, eight, tmp_path):
    explorer = explore(eight, checkpoint=tmp_path / "pairs")
    for name, typed in (("seed", "2"), ("sample_size", "40"), ("metric", "cityblock")):
        explorer.controls.fields[name].value = typed
        assert explorer.wait(60) and explorer.error is None
    explorer.model.open(2 * eight)
    assert explorer.wait(60) and explorer.error is None


def test_typing_a_size_keeps_the_other_choices(explore):
    explorer = explore(cw.datasets.circle(300, noise=0.05) * (1, 1000), sample_size="auto")
    explorer.controls.fields["sample_size"].value = "50"
    explorer.wait()
    assert (explorer.result.betti, explorer.controls.fields["prepare"].label) == (1, "standardise")


def test_automatic_choices_show_and_are_used_everywhere(explore, notebook):
    notebook["X"] = X = cw.datasets.circle(300, noise=0.05) * (1, 1000)
    explorer = explore(X, sample_size="auto")
    result, fields = explorer.result, explorer.controls.fields
    assert (fields["prepare"].value, fields["prepare"].label) == ("auto", "auto: standardise")
    assert fields["sample_size"].placeholder == f"auto: {result.sample_size}"
    assert "prepare='standardise'" in explorer.code
    assert_same(run_line(explorer, notebook), result)

    for title in ("Paper's rule", "Track", "Compare"):
        explorer.tabs.value = title
    film, track, compare = map(explorer.panels.get, ("Paper's rule", "Track", "Compare"))
    compare.other.widget.value = "X"
    film.run()
    track.run()
    assert all(panel.runner.wait(120) for panel in (film, track, compare))
    assert compare.comparison.distances.iloc[0, 1] == 0
    assert track.tracks.prepare == film.selection.result.options["prepare"] == "standardise"
    applied, selection = explorer.model.applied, film.selection
    film._use(0)
    explorer.wait()
    assert differences(applied, explorer.model.applied) == {"sample_size": 25}
    assert film.selection is selection
    assert_same(explorer.result, selection.results[25])
