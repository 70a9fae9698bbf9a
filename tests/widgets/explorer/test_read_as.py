"""The "Read as" panel, worked through its controls."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import cmpi_widget as cw


@pytest.fixture
def table(eight):
    rng = np.random.default_rng(0)
    return pd.DataFrame(eight, columns=["u", "v"]).assign(
        depth=rng.normal(size=400), batch=rng.integers(3, size=400), tissue="liver"
    )


def choose(explorer, option, words):
    menu = explorer.read_as.form.menus[option].widget
    assert menu.layout.display != "none"
    menu.value = words
    explorer.wait()


def cast(explorer, slot, role):
    explorer.read_as.form.roles[slot].widget.value = role
    explorer.wait()


def assert_the_line_gives_the_result(explorer):
    names = {"cw": cw}
    exec(explorer.code.replace("cw.cmpi(", "(lambda *a, **k: cw.cmpi(*a, n_jobs=1, **k))("), names)
    pd.testing.assert_frame_equal(names["result"].features, explorer.result.features)


def test_a_refusal_opens_the_panel_and_a_choice_mends_it(explore, table, tmp_path):
    table.loc[5, "v"] = np.nan
    table.to_csv(path := tmp_path / "gaps.csv", index=False)
    explorer = explore(path, seed=3)
    assert explorer.error and explorer.read_as.toggle.value
    choose(explorer, "missing", "drop their rows")
    assert explorer.error is None and explorer.result.n_rows == 399
    assert "missing='drop'" in explorer.code and "seed=3" in explorer.code
    assert_the_line_gives_the_result(explorer)
    explorer.read_as.form.reset.click()
    explorer.wait()
    assert explorer.error and explorer.result is None


def test_every_change_of_role_gives_those_roles(explore, table, tmp_path):
    table.to_csv(path := tmp_path / "cells.csv", index=False)
    explorer = explore(path, sample_size=20, n_samples=3)
    assert not explorer.read_as.toggle.value
    explorer.read_as.toggle.value = True
    roles = dict.fromkeys(["u", "v", "depth"], "coordinate") | {"batch": "label", "tissue": "label"}
    changes = [("depth", "label"), ("batch", "coordinate"), ("tissue", "ignored")]
    changes += [("depth", "ignored"), ("batch", "label"), ("depth", "coordinate")]
    for name, role in changes:
        cast(explorer, [*table].index(name), role)
        roles[name] = role
        cloud = explorer.model.cloud
        assert cloud.columns == [name for name in roles if roles[name] == "coordinate"]
        labels = () if cloud.labels is None else cloud.labels
        assert {*labels} == {name for name in roles if roles[name] == "label"}
        assert [menu.widget.value for menu in explorer.read_as.form.roles[:5]] == [*roles.values()]
        assert_the_line_gives_the_result(explorer)
    assert f"cw.read({str(path)!r}, ignore=['tissue'])" in explorer.code


def test_a_column_on_a_later_page_is_the_one_changed(explore, tmp_path):
    np.save(path := tmp_path / "wide.npy", X := np.random.default_rng(0).normal(size=(80, 25)))
    explorer = explore(path, sample_size=20, n_samples=3)
    explorer.read_as.toggle.value = True
    explorer.read_as.form.page.widget.value = 20
    cast(explorer, 2, "ignored")
    np.testing.assert_array_equal(explorer.model.cloud, np.delete(X, 22, axis=1))
    assert explorer.read_as.form.page.widget.value == 20


def test_explore_takes_the_options_of_read(explore, table, tmp_path):
    path = tmp_path / "cells.csv"
    table.assign(tissue="Lünge").to_csv(path, sep=";", decimal=",", index=False, encoding="cp1252")
    explorer = explore(path, decimal=",", encoding="cp1252", labels="depth", ignore="batch")
    assert explorer.model.cloud.columns == ["u", "v"] and explorer.model.colour_by == "depth"
    assert explorer.model.cloud.labels["tissue"][0] == "Lünge"
    assert_the_line_gives_the_result(explorer)
    assert explore(table, columns=["u", "v"]).model.cloud.shape == (400, 2)
    with pytest.raises(ValueError, match="decimal must be"):
        explore(path, decimal=";")
    with pytest.raises(ValueError, match="needs a file"):
        explore(decimal=",")


def test_points_and_distances_can_be_swapped_and_swapped_back(explore, eight, tmp_path):
    np.savetxt(path := tmp_path / "condensed.txt", pdist(eight[:40]))
    explorer = explore(path, sample_size=20, n_samples=3)
    assert "distances" in explorer.error
    for kind, rows in [("distances", 40), ("points", 780), ("distances", 40)]:
        choose(explorer, "distances", kind)
        assert explorer.error is None and len(explorer.model.cloud) == rows
        assert_the_line_gives_the_result(explorer)


def test_an_edge_list_is_a_network_by_its_suffix_or_by_choice(explore, tmp_path):
    ring = nx.watts_strogatz_graph(120, 4, 0)
    nx.write_edgelist(ring, tmp_path / "ring.edgelist")
    assert explore(tmp_path / "ring.edgelist").model.cloud.network
    nx.to_pandas_edgelist(ring).map("n{}".format).assign(km=2.5).set_axis(
        ["p", "q", "km"], axis=1
    ).to_csv(path := tmp_path / "roads.csv", index=False)
    explorer = explore(path, network=False)
    explorer.read_as.toggle.value = True
    choose(explorer, "distances", "a network")
    choose(explorer, "header", "first row is names")
    explorer.read_as.form.ends.widget.value = "p, q, km"
    explorer.wait()
    assert explorer.result.betti == 1 and explorer.result.features["birth"][0] >= 2.5
    assert_the_line_gives_the_result(explorer)
