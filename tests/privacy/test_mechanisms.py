import io
import math
import os
import pickle
import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cmpi_widget import privacy
from cmpi_widget.privacy import PrivacyWarning, edge_flip, laplace_flip, mechanisms


@pytest.fixture
def replay(monkeypatch):
    """Releases through the default path, with the operating system's bytes made repeatable."""

    def release(graph, epsilon=1.0, mechanism=edge_flip, **options):
        with monkeypatch.context() as patch:
            patch.setattr(os, "urandom", np.random.default_rng(0).bytes)
            return mechanism(graph, epsilon, **options)

    return release


@pytest.mark.parametrize(("mechanism", "rate"), [(edge_flip, 0.2689), (laplace_flip, 0.3033)])
def test_edges_and_gaps_flip_at_the_stated_rate(replay, mechanism, rate):
    graph = privacy.block_model([1000], [[0.5]]).toarray()
    before = graph.copy()
    release = replay(graph, 1, mechanism)
    pairs = np.triu_indices(1000, 1)
    for state in (0, 1):
        assert np.mean(release[pairs][graph[pairs] == state] != state) == pytest.approx(
            rate, abs=3e-3
        )
    assert privacy.flip_probability(1, mechanism.__name__) == pytest.approx(rate, abs=1e-4)
    assert np.array_equal(release, release.T) and not release.diagonal().any()
    assert np.array_equal(graph, before)


def test_default_releases_differ_whatever_is_seeded():
    def release():
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        return edge_flip(np.zeros((40, 40), bool), 1)

    assert not np.array_equal(release(), release())


def test_a_flip_is_a_comparison_of_all_64_bits():
    threshold = mechanisms._threshold(1, "edge_flip")
    top, rest = divmod(threshold, 2**56)
    tails = b"".join((value << 8).to_bytes(8, "little") for value in (rest - 1, rest))
    supply = io.BytesIO(bytes([top - 1, top, top, top + 1]) + tails)
    assert mechanisms._below(threshold, 4, supply.read).tolist() == [True, True, False, False]


def test_rounding_never_spends_privacy():
    e = sum(Fraction(1, math.factorial(k)) for k in range(40))
    assert mechanisms._threshold(1, "edge_flip") == math.ceil(2**64 / (1 + e))
    for name in ("edge_flip", "laplace_flip"):
        assert mechanisms._threshold(1e300, name) == 1
        assert privacy.flip_probability(0, name) == 0.5


def scrambled(graph, seed):
    """The same vertices, listed as a shuffle of the edges first mentions them, and annotated."""
    edges = list(graph.edges)
    random.Random(seed).shuffle(edges)
    made = nx.Graph(edges, name=f"secret {seed}")
    made.add_nodes_from(graph)
    nx.set_node_attributes(made, dict(made.degree), "degree")
    nx.set_edge_attributes(made, "secret", "kind")
    return made


@pytest.mark.parametrize(
    "label",
    [
        int,
        str,
        lambda v: (v % 3, str(v)),
        lambda v: frozenset({v, -1}),
        lambda v: v % 2 * "v" + str(v) if v % 3 else v,
    ],
)
def test_a_release_holds_nothing_but_its_own_edges(replay, label):
    """With the same bytes, a release is a function of the graph, and not of how it was built."""
    graph = nx.relabel_nodes(nx.gnp_random_graph(30, 0.06, seed=1), label)
    assert nx.number_of_isolates(graph)
    first, second = (replay(scrambled(graph, seed)) for seed in (0, 1))
    assert repr(list(first.adjacency())) == repr(list(second.adjacency()))
    assert type(first) is nx.Graph and set(first) == set(graph) and first.graph == {}
    assert not any(data for *_, data in [*first.nodes(data=True), *first.edges(data=True)])


def test_equal_labels_of_different_types_do_not_show(replay):
    first, second = (replay(nx.Graph([(one, 2), (2, 3)])) for one in (1.0, np.int64(1)))
    assert repr(list(first)) == repr(list(second)) == "[1, 2, 3]"


def test_neighbouring_graphs_differ_in_that_pair_alone(replay):
    graph = nx.path_graph(300)
    neighbour = graph.copy()
    neighbour.add_edge(280, 3)
    assert set(replay(graph).edges) ^ set(replay(neighbour).edges) == {(3, 280)}


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array", "lil_matrix"])
@pytest.mark.parametrize("density", [0.01, 0.3])
def test_sparse_storage_leaves_no_trace(replay, kind, density):
    tidy = privacy.block_model([60], [[density]]).tocoo()
    order = np.random.default_rng(0).permutation(tidy.nnz)
    # Shuffled, with a stored zero and a self-loop.
    rows, columns = np.append(tidy.row[order], [0, 5]), np.append(tidy.col[order], [1, 5])
    messy = sparse.coo_array((np.append(tidy.data, [0, 1]), (rows, columns)), (60, 60))
    first, second = (replay(getattr(sparse, kind)(matrix)) for matrix in (tidy, messy))
    assert pickle.dumps(first) == pickle.dumps(second)
    assert type(first).__name__ == kind and first.nnz == first.count_nonzero()
    np.testing.assert_array_equal(first.toarray(), replay(tidy.toarray()))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_arrays_keep_their_type_and_share_no_memory(replay, dtype):
    graph = np.asfortranarray(nx.to_numpy_array(nx.cycle_graph(9)), dtype)
    release = replay(graph, 150)
    assert type(release) is np.ndarray and release.dtype == dtype and release.flags.c_contiguous
    assert np.array_equal(release, graph) and not np.shares_memory(release, graph)


def test_tables_come_back_as_sorted_tables(replay):
    graph = nx.Graph([("c", "a"), ("b", "c")])
    square = replay(nx.to_pandas_adjacency(graph), 150)
    pd.testing.assert_frame_equal(square, nx.to_pandas_adjacency(graph, list("abc")))
    edges = pd.DataFrame({"when": [9, 8], "from": ["c", "b"], "to": ["a", "c"]}, index=[7, 3])
    release = replay(edges, 150, vertices="listed")
    pd.testing.assert_frame_equal(release, pd.DataFrame({"from": ["a", "b"], "to": ["c", "c"]}))


@pytest.mark.parametrize(
    "convert", [nx.Graph, nx.to_numpy_array, nx.to_scipy_sparse_array, nx.to_pandas_adjacency]
)
def test_a_seed_repeats_and_is_marked(convert):
    graph = convert(nx.cycle_graph(20))
    with pytest.warns(PrivacyWarning, match="NOT private"):
        first, second = (edge_flip(graph, 1, insecure_seed=3) for _ in range(2))
    assert first.private is False and isinstance(first, type(graph))
    assert (privacy.adjacency_matrix(first)[0] != privacy.adjacency_matrix(second)[0]).nnz == 0
    assert not hasattr(edge_flip(graph, 1), "private")


@pytest.mark.parametrize("epsilon", [-1, math.nan, math.inf, "1", None, True])
def test_a_senseless_epsilon(epsilon):
    with pytest.raises((ValueError, TypeError), match="epsilon"):
        edge_flip(nx.path_graph(3), epsilon)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (nx.DiGraph([(0, 1)]), "directed"),
        (nx.MultiGraph([(0, 1)]), "multigraph"),
        (nx.karate_club_graph(), "weighted"),
        (nx.Graph([(object(), object())]), "relabel_nodes"),
        (nx.Graph(), "two vertices"),
        (np.triu(np.ones((3, 3))), "directed"),
        (sparse.eye_array(300, k=299), "directed"),
        (np.full((3, 3), 0.5), "weighted"),
        (np.full((3, 3), np.nan), "weighted"),
        (sparse.csr_array([[0, 2], [2, 0]]), "weighted"),
        ([(0, 1), (1, 2), (2, 0)], "square"),
        (None, "networkx graph"),
        (sparse.csr_array((10**6, 10**6)), "memory"),
    ],
)
def test_graphs_that_cannot_be_released(graph, words):
    with pytest.raises((ValueError, TypeError), match=words):
        edge_flip(graph, 1)
