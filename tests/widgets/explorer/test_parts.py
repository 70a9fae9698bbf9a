"""Opening a group, or what a lasso encloses."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.widgets.kit.runner import DRAWING
from tests.widgets.explorer.test_paper_panels import opened, settle


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    X = np.vstack([cw.datasets.circle(300), rng.normal(0, 0.6, (305, 2))])
    kind = np.repeat(["ring", "blob", "<i>few"], [300, 300, 5])
    return pd.DataFrame(X, columns=["x", "y"]).assign(kind=kind).sample(frac=1, random_state=0)


def groups_tab(explorer):
    explorer.tabs.value = "Groups"
    return explorer.panels["Groups"]


def click(panel, explorer, group):
    panel.chooser.value = list(panel._rows).index(group)
    assert explorer.wait(60) and explorer.error is None


def test_a_click_opens_a_group_and_the_line_repeats_it(explore, cells, notebook):
    notebook["cells"] = cells
    explorer = explore(cells)
    whole, panel = explorer.result, groups_tab(explorer)
    panel.run()
    assert panel.runner.wait(60) and "<i>few" not in panel._table.value

    click(panel, explorer, "ring")
    assert (whole.betti, explorer.result.betti, explorer.result.n_rows) == (0, 1, 300)
    assert explorer.result.features.equals(panel.scan["ring"].features)
    assert "cw.part(cells, {'kind': 'ring'})" in explorer.code
    exec(explorer.code, names := {"cw": cw, "cells": cells})
    assert names["result"].features.equals(explorer.result.features)

    click(panel, explorer, "<i>few")
    assert "has 5" in panel._note.value and explorer.result.n_rows == 300
    click(panel, explorer, "blob")
    assert explorer.result.betti == 0 and panel.scan is not None
    explorer.open_part(None)
    assert explorer.wait(60) and explorer.result.features.equals(whole.features)
    assert "cw.cmpi(cells," in explorer.code and panel.chooser.value is None

    explorer.update(seed=1)
    assert panel.scan is None
    explorer.model.open(cells[["x", "y"]])
    assert explorer.wait(60) and not panel._rows


@pytest.mark.parametrize("form", ["points", pytest.param("distances", marks=pytest.mark.slow)])
def test_a_lasso_takes_the_rows_that_are_not_on_show_too(explore, form):
    n = 5000 if form == "points" else 900
    X = np.vstack([cw.datasets.circle(n), np.random.default_rng(0).normal(9, 0.5, (n, 2))])
    explorer = explore(X if form == "points" else squareform(pdist(X)), weights=np.zeros(2 * n))
    scene = explorer.model.scene
    assert len(scene.rows) < 2 * n
    explorer.parts.enclose(np.flatnonzero(scene.rows >= n))
    assert explorer.wait(60) and explorer.error is None
    assert np.array_equal(explorer.part_rows, np.arange(n, 2 * n))

    # A lasso within a part still counts rows of the whole.
    explorer.parts.enclose(np.arange(0, len(explorer.model.scene.rows), 2))
    assert explorer.wait(60) and explorer.part_rows.min() >= n > len(explorer.part_rows)
    explorer.open_part(None)
    assert explorer.wait(60) and (explorer.result.n_rows, explorer.part_rows) == (2 * n, None)


def test_a_lasso_round_too_few_rows_says_so(explore, cells):
    explorer = explore(cells)
    explorer.parts.enclose([0, 1, 2])
    assert explorer.wait(60) and explorer.result.n_rows == 605
    assert "has 3" in explorer.parts.runner.status.message


def test_changed_data_is_opened_whole_again(explore):
    X = cw.datasets.circle(300)
    explorer = explore(X)
    explorer.open_part(X[:, 0] > 0)
    assert explorer.wait(60) and explorer.result.n_rows == (X[:, 0] > 0).sum()
    X[:, 0] *= -1
    explorer.update(seed=1)
    assert explorer.wait(60) and (explorer.result.n_rows, explorer.part_rows) == (300, None)


def test_compare_names_parts_and_tests_only_those_with_no_row_in_common(explore, cells, notebook):
    notebook["cells"] = cells
    explorer = explore(cells)
    groups, panel = groups_tab(explorer), opened(explorer, "Compare")
    panel.lineup.add_data("cells")
    settle(panel)
    assert not panel.difference.other.options
    for group in ("ring", "blob"):
        click(groups, explorer, group)
        panel.lineup.keep()
        settle(panel)
    assert panel.difference.other.options == ("2. kind ring",)
    explorer.open_part(None)
    assert explorer.wait(60)
    settle(panel)
    assert not panel.difference.other.options


def test_the_colours_and_the_groups_answers_outlast_a_detour(explore, cells):
    explorer = explore(cells.assign(side=np.where(cells["x"] > 0, "right", "left")))
    explorer.model.colour_by, panel = "side", groups_tab(explorer)
    panel.run()
    settle(panel)
    scan = panel.scan
    with DRAWING:  # so that the job cannot finish first
        explorer.update(seed=1)
        assert panel.scan is None
        explorer.cancel()
    assert panel.scan is scan
    explorer.open_part(cells["y"] > 0)
    assert explorer.wait(60) and explorer.model.colour_by == "side"
