import gzip
import warnings
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from cmpi_widget.privacy import adjacency_matrix, edge_flip, laplace_flip, read_graph

LONDON = Path(__file__).parents[3] / "shared" / "data" / "london.connections.csv"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "edges.txt").write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "10 2\n2 3\n3 10",
        "# Nodes: 3, edges: 3\n# From\tTo\n10\t2\n2\t3\n\n3\t10\n2\t10\n3\t3\n",
        '\ufeff"station1","station2","line"\r\n10,2,7\r\n2,3,1\r\n3,10,7\r\n',
        ",source,target,weight\n0,10,2,1.0\n1,2,3,1.0\n2,3,10,1.0\n",
        "follower;followed\n10;2\n2;3\n3;10\n",
        "10 2 {}\n2 3 {'weight': 1}\n3 10 {}\n",
        "10 2 {'a': 1, 'b': 2}\n2 3 {'a': 1, 'b': 2}\n3 10 {'a': 1, 'b': 2}\n",
        "".join(f"{u:.18e} {v:.18e}\n" for u, v in [(10, 2), (2, 3), (3, 10)]),
        "% sym unweighted\n10  2 1\n 2  3 1\n 3 10 1\n",
    ],
)
def test_files_as_people_save_them(saved, text):
    graph = read_graph(saved(text))
    assert list(graph) == [2, 3, 10]
    assert nx.utils.edges_equal(graph.edges, [(2, 3), (2, 10), (3, 10)])


def test_labels_stay_as_written(saved):
    assert list(read_graph(saved("7,007\n007,NA\n"))) == ["007", "7", "NA"]
    graph = read_graph(saved('Zoë,Baker Street\nZoë,"Smith, J"\n'))
    assert list(graph) == ["Baker Street", "Smith, J", "Zoë"]


def test_a_doubtful_header_is_asked_about(saved):
    path = saved("ann,bob\ncy,di\n")
    with pytest.raises(ValueError, match="header"):
        read_graph(path)
    assert [len(read_graph(path, header=header)) for header in (True, False)] == [2, 4]


def test_a_public_vertex_list_keeps_isolated_vertices_and_needs_no_warning(tmp_path):
    (path := tmp_path / "edges.csv.gz").write_bytes(gzip.compress(b"3,1\n1,2\n"))
    with warnings.catch_warnings(action="error"):
        assert list(edge_flip(read_graph(path, vertices=[4, 3, 2, 1]), 1)) == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="not in vertices"):
        read_graph(path, vertices=[1, 2])


@pytest.mark.parametrize("flip", [edge_flip, laplace_flip])
def test_an_edge_list_is_released_only_with_public_vertices(saved, flip):
    path = saved("source,target\n3,1\n1,2\n")
    graph, table = read_graph(path), pd.read_csv(path)
    for source in (path, table, graph, graph.subgraph([1, 2]), adjacency_matrix(path)[0]):
        with pytest.raises(ValueError, match="who has an edge"):
            flip(source, 1)
    for source in (path, graph):
        assert list(flip(source, 1, vertices=range(5))) == [0, 1, 2, 3, 4]
        release = flip(source, 1, vertices="listed")
        assert list(release) == [1, 2, 3] and release.graph == {}
        with pytest.raises(ValueError, match="not in vertices"):
            flip(source, 1, vertices=[1, 2])
    assert flip(table, 0, vertices=range(60)).to_numpy().max() > 3
    assert flip(adjacency_matrix(read_graph(path, vertices="listed"))[0], 1).shape == (3, 3)
    with pytest.raises(ValueError, match="list of them all"):
        flip(path, 1, vertices="all")


def test_naming_the_ends_ignores_the_rest(saved):
    path = saved("weight,x,y\n0.5,1,2\n")
    assert list(read_graph(path, columns=("x", 2), header=True).edges) == [(1, 2)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 2 0.5\n2 3 1\n", "weighted"),
        ("1 2 {'weight': 1.5}\n2 3 {}\n", "weighted"),
        ("from,to,Weight\na,b,2\n", "weighted"),
        ("Source,Target,Type\n1,2,Directed\n", "directed"),
        (",v1,v2,v3\n1,0,1,1\n2,1,0,1\n3,1,1,0\n", "Which of the columns"),
        ("0,1,1\n1,0,1\n1,1,0\n", "weighted"),
        ("1,2\n3,\n", "Edge 2"),
        ("", "no edge list"),
    ],
)
def test_files_that_are_refused(saved, text, words):
    with pytest.raises(ValueError, match=words):
        read_graph(saved(text))


@pytest.mark.skipif(not LONDON.exists(), reason="the London Underground edge list is not here")
def test_the_london_underground():
    graph = read_graph(LONDON)
    assert (len(graph), graph.number_of_edges()) == (302, 349)
