import numpy as np
import pytest
from scipy import stats

import cmpi_widget as cw

pytest.importorskip("gudhi")


def settled(widget):
    assert widget.wait(120)
    assert widget.runner.status.state == "done", widget.runner.status.message
    return widget


def text(widget):
    return " ".join(child.value for child in widget.children if hasattr(child, "value"))


def test_theta_moves_the_cloud_and_only_some_curves():
    widget = settled(cw.widgets.InvarianceExplorer(n=400, n_jobs=1))
    before = widget.comparison.cloud
    widget.theta.value = 1.3
    assert "do not tell θ = 1.3" in text(settled(widget))
    assert widget.comparison.cloud[:, 0].std() < before[:, 0].std()
    widget.family.value = "Uniform square"
    assert "curves tell" in text(settled(widget)) and "masses differ" in text(widget)
    widget.family.value, widget.regime.value = "Two-sided exponential", "sparse"
    assert settled(widget).comparison.curves.regime == "sparse"
    assert (widget.theta.min, widget.theta.max) == (1.25, 5)
    widget.close()


def test_a_family_of_ones_own():
    widget = cw.widgets.InvarianceExplorer(lambda θ: stats.norm(0, θ), (200, 400), n_jobs=1)
    assert settled(widget).comparison.p_value < 0.01
    widget.close()


def test_each_epsilon_is_a_new_release_and_is_counted():
    graph = cw.privacy.block_model([100, 100], 0.1 + 0.7 * np.eye(2))
    widget = settled(cw.widgets.PrivacyExplorer(graph, epsilon=5, dimension=2, show_original=True))
    first = widget.private
    assert first.agreement(widget.original) == 1 and "NOT private" in text(widget)
    assert not np.allclose(first.embedding, widget.original.embedding)
    widget.n_clusters.value = 1
    np.testing.assert_array_equal(settled(widget).private.embedding, first.embedding)
    assert widget.spent == 5
    widget.epsilon.value = 0.5
    assert settled(widget).spent == 5.5
    assert not np.allclose(widget.private.embedding, first.embedding)
    widget.close()


def test_without_friction_the_two_samplers_are_one():
    widget = settled(cw.widgets.SamplerExplorer(draws=300))
    shown = widget.comparison
    assert shown.repelling.chain.switches(shown.target.centres) > 10
    assert shown.ordinary.chain.switches(shown.target.centres) == 0
    assert widget.sliders["friction"].value == shown.repelling.chain.friction[0]
    widget.sliders["friction"].value = 0
    shown = settled(widget).comparison
    np.testing.assert_array_equal(shown.repelling.chain.draws, shown.ordinary.chain.draws)
    widget.close()


def test_a_wrong_gradient_is_reported_in_the_widget():
    widget = cw.widgets.SamplerExplorer(lambda q: -q @ q / 2, lambda q: q, [0, 0])
    assert widget.wait(60) and "sign" in widget.runner.status.message
    widget.close()


def test_the_explorer_finds_the_loop_of_a_private_graph():
    ring = 0.63 * cw.datasets.circle(800, noise=0)
    graph = cw.privacy.dot_product_graph(np.insert(ring, 0, 0.5**0.5, axis=1), seed=1)
    with pytest.warns(cw.privacy.PrivacyWarning):
        release = cw.privacy.edge_flip(graph, 2, insecure_seed=2)
    embedding = cw.privacy.spectral_embedding(release, epsilon=2)
    widget = settled(cw.explore(embedding, sample_size=80, n_samples=15, n_jobs=1))
    assert widget.result.betti == 1
    widget.close()
