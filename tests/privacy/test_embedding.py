import networkx as nx
import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from cmpi_widget import datasets, privacy
from cmpi_widget.files.intake import as_cloud

pytestmark = pytest.mark.filterwarnings("ignore::cmpi_widget.privacy.PrivacyWarning")


@pytest.mark.parametrize("n", [50, 501])
@pytest.mark.parametrize(("density", "epsilon"), [(0.02, None), (0.02, 3), (0.6, None), (0.6, 1)])
def test_the_embedding_takes_the_eigenvalues_of_largest_magnitude(n, density, epsilon):
    graph = privacy.block_model([20, n - 20], density * np.array([[0.1, 1.5], [1.5, 0.2]]))
    pi = 0 if epsilon is None else 1 / (1 + np.exp(epsilon))
    matrix = (graph.toarray() - pi) / (1 - 2 * pi) * (1 - np.eye(n))
    values, vectors = np.linalg.eigh(matrix)
    embedding = privacy.spectral_embedding(graph, 4, epsilon=epsilon)
    top = np.argsort(-np.abs(values))[:4]
    points, signs = embedding.points, np.sign(embedding.eigenvalues)
    expected = vectors[:, top] * values[top] @ vectors[:, top].T
    np.testing.assert_allclose(points * signs @ points.T, expected, atol=1e-8)
    assert embedding.signature[1] == np.sum(values[top] < 0) > 0


def test_repeated_eigenvalues_are_all_found():
    ring = privacy.spectral_embedding(nx.circulant_graph(600, range(1, 20)))
    assert np.ptp(np.hypot(ring[:, 1], ring[:, 2])) < 1e-8
    assert not privacy.spectral_embedding(nx.empty_graph(600)).points.any()


def test_an_embedding_is_a_cloud_whose_rows_are_named():
    embedding = privacy.spectral_embedding(nx.Graph([["hub", "a"], ["z", "hub"]]), 1)
    assert embedding.vertices == ["a", "hub", "z"] and embedding[:, 0].argmax() == 1
    np.testing.assert_array_equal(as_cloud(embedding), embedding.points)


def test_debiasing_restores_the_mean():
    graph = 1 - np.eye(300)
    graph[:150, :150] = 0
    restored = privacy.debias(privacy.laplace_flip(graph, 1, insecure_seed=0), 1, "laplace_flip")
    assert restored[:150, :150].mean() == pytest.approx(0, abs=0.04)
    assert restored[150:, :150].mean() == pytest.approx(1, abs=0.04)
    assert not restored.diagonal().any()
    with pytest.raises(ValueError, match="coin toss"):
        privacy.debias(privacy.edge_flip(graph, 0), 0)


def test_generators_and_closure():
    positions = np.repeat([[0.7, 0.4], [0.7, -0.4]], 200, axis=0)
    graph = privacy.dot_product_graph(positions, q=1).toarray()
    assert graph[:200, 200:].mean() == pytest.approx(0.65, abs=0.01)
    assert graph[:200, :200].mean() == pytest.approx(0.33, abs=0.01)
    image = privacy.flipped_positions(positions, 1)
    release = privacy.edge_flip(graph, 1, insecure_seed=0)
    assert release[:200, 200:].mean() == pytest.approx(image[0] * [1, 1, -1] @ image[-1], abs=0.01)
    with pytest.raises(ValueError, match="between 0 and 1"):
        privacy.dot_product_graph(2 * positions)
    with pytest.raises(ValueError, match="symmetric"):
        privacy.block_model([2, 2], [[0.1, 0.2], [0.3, 0.1]])


def private_embedding(graph, epsilon, seed, mechanism=privacy.edge_flip):
    release = mechanism(graph, epsilon, insecure_seed=1000 + seed)
    return privacy.spectral_embedding(release, 3, epsilon=epsilon, mechanism=mechanism.__name__)


def k_means(points, k):
    return KMeans(k, n_init=3, random_state=0).fit_predict(points)


def test_blocks_survive_and_edge_flip_beats_laplace():
    graphs = [
        privacy.block_model([200] * 3, 0.1 + 0.4 * np.eye(3), seed=seed) for seed in range(10)
    ]

    def score(epsilon, mechanism):
        found = [private_embedding(g, epsilon, seed, mechanism) for seed, g in enumerate(graphs)]
        return np.mean([adjusted_rand_score(np.arange(600) // 200, k_means(x, 3)) for x in found])

    assert score(1, privacy.edge_flip) >= 0.98
    assert score(0.5, privacy.edge_flip) > score(0.5, privacy.laplace_flip)


def test_tomato_separates_rings_that_k_means_cannot():
    pytest.importorskip("gudhi")
    ring, scores = np.arange(2000) // 1000, []
    for seed in range(10):
        z = datasets.circle(2000, noise=0, seed=seed) * np.where(ring, 0.7, 0.2)[:, None]
        graph = privacy.dot_product_graph(np.insert(z, 0, 0.5**0.5, axis=1), seed=100 + seed)
        points = private_embedding(graph, 2, seed)
        found = privacy.tomato(points, 2), k_means(points, 2)
        scores.append([adjusted_rand_score(ring, labels) for labels in found])
    by_tomato, by_k_means = np.mean(scores, axis=0)
    assert by_tomato >= 0.95 and by_k_means <= 0.05


def test_tomato_is_gudhis_and_survives_twins():
    reference = pytest.importorskip("gudhi.clustering.tomato").Tomato(k=20, n_clusters=3)
    points = np.random.default_rng(0).random((400, 3))
    assert adjusted_rand_score(privacy.tomato(points, 3), reference.fit_predict(points)) == 1
    twins = np.repeat([[0.0, 0], [1, 1], [5, 5]], 30, axis=0)
    assert privacy.tomato(twins, 3).tolist() == np.repeat([0, 1, 2], 30).tolist()
    with pytest.warns(RuntimeWarning, match="3 to 3 clusters"):
        privacy.tomato(twins, 2, k=20)


def test_tomato_makes_as_many_clusters_as_asked_or_says_that_it_cannot():
    pytest.importorskip("gudhi")
    twins = np.repeat([[0.0, 0], [1, 1], [5, 5]], 30, axis=0)
    assert privacy.tomato(twins, 2).tolist() == np.repeat([0, 0, 1], 30).tolist()
    corners = np.repeat(9 * np.eye(4), 4, axis=0) + np.random.default_rng(0).random((16, 4))
    assert privacy.tomato(corners, 4).tolist() == np.repeat(range(4), 4).tolist()
    with pytest.warns(RuntimeWarning, match="at most"):
        privacy.tomato(corners, 15)
