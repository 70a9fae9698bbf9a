"""Degree 0 and its spanning trees against independent references."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cmpi_widget.homology import trees
from cmpi_widget.homology.clusters import barcode as components
from cmpi_widget.homology.edges import Vertices, all_vertices
from cmpi_widget.homology.matching import pair_deaths
from tests import references
from tests.references import in_order, restrict


def edges_in_order(distances):
    return sorted(combinations(range(len(distances)), 2), key=lambda edge: (distances[edge], edge))


def kruskal(distances):
    """Each merging edge with the two sets of points that it merges."""
    component = [frozenset([v]) for v in range(len(distances))]
    for u, v in edges_in_order(distances):
        a, b = component[u], component[v]
        if a != b:
            yield (u, v), a, b
            component = [a | b if own in (a, b) else own for own in component]


def test_the_tree_is_kruskals_with_ties_broken_by_vertex():
    for distances in references.small_clouds(23, 3):
        tree = trees.spanning_tree(all_vertices(distances))
        assert list(map(tuple, tree.edges)) == [edge for edge, _, _ in kruskal(distances)]
        np.testing.assert_array_equal(tree.lengths, distances[*tree.edges.T])


def test_prim_order_follows_the_first_edge_out_of_the_visited_points():
    for distances in references.small_clouds(15, 2):
        visited, edges = [0], edges_in_order(distances)
        while len(visited) < 15:
            u, v = next(edge for edge in edges if (edge[0] in visited) != (edge[1] in visited))
            visited.append(v if u in visited else u)
        order = trees.prim_order(trees.spanning_tree(all_vertices(distances)))
        np.testing.assert_array_equal(np.argsort(order), visited)


def test_bars_agree_with_gudhi():
    for distances in references.small_clouds(40, 3):
        expected = references.gudhi_barcode(distances, 0)
        np.testing.assert_array_equal(in_order(components.bars(distances)), expected)
        np.testing.assert_array_equal(in_order(components.summarise(distances).bars), expected)


@pytest.mark.parametrize(
    "reference", [references.ranked_image_barcode, references.oineus_image_barcode]
)
def test_images_agree_with(reference):
    rng = np.random.default_rng(0)
    for distances in references.small_clouds(16, 4):
        positions = np.sort(rng.choice(16, rng.integers(2, 16), replace=False))
        summary = components.summarise(restrict(distances, positions))
        (deaths,) = components.images(distances, [(positions, summary)])
        found = in_order(zip(summary.bars[:, 0], deaths.value, strict=True))
        np.testing.assert_array_equal(found, reference(distances, positions, 0))
        assert not (deaths.value > summary.bars[:, 1]).any()


def test_an_image_dies_at_the_edge_that_joins_it_to_an_elder_of_its_own_sample():
    rng = np.random.default_rng(1)
    for distances in references.small_clouds(18, 3):
        positions, seniority = np.sort(rng.choice(18, 11, replace=False)), rng.permutation(18)
        expected = {}
        for number, (edge, *sides) in enumerate(kruskal(distances)):
            ages = [
                [(distances[v, v], seniority[v], v) for v in positions if v in s] for s in sides
            ]
            if all(ages):
                birth, _, point = max(map(min, ages))
                expected[point] = number if distances[edge] > birth else -1
        summary = components.summarise(restrict(distances, positions), seniority[positions])
        (deaths,) = components.images(distances, [(positions, summary)])
        assert deaths.edge.tolist() == [expected[v] for v in positions[summary.points[:, 0]]]


def test_a_sample_matches_itself_bar_for_bar_through_shuffled_upper_rows():
    rows = np.random.default_rng(2).permutation(20)
    for distances in references.small_clouds(20, 2):
        summary = components.summarise(distances)
        shuffled = np.triu(restrict(distances, rows.argsort()))
        vertices = Vertices(shuffled, rows.astype(np.uint32))
        matches = pair_deaths(*components.images(vertices, [(np.arange(20), summary)] * 2))
        own = np.arange(len(summary.bars))
        np.testing.assert_array_equal(matches, np.column_stack([own, own, summary.bars[:, 1]]))


def test_a_representative_lives_as_long_as_its_bar():
    for distances in references.small_clouds(14, 2):
        summary = components.summarise(distances)
        cycles = components.representatives(distances, summary, np.arange(len(summary.bars)))
        for bar, cycle in zip(summary.bars, cycles, strict=True):
            assert cycle.shape == (2, 1) and references.is_cycle(cycle)
            assert references.lifetime(distances, cycle) == tuple(bar)


@pytest.mark.parametrize("n", [1, 2, 5])
def test_one_repeated_point_has_no_finite_bar(n):
    distances = cdist(np.ones((n, 2)), np.ones((n, 2)))
    summary = components.summarise(distances)
    (deaths,) = components.images(distances, [(np.arange(n), summary)])
    assert summary.bars.shape == (0, 2) and deaths.value.shape == (0,)
