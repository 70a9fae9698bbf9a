import json
import os
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw

pytest.importorskip("gudhi")

# Randomised response gives any release some chance under any graph. Here it is always this one.
CELL = """
import numpy as np
import cmpi_widget as cw
from cmpi_widget.widgets.companions import privacy

graph = cw.privacy.block_model([30, 30, 30], 0.9 * np.eye(3)).toarray()
release = cw.privacy.block_model([45, 45], 0.2 + 0.6 * np.eye(2)).toarray()
graph[0, 50] = graph[50, 0] = JOINED


def edge_flip(graph, epsilon):
    return release


privacy._MECHANISMS["edgeFlip"] = edge_flip
widget = cw.widgets.PrivacyExplorer(graph, SHOWN)
display(widget)
widget.wait();
"""


def saved(joined, shown, folder):
    """The outputs and the widget state that executing the notebook stores, ids aside."""
    import nbformat
    from nbclient import NotebookClient

    cell = nbformat.v4.new_code_cell(CELL.replace("JOINED", joined).replace("SHOWN", shown))
    notebook = nbformat.v4.new_notebook(cells=[cell])
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    (widgets,) = notebook.metadata.widgets.values()
    parts = [*notebook.cells[0].outputs, *widgets["state"].values()]
    ids = r'(IPY_MODEL_|_id": "|"id": ")[0-9a-f]+'
    return sorted(re.sub(ids, "", json.dumps(part, sort_keys=True)) for part in parts)


@pytest.mark.slow
def test_neighbouring_graphs_with_one_release_give_one_notebook(tmp_path):
    first, second = (saved(joined, "", tmp_path) for joined in "01")
    assert first == second
    assert any("image/png" in part for part in first) and any("ToMATo" in part for part in first)


def said(widget):
    assert widget.wait(120) and widget.runner.status.state == "done", widget.runner.status
    return " ".join(child.value for child in widget.children if hasattr(child, "value"))


def test_the_original_is_looked_at_only_on_request(monkeypatch):
    graph, embedded = nx.florentine_families_graph(), []
    embed = cw.privacy.spectral_embedding

    def spy(graph, dimension, **options):
        embedded.append(options.get("epsilon"))
        return embed(graph, dimension, **options)

    monkeypatch.setattr(cw.privacy, "spectral_embedding", spy)
    widget = cw.widgets.PrivacyExplorer(graph, epsilon=1)
    assert "NOT private" not in said(widget) and embedded == [1]
    assert len(widget.original.clusters) == 15 and embedded == [1, None]
    widget.close()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(3))
def test_a_release_of_pure_noise_is_called_so(monkeypatch, seed):
    monkeypatch.setattr(os, "urandom", np.random.default_rng(seed).bytes)
    graph = nx.florentine_families_graph()
    widget = cw.widgets.PrivacyExplorer(graph, epsilon=0.1, show_original=True)
    for n_clusters in (4, 3, 2):
        widget.n_clusters.value = n_clusters
        assert "pure noise" in said(widget) and "agree to 1.00" not in said(widget)
        found, caption = widget.private.clusters.max() + 1, widget._views[0].cards[2].caption.value
        assert found == n_clusters or (found >= 3 and f"only {found} of {n_clusters}" in caption)
        assert widget.original.clusters.max() + 1 == n_clusters
    widget.n_clusters.value = 1
    assert "no agreement to measure" in said(widget)
    widget.epsilon.value = 10
    assert "every coordinate is above" in said(widget)
    widget.close()


def test_an_edge_list_needs_its_vertices():
    edges = pd.DataFrame({"source": [0, 1, 2], "target": [1, 2, 3]})
    with pytest.raises(ValueError, match="who has an edge"):
        cw.widgets.PrivacyExplorer(edges)
    widget = cw.widgets.PrivacyExplorer(edges, vertices=range(9))
    said(widget)
    assert len(widget.private.embedding) == 9
    widget.close()
