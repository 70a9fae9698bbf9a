import base64
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw
from cmpi_widget.figures.canvas import figure_bytes
from cmpi_widget.widgets.explorer.views.export import figure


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


def test_the_whole_result_keeps_only_the_ticked_labels(explore, eight, tmp_path):
    frame = pd.DataFrame(eight).assign(patient=[f"name {i}" for i in range(400)])
    explorer = explore(frame, labels=pd.Series(eight[:, 0] > 0, name="side"))
    explorer.export(path := tmp_path / "run.cmpi")
    assert cw.load(path).layout.labels is None
    explorer.tabs.value = "Export"
    panel = explorer.panels["Export"]
    assert {name: tick.value for name, tick in panel.ticks.items()} == {
        "side": False,
        "patient": False,
    }
    panel.ticks["side"].value = True
    panel.buttons["cmpi"].click()
    panel.runner.wait()
    path.write_bytes(base64.b64decode(re.search('base64,([^"]*)"', panel._link.value)[1]))
    saved = cw.load(path)
    assert saved.layout.labels.to_dict("list") == {"side": list(eight[saved.layout.rows, 0] > 0)}
    pd.testing.assert_frame_equal(saved.features, explorer.result.features)
    panel.ticks["side"].value = False
    assert panel._link.value == ""


def test_the_figure_shows_what_the_screen_shows(explore, eight):
    awkward = r"_$\unknown{$"
    explorer = explore(eight, labels=np.where(eight[:, 0] > 0, "right", awkward))
    model = explorer.model
    explorer.selected, model.bar_style, model.sample = 1, "Barcode", 3
    drawn = figure(model)
    assert figure_bytes(drawn, "png", dpi=20)
    image, cloud, bars, _ = drawn.axes[:4]
    assert {text.get_text() for text in cloud.get_legend().get_texts()} == {"right", awkward}
    assert [len(line.get_xdata()) for line in cloud.lines[:2]] == [
        (model.tint.colours == line.get_color()).sum() for line in cloud.lines[:2]
    ]
    ring = image.lines[0].get_xydata()[1:]
    assert ring.mean(axis=0) == pytest.approx(explorer.result.image.spots[1])
    assert len(bars.collections[-1].get_segments()) == len(explorer.result.barcodes[3])
