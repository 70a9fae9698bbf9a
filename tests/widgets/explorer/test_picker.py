from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget.widgets.explorer import code
from cmpi_widget.widgets.explorer.reopening import keep_if_current


@pytest.fixture
def notebook(monkeypatch):
    variables = {}
    monkeypatch.setattr(code, "get_ipython", lambda: SimpleNamespace(user_ns=variables))
    return variables


def test_examples_and_variables_are_offered(explore, eight, notebook):
    notebook.update(cells=eight, _hidden=eight, np=np, kind=np.ndarray, flat=np.zeros(3))
    explorer = explore()
    picker = explorer.picker
    assert explorer.result is None and list(picker.variable.widget.options) == ["cells (400×2)"]
    picker.example.widget.value = "Three clusters"
    explorer.wait()
    assert explorer.result.degree == 0 and "cw.datasets.clusters()" in explorer.code
    picker.variable.widget.value = "cells"
    explorer.wait()
    assert explorer.result.n_rows == 400 and explorer.code.startswith("result = cw.cmpi(cells,")
    assert picker.example.widget.value is None


def test_a_file_of_several_arrays_offers_them(explore, eight, tmp_path):
    path = tmp_path / "it's two.npz"
    np.savez(path, all=eight, some=eight[:100])
    explorer = explore(path)
    assert "several arrays" in explorer.error
    key = explorer.read_as.form.menus["key"].widget
    assert key.options == ("all (400×2)", "some (100×2)")
    key.value = "some (100×2)"
    explorer.wait()
    assert explorer.result.n_rows == 100 and f"cw.read({str(path)!r}, key='some')" in explorer.code


def type_path(explorer, path):
    explorer.picker.file.widget.value = str(path)
    explorer.wait()


def test_signals_graphs_and_results_are_offered(explore, eight, notebook):
    result = cw.cmpi(eight, degree=0, sample_size=20, n_samples=3, n_jobs=1)
    signal = np.sin(np.arange(600) / 3.7)
    notebook.update(signal=signal, ring=nx.cycle_graph(90), result=result, words=np.full(99, "a"))
    explorer = explore()
    menu = explorer.picker.variable.widget
    assert list(menu.options) == ["signal (600)", "ring (90 vertices)", "result (a result)"]
    for name, degree in [("result", 0), ("signal", 1), ("ring", 1)]:
        menu.value = name
        explorer.wait()
        assert explorer.error is None and explorer.result.degree == degree


def test_an_example_lends_its_degree_to_no_other_data(explore, eight, tmp_path):
    np.save(tmp_path / "mine.npy", eight)
    explorer = explore(sample_size=20, n_samples=3)
    for title in ("Three clusters", "Sphere"):
        explorer.picker.example.widget.value = title
    type_path(explorer, tmp_path / "mine.npy")
    assert explorer.result.degree == 1


def test_a_path_may_be_quoted_and_a_wrong_one_is_explained(explore, eight, tmp_path):
    np.save(tmp_path / "my cells.npy", eight)
    explorer = explore(tmp_path / "my cell.npy")
    assert "no file 'my cell.npy'" in explorer.error and "'my cells.npy'?" in explorer.error
    assert explorer.picker.layout.display is None
    type_path(explorer, f' "{tmp_path / "my cells.npy"}" ')
    assert explorer.result.n_rows == 400


GESTURES = {
    "Run": lambda explorer: explorer.model.run(),
    "Enter": lambda explorer: explorer.picker.file.widget._handle_custom_msg(
        {"event": "submit"}, []
    ),
    "Refresh": lambda explorer: explorer.picker.refresh(),
}


@pytest.mark.parametrize("gesture", GESTURES)
def test_a_mended_or_replaced_file_is_read_again(explore, eight, tmp_path, gesture):
    path = tmp_path / "cells.csv"
    path.write_text("x,y\n0.5,0.25\n")
    explorer = explore(path)
    assert explorer.error
    for rows in (400, 300):
        np.savetxt(path, eight[:rows], delimiter=",")
        GESTURES[gesture](explorer)
        explorer.wait()
        assert explorer.error is None and explorer.result.n_rows == rows


def test_the_plugin_keeps_only_an_explorer_of_the_file_as_it_is(explore, eight, tmp_path):
    path = tmp_path / "run.cmpi"
    result = cw.cmpi(eight, sample_size=60, n_samples=10, n_jobs=1)
    result.save(path)
    explorer, other = explore(path), explore(eight)
    assert keep_if_current([explorer.model_id], str(path))
    assert not keep_if_current([other.model_id], str(path))
    assert not keep_if_current(["of a kernel that has gone"], None)
    result.save(path)
    assert not keep_if_current([explorer.model_id], str(path))
    assert explorer.comm is None
