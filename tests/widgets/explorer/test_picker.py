from types import SimpleNamespace

import numpy as np
import pytest

from cmpi_widget.widgets.explorer import code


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
