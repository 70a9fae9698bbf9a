import pickle

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import floyd_warshall

import cmpi_widget as cw
from cmpi_widget.geometry import networks

QUICK = {"sample_size": 60, "n_samples": 10, "n_jobs": 1}
RING = nx.watts_strogatz_graph(300, 4, 0)


@pytest.mark.parametrize(
    ("graph", "loops"),
    [
        (RING, 1),
        (nx.grid_2d_graph(24, 24, periodic=True), 2),
        (nx.balanced_tree(3, 5), 0),
        (nx.to_scipy_sparse_array(RING), 1),
        (nx.to_numpy_array(RING), 1),
        (nx.disjoint_union(RING, nx.cycle_graph(200)), 2),
    ],
)
def test_known_networks(graph, loops):
    assert cw.cmpi(graph, **QUICK | {"sample_size": 120}).betti == loops


@pytest.mark.parametrize("hubs", [3000, 150])
def test_bars_are_those_of_all_shortest_paths(hubs, monkeypatch):
    monkeypatch.setattr(networks, "_FEWEST_HUBS", hubs)
    monkeypatch.setattr(networks, "_MOST_HUBS", hubs)
    graph, rng = nx.connected_watts_strogatz_graph(300, 6, 0.02, seed=0), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.integers(1, 64) / 8 for edge in graph.edges}, "weight")
    matrix = floyd_warshall(nx.to_numpy_array(graph))
    for options in (QUICK, {"samples": [*rng.integers(300, size=(4, 50))], "n_jobs": 1}):
        found = cw.cmpi(graph, **options)
        expected = cw.cmpi(matrix, metric="precomputed", samples=found.samples, n_jobs=1)
        for ours, theirs in zip(found.barcodes, expected.barcodes, strict=True):
            np.testing.assert_array_equal(ours, theirs)
        assert (found.record.filtration.space.distances(np.arange(300)) >= matrix).all()


def test_names_pieces_and_files(tmp_path):
    graph = nx.relabel_nodes(nx.disjoint_union(RING, nx.path_graph(60)), "stop {}".format)
    graph.add_node("alone")
    result = cw.cmpi(graph, **QUICK)
    cycle, angles = result.cycle(0), result.angles(0)["angle"]
    assert {*cycle.ravel()} < {*list(graph)[:300]} and angles.index.tolist() == list(graph)
    around = np.exp(2j * np.pi * np.arange(300) / 300)
    assert max(abs(np.mean(np.exp(s * angles[:300]) * around)) for s in (1j, -1j)) > 0.99
    assert angles[300:].isna().all()
    assert cw.cmpi(graph, degree=0, **QUICK).betti == 2

    result.save(tmp_path / "bare.cmpi")
    result.save(tmp_path / "named.cmpi", labels="vertex")
    with pytest.warns(UserWarning, match="row numbers, not names"):
        assert cw.load(tmp_path / "bare.cmpi").cycle(0).dtype.kind == "i"
    again = cw.load(tmp_path / "bare.cmpi", data=graph)
    for other in (again, cw.load(tmp_path / "named.cmpi"), pickle.loads(pickle.dumps(result))):
        np.testing.assert_array_equal(other.cycle(0), cycle)
    assert again.angles(0)["angle"].equals(angles)


@pytest.mark.parametrize("option", [{"pca": 2}, {"wrap": 360}, {"metric": "cosine"}])
def test_a_network_has_no_coordinates(option):
    with pytest.raises(ValueError, match="no coordinates"):
        cw.cmpi(RING, **option, **QUICK)


@pytest.mark.parametrize(("periodic", "loops"), [(True, 2), (False, 0)])
@pytest.mark.slow
def test_a_small_grids_cells_are_no_loops(periodic, loops):
    grid = nx.grid_2d_graph(12, 12, periodic=periodic)
    assert cw.cmpi(grid, **QUICK | {"sample_size": 900}).betti == loops


@pytest.mark.slow
def test_a_grids_twin_loops_count_though_they_swap_places():
    grid = nx.grid_2d_graph(25, 25, periodic=True)
    assert cw.cmpi(grid, sample_size=160, n_jobs=1).betti == 2


@pytest.mark.slow
def test_many_like_loops_are_no_conclusive_no():
    mesh = nx.grid_2d_graph(41, 41)
    mesh.remove_nodes_from([(i, j) for i, j in mesh if i % 4 and j % 4])
    result = cw.cmpi(mesh, **QUICK)
    assert (result.betti, result.conclusive) == (0, False) and "has 100 loops" in result.answer
    assert len(cw.barcode(mesh)) == 100


def test_the_search_ends_with_every_vertex_of_a_small_grid():
    result = cw.cmpi(nx.grid_2d_graph(10, 10, periodic=True), n_samples=8, n_jobs=1)
    assert (result.betti, result.conclusive) == (2, True)
