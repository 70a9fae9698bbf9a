"""Every form of one network gives the same edges, and no table of points is taken for one."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import cmpi_widget as cw
from cmpi_widget.files.intake import as_data

GRAPH = nx.connected_watts_strogatz_graph(24, 4, 0.3, seed=1)
for (u, v), length in zip(GRAPH.edges, np.random.default_rng(0).random(48).round(2), strict=True):
    GRAPH[u][v]["weight"] = float(length) + 0.5
NAMED = nx.relabel_nodes(GRAPH, "v{:02}".format)
LENGTHS = nx.to_numpy_array(GRAPH)
EDGES = nx.to_pandas_edgelist(GRAPH)
WORDS = nx.to_pandas_edgelist(NAMED)

IN_MEMORY = {
    "dense": LENGTHS,
    "one triangle": np.triu(LENGTHS),
    "infinite for no edge": np.where(LENGTHS, LENGTHS, np.inf),
    "sparse": sparse.coo_array(LENGTHS),
    "shuffled columns": nx.to_pandas_adjacency(NAMED).iloc[:, ::-1],
    "frame": EDGES,
    "array": EDGES.to_numpy(),
    "tuples": [*NAMED.edges(data="weight")],
    "longer twins": pd.concat([EDGES, EDGES.assign(weight=9)]),
    "cloud": cw.Cloud(EDGES.to_numpy()),
}
# By file name: how it is written, and whether it shows by itself that it is a network.
FILES = {
    "numbers.csv": (lambda path: EDGES.to_csv(path, index=False), True),
    "indexed.csv": (lambda path: EDGES.to_csv(path), True),
    "words.tsv": (lambda path: WORDS.to_csv(path, sep="\t", index=False), True),
    "bare words.txt": (lambda path: nx.write_weighted_edgelist(NAMED, path), True),
    "words.parquet": (lambda path: WORDS.to_parquet(path), True),
    "bare.txt": (lambda path: nx.write_weighted_edgelist(GRAPH, path), False),
    "attributes.txt": (lambda path: nx.write_edgelist(GRAPH, path), False),
    "savetxt.txt": (lambda path: np.savetxt(path, EDGES.to_numpy()), False),
    "matrix.csv": (lambda path: nx.to_pandas_adjacency(NAMED).to_csv(path), False),
    "matrix.npy": (lambda path: np.save(path, LENGTHS), False),
    "matrix.npz": (lambda path: sparse.save_npz(path, sparse.csr_array(LENGTHS)), False),
}


@pytest.mark.parametrize("form", IN_MEMORY)
def test_forms_in_memory(form):
    np.testing.assert_allclose(as_data(IN_MEMORY[form], "shortest_path").points.toarray(), LENGTHS)


@pytest.mark.parametrize("name", FILES)
def test_files(name, tmp_path):
    write, evident = FILES[name]
    write(tmp_path / name)
    for metric in ["shortest_path", *[None] * evident]:
        np.testing.assert_allclose(as_data(tmp_path / name, metric).points.toarray(), LENGTHS)


def test_graphs_and_evident_edge_lists_need_no_metric():
    twins = nx.MultiDiGraph(NAMED)
    twins.add_edges_from([(*next(iter(NAMED.edges)), {"weight": 7}), ("v03", "v03")])
    for data in (NAMED, twins, WORDS):
        network = as_data(data)
        np.testing.assert_allclose(network.points.toarray(), LENGTHS)
        assert list(network.row_names) == list(NAMED)
    assert "directions are ignored" in as_data(twins).describe()


def test_a_length_of_another_name_is_used_only_when_chosen(tmp_path):
    EDGES.set_axis(["stop1", "stop2", "minutes"], axis=1).to_csv(tmp_path / "a.csv", index=False)
    hops = cw.read(tmp_path / "a.csv")
    assert (hops.points.data == 1).all() and "Not used: minutes" in hops.describe()
    timed = cw.read(tmp_path / "a.csv", columns=["stop1", "stop2", "minutes"])
    np.testing.assert_allclose(timed.points.toarray(), LENGTHS)
    assert cw.read(tmp_path / "a.csv", network=False, distances=False).shape == (48, 3)


@pytest.mark.parametrize("names", ["x1 x2", "u v", "a b", "start end", "gene1 gene2"])
def test_whole_coordinates_stay_points(names):
    counts = np.random.default_rng(0).poisson(9, size=(200, 2))
    assert not as_data(pd.DataFrame(counts, columns=names.split())).network


def test_a_file_of_names_alone(tmp_path):
    WORDS[["source", "target"]].to_csv(tmp_path / "a.csv", index=False)
    np.testing.assert_array_equal(cw.read(tmp_path / "a.csv").points.toarray(), LENGTHS > 0)


def test_bare_pairs_raise_a_doubt(tmp_path):
    nx.write_edgelist(GRAPH, tmp_path / "a.txt", data=False)
    assert "network=True" in cw.read(tmp_path / "a.txt").doubts[0]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (-LENGTHS, "from 0 to .* not negative"),
        (WORDS.assign(weight="near"), "from 'v00' to .* length near, by column 'weight'"),
        (np.random.default_rng(0).random((50, 2)), "is a measurement"),
        (np.ones((50, 7)), "square adjacency matrix, or an edge list"),
        (nx.empty_graph(9), "no edges"),
    ],
)
def test_refusals(data, words):
    with pytest.raises(ValueError, match=words):
        as_data(data, "shortest_path")
