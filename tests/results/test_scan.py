"""Each group of rows analysed by itself."""

import json
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.cli import main

QUICK = {"sample_size": 70, "n_samples": 10, "n_jobs": 1}
RNG = np.random.default_rng(0)
ORDER = RNG.permutation(810)
X = np.vstack([cw.datasets.circle(400), RNG.normal(0, 0.7, (410, 2))])[ORDER]
KIND = np.repeat(["ring", "blob", "<b>few"], [400, 400, 10])[ORDER]
FRAME = pd.DataFrame(X, columns=["x", "y"]).assign(kind=KIND)


def test_a_loop_that_other_groups_fill_in():
    scan = cw.scan(FRAME, by="kind", **QUICK)
    table = scan.table.loc[["ring", "blob", "<b>few"]]
    assert table["rows"].tolist() == [400, 400, 10]
    assert table["betti"].tolist() == [1, 0, pd.NA] and set(scan) == {"ring", "blob"}
    assert "Too few rows" in table["answer"].iloc[2] and not table["conclusive"].iloc[2]
    with pytest.raises(KeyError, match="Too few rows"):
        scan["<b>few"]
    assert scan["ring"].features.equals(cw.cmpi(X[KIND == "ring"], **QUICK).features)
    assert scan["ring"].angles(0).index.equals(FRAME.index[KIND == "ring"])
    assert np.array_equal(scan.rows["ring"], np.flatnonzero(KIND == "ring"))
    assert "<b>few" in repr(scan) and "<b>few" not in scan._repr_html_()
    again = cw.cmpi(cw.part(FRAME, {"kind": "ring"}), **QUICK)
    assert again.features.equals(scan["ring"].features)


@pytest.mark.parametrize("form", ["sparse", "disk", "distances", "column", "executor", "weights"])
def test_every_form_gives_the_same_groups(form, tmp_path):
    data, by, options = X, KIND == "ring", {}
    if form == "sparse":
        data = sparse.csr_array(X)
    elif form == "disk":
        np.save(tmp_path / "x.npy", X)
        data = np.load(tmp_path / "x.npy", mmap_mode="r")
    elif form == "distances":
        data, options = squareform(pdist(X)), {"metric": "precomputed"}
    elif form == "column":
        data, by = pd.DataFrame(np.c_[by, X], columns=["g", "x", "y"]), "g"
    elif form == "weights":
        options = {"weights": np.where(by, 0, 5.0)}
    with ThreadPoolExecutor(2) as executor:
        options |= {"executor": executor} if form == "executor" else {}
        found = cw.scan(data, by, **QUICK, **options)[True]
    expected = cw.cmpi(X[KIND == "ring"], **QUICK)
    assert np.allclose(found.features["death"], expected.features["death"])


def test_each_group_is_prepared_on_its_own_rows():
    ring = cw.datasets.circle(200, noise=0.05)
    scan = cw.scan(
        np.vstack([ring * [1, 900], ring * [900, 1]]), [0] * 200 + [1] * 200, n_samples=8
    )
    assert scan.table["betti"].tolist() == [1, 1]
    assert scan.table["prepare"].tolist() == ["standardise"] * 2


@pytest.mark.slow
def test_an_anndata_on_workers_gives_what_it_gives_here():
    genes = np.random.default_rng(1).normal(size=(810, 12))
    cells = AnnData(genes, pd.DataFrame({"kind": KIND}).rename(index=str), obsm={"X_pca": X})
    here, there = (cw.scan(cells, "kind", n_samples=8, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert here.table.equals(there.table) and here.table["prepare"]["ring"] == "X_pca"
    assert here["ring"].drivers(0).equals(there["ring"].drivers(0))


def test_several_labels_and_missing_values():
    frame = FRAME.assign(day=np.where(np.arange(810) % 2, "day 10", "day 2"))
    frame.loc[KIND == "<b>few", "kind"] = None
    scan = cw.scan(frame, ["day", "kind"], **QUICK)
    assert [day for day, _ in scan] == ["day 2", "day 2", "day 10", "day 10"]
    assert scan["day 2", "ring"].betti == 1 and "Left out 10 of 810" in scan.notes[-1]


def test_a_networks_groups_are_its_subgraphs():
    graph = nx.disjoint_union(nx.circulant_graph(120, [1, 2]), nx.path_graph(120))
    graph.add_edges_from([(0, 120), (60, 239)])
    assert cw.scan(graph, np.arange(240) // 120, **QUICK).table["betti"].tolist() == [1, 0]


def test_a_group_that_fails_is_a_row_unless_all_do():
    flat = np.where((KIND == "blob")[:, None], [1.0, 0], 1) * X
    scan = cw.scan(flat, KIND, metric="seuclidean", **QUICK)
    assert list(scan) == ["ring"] and "constant" in scan.table["answer"]["blob"]
    with pytest.raises(ValueError, match=r"No group.*pca"):
        cw.scan(X, KIND, pca=5, **QUICK)


@pytest.mark.parametrize(
    ("by", "words"), [("sort", "no column 'sort'"), ("x", "no groups"), (KIND[:9], "each of 810")]
)
def test_senseless_groups_are_refused(by, words):
    with pytest.raises(ValueError, match=words):
        cw.scan(FRAME, by, **QUICK)


def test_the_command(tmp_path, capsys):
    FRAME.to_csv(path := tmp_path / "cells.csv", index=False)
    command = ["run", str(path), "--by", "kind", "-s", "70", "-n", "10", "-j", "1"]
    assert main(command) == 0
    assert "ring    400 rows  The data has 1 loop." in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    groups = json.loads(capsys.readouterr().out)["groups"]
    assert {one["group"]: one["betti"] for one in groups} == {"ring": 1, "blob": 0, "<b>few": None}
    assert main([*command, "--save", str(tmp_path / "all.cmpi")]) == 1
    assert "--by" in capsys.readouterr().err
