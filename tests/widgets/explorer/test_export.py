import base64
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_figure_is_written(explore, eight, tmp_path, kind, start):
    explore(eight).export(tmp_path / f"figure.{kind}")
    assert (tmp_path / f"figure.{kind}").read_bytes().startswith(start)


def test_the_table_and_graph_read_back(explore, eight, tmp_path):
    explorer = explore(eight)
    explorer.export(tmp_path / "t.csv")
    explorer.export(tmp_path / "g.graphml")
    table = pd.read_csv(tmp_path / "t.csv", index_col="feature").reset_index(drop=True)
    pd.testing.assert_frame_equal(table, explorer.result.features)
    graph = nx.read_graphml(tmp_path / "g.graphml")
    assert graph.size("affinity") == pytest.approx(explorer.result.graph.affinity.sum())
    with pytest.raises(ValueError, match="png, svg"):
        explorer.export(tmp_path / "t.docx")


def test_a_button_offers_a_link_that_a_new_result_withdraws(explore, eight):
    explorer = explore(eight)
    explorer.tabs.value = "Export"
    panel = explorer.panels["Export"]
    panel.buttons["csv"].click()
    panel.runner.wait()
    contents = re.search('base64,([^"]*)"', panel._link.value)[1]
    assert base64.b64decode(contents).startswith(b"feature,prevalence,")
    explorer.update(seed=1)
    explorer.wait()
    assert panel._link.value == ""


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 4, "metric": "cityblock", "sigma": 0.1, "affinity": "D"},
        {"weights": cw.robust.distance_to_measure},
        {"samples": [np.arange(k, 400, 5) for k in range(5)]},
    ],
)
def test_the_line_of_python_reproduces_the_result(explore, eight, options):
    explorer = explore(eight, **options)
    names = {"cw": cw, "X": eight, "samples": options.get("samples")}
    exec(explorer.code, names)
    np.testing.assert_array_equal(names["result"].image.values, explorer.result.image.values)
