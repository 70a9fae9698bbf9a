"""The Explorer on a time series, on periodic columns and on a network."""

import networkx as nx
import numpy as np
import pandas as pd

import cmpi_widget as cw

WAVE = np.cos(2 * np.pi * np.arange(1500) / 25) + np.random.default_rng(0).normal(0, 0.1, 1500)


def test_a_signal_opens_coloured_by_phase_and_leaves_with_its_data(explore, eight):
    explorer = explore(pd.Series(WAVE, pd.date_range("2020-01-01", periods=1500), name="level"))
    assert explorer.tabs.value == "Signal"
    view = explorer.panels["Signal"]
    assert view.runner.wait(60)
    colours = view.page.tint.colours
    np.testing.assert_array_equal(view.page.values, WAVE[:750])
    assert not {*colours[::25]} & {*colours[12::25]} and len({*colours[6::25]}) <= 3
    assert "25 rows (25 days)" in view.laps.caption.value

    view._turn_to(2023.8)
    assert view.runner.wait(60) and view.page.rows[0] == 750
    explorer.model.open(eight)
    assert explorer.wait(60) and "Signal" not in explorer.tabs.options


def test_noise_has_no_phase_and_a_column_has_clusters(explore):
    explorer = explore(np.random.default_rng(0).normal(size=400))
    view = explorer.panels["Signal"]
    assert view.runner.wait(60) and "no phase" in view.signal.caption.value
    explorer.model.propose(degree=0)
    assert explorer.wait(60) and explorer.error is None and "Signal" not in explorer.tabs.options


def test_a_turn_is_typed_by_name(explore):
    rng = np.random.default_rng(0)
    explorer = explore(pd.DataFrame({"Phi": 360 * rng.random(500), "z": rng.normal(0, 9, 500)}))
    assert not explorer.result.conclusive
    explorer.controls.fields["wrap"].value = "Phi=360"
    assert explorer.wait(60) and explorer.result.betti == 1
    assert "wrap={'Phi': 360.0}" in explorer.model.code
    assert explorer.model.placing.wait(60)
    assert 0 < np.ptp(explorer.cloud._strokes[..., 0], axis=1).max() < 180


def test_bare_pairs_become_vertices_when_the_metric_is_chosen(explore, tmp_path):
    ring = nx.relabel_nodes(nx.watts_strogatz_graph(200, 4, 0), lambda vertex: vertex + 7)
    nx.write_edgelist(ring, tmp_path / "ring.txt", data=False)
    explorer = explore(tmp_path / "ring.txt")
    assert explorer.model.n_rows == 400
    explorer.controls.fields["metric"].value = "shortest path"
    assert explorer.wait(60) and (explorer.model.n_rows, explorer.result.betti) == (200, 1)
    explorer.selected = 0
    assert {*(explorer.model.selected_rows + 7)} == {*explorer.result.cycle(0).ravel()}
    assert explore(cw.cmpi(ring, sample_size=30, n_samples=5, n_jobs=1)).error is None
