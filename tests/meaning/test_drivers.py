import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from benchmarks.time_angles import agreement
from cmpi_widget.cli import main

QUICK = {"sample_size": 80, "n_samples": 10, "n_jobs": 1}
X = cw.datasets.circle(1500, noise=0.02)
TRUE = np.arctan2(X[:, 1], X[:, 0])
DIAL = {"start": int(np.abs(TRUE).argmin()), "towards": int(np.abs(TRUE - 1).argmin())}


@pytest.fixture(scope="module")
def ring():
    return cw.cmpi(X, **QUICK)


@pytest.fixture(scope="module")
def cycle():
    cells = cw.datasets.cell_cycle(900, genes=300, cycling=40)
    return cells, cw.cmpi(cells, prepare="counts", **QUICK | {"sample_size": 150})


def test_strength_peak_and_amplitude_are_those_planted(ring):
    noise = np.random.default_rng(0).normal(0, 0.3, (len(X), 4))
    waves = {
        "broad": 2 * np.cos(TRUE - 1),
        "sharp": 3 * np.exp(30 * (np.cos(TRUE - 4) - 1)),
        "double": np.cos(2 * (TRUE - 2)) + 0.3 * np.cos(TRUE - 2),
        "flat": 0 * TRUE,
    }
    data = pd.DataFrame(waves) + noise
    drivers = ring.drivers(0, data.assign(constant=7.0), **DIAL)
    for name, peak in {"broad": 1, "sharp": 4, "double": 2}.items():
        found = drivers.loc[name]
        assert found.strength == pytest.approx(waves[name].var() / data[name].var(), abs=0.03)
        assert found.peak == pytest.approx(peak, abs=0.07)
        assert found.amplitude == pytest.approx(np.ptp(waves[name]) / 2, rel=0.06)
    assert drivers["strength"].is_monotonic_decreasing
    assert drivers.loc[["flat", "constant"], "strength"].max() < 0.01


def test_form_offset_and_units_change_no_strength(ring, tmp_path):
    data = np.maximum(X @ np.random.default_rng(0).normal(size=(2, 5)), 0)
    np.save(tmp_path / "data.npy", data)
    plain = ring.drivers(0, data).sort_index()
    on_disk = np.load(tmp_path / "data.npy", mmap_mode="r")
    for same, unit in (
        (sparse.csc_array(data), 1),
        (on_disk, 1),
        (data + 1e8, 1),
        (data * 1e200, 1e200),
    ):
        found = ring.drivers(0, same).sort_index()
        assert np.allclose(found[["strength", "peak"]], plain[["strength", "peak"]], atol=1e-5)
        assert np.allclose(found["amplitude"] / unit, plain["amplitude"])


def test_planted_genes_lead_and_technical_labels_do_not(cycle):
    cells, result = cycle
    assert agreement(result.angles(0)["angle"], cells.obs["phase"].to_numpy()) > 0.95
    drivers = result.drivers(0)
    genes = drivers[drivers["kind"] == "column"]
    assert cells.var["cycling"][genes.index[:40]].mean() >= 0.95
    assert drivers["strength"]["stage"] > 0.7 > 0.03 > drivers["strength"][["batch", "depth"]].max()


def test_a_depth_that_follows_the_loop_shows_itself(ring):
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(2 + np.cos(TRUE), rng.lognormal(1, 0.5, 200)))
    drivers = ring.drivers(0, counts)
    assert drivers.index[0] == "depth" and drivers["strength"].iloc[0] > 0.9
    assert drivers["strength"].iloc[1] < 0.1


def test_profiles_are_the_means_by_sector(cycle):
    cells, result = cycle
    sector = result.angles(0)["angle"] // (2 * np.pi / 12)
    counts = cells.to_df().astype(float)
    depth = counts.sum(axis=1)
    table = np.log1p(counts[["gene7", "gene3"]].div(depth / depth.median(), axis=0))
    table = table.join(pd.get_dummies(cells.obs["stage"], "stage", ": ")).assign(depth=depth)
    found = result.profile(0, ["gene7", "gene3", "stage", "depth"], bins=12)
    assert list(found) == list(table)
    assert np.allclose(found, table.groupby(sector).mean().astype(float))
    with pytest.raises(ValueError, match="Did you mean stage"):
        result.profile(0, "stages")


def test_genes_come_from_the_anndata_wherever_it_lies(cycle, tmp_path):
    cells, result = cycle
    result.annotate(cells := cells.copy()).write_h5ad(tmp_path / "cells.h5ad")
    expected = result.drivers(0).sort_index()
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    for data in (cells[::-1], tmp_path / "cells.h5ad", backed):
        pd.testing.assert_frame_equal(result.drivers(0, data).sort_index(), expected)
    backed.file.close()
    embedded = cw.cmpi(cw.read(cells, key="X_cmpi_0"), **QUICK).drivers(0)
    assert embedded["strength"].corr(expected["strength"], min_periods=len(expected)) > 0.98


def test_annotate_matches_names_and_survives_a_file(cycle, tmp_path):
    cells, result = cycle
    target = cells[::-2].copy()
    target.obs_names = ["stranger", *target.obs_names[1:]]
    result.annotate(target, start="G1", towards="S").write_h5ad(tmp_path / "cells.h5ad")
    back = anndata.read_h5ad(tmp_path / "cells.h5ad")
    angles = result.angles(0, start="G1", towards="S")["angle"].reindex(back.obs_names)
    assert (
        np.allclose(back.obs["cmpi_angle_0"], angles, equal_nan=True) and angles.isna().sum() == 1
    )
    assert back.var.nlargest(20, "cmpi_strength_0")["cycling"].all()
    assert back.uns["cmpi"]["answer"] == result.answer
    assert back.uns["cmpi"]["labels_0"]["strength"]["stage"] > 0.7

    target.obs_names = "other" + target.obs_names
    with pytest.raises(ValueError, match="No row of the target has the name"):
        result.annotate(target)
    with pytest.raises(TypeError, match="AnnData or a pandas DataFrame"):
        result.annotate(X)


def test_a_frame_is_annotated_in_its_own_order():
    frame = pd.DataFrame(X, columns=["x", "y"])
    result = cw.cmpi(frame.sort_values("x"), **QUICK)
    for target in (frame, frame.sort_values("y")[:500].copy()):
        result.annotate(target)
        assert agreement(target["cmpi_angle_0"], TRUE[target.index]) > 0.99
    with pytest.raises(ValueError, match="3 rows"):
        result.drivers(0, np.ones((3, 2)))


def test_a_file_keeps_its_row_numbers_in_a_sorted_frame(tmp_path):
    pd.DataFrame(X, columns=["x", "y"]).to_csv(path := tmp_path / "ring.csv", index=False)
    target = cw.cmpi(path, **QUICK).annotate(pd.read_csv(path).sort_values("y"))
    assert agreement(target["cmpi_angle_0"], TRUE[target.index]) > 0.99


def test_names_beside_a_stored_matrix_name_the_drivers(tmp_path):
    np.savez(tmp_path / "ring.npz", counts=X, genes=["a", "b"])
    assert sorted(cw.cmpi(tmp_path / "ring.npz", **QUICK).drivers(0).index) == ["a", "b"]


def test_awkward_labels():
    frame = pd.DataFrame(X[:400], columns=["x", "y"])
    labels = pd.DataFrame(
        {
            "id": [f"row {i}" for i in range(400)],
            "same": "a",
            "gappy": frame["x"].where(frame.index % 2 == 0),
            "when": pd.Timestamp("2020") + pd.to_timedelta(frame["y"], "D"),
            "x": pd.Series(frame["x"] > 0, dtype="boolean").where(frame.index > 5),
        }
    )
    drivers = cw.cmpi(cw.Cloud(X[:400], ["x", "y"], labels), **QUICK).drivers(0)
    assert set(drivers.index) == {"x", "y", "gappy", "when", "x (label)"}
    assert drivers["strength"].min() > 0.9


def test_distances_need_data():
    result = cw.cmpi(cdist(X[:300], X[:300]), metric="precomputed", **QUICK)
    with pytest.raises(ValueError, match="data="):
        result.drivers(0)
    assert result.drivers(0, X[:300])["strength"].min() > 0.99


def test_the_command_writes_both_tables(tmp_path, capsys):
    spikes, truth = cw.datasets.head_direction(1500, cells=15)
    side = np.array(["north", "east", "south", "west"])[
        (truth["heading"] // (np.pi / 2)).astype(int)
    ]
    spikes.assign(side=side).to_csv(data := tmp_path / "spikes.csv")
    angles, drivers = tmp_path / "angles.csv", tmp_path / "drivers.csv"
    words = ["run", data, "-s", 150, "-n", 10, "-j", 1, "--angles", angles, "--drivers", drivers]
    assert main([*map(str, words), "--start", "north", "--towards", "side=east"]) == 0
    found = pd.read_csv(angles)["angle"].to_numpy()
    assert np.cos(found + np.pi / 4 - truth["heading"]).mean() > 0.9
    peaks = pd.read_csv(drivers, index_col="name")["peak"]
    assert np.cos(peaks + np.pi / 4 - pd.Series(spikes.attrs["preferred"])).min() > 0.7

    assert main([*map(str, words), "--degree", "0"]) == 1
    assert "degree=1" in capsys.readouterr().err
    assert np.array_equal(pd.read_csv(angles)["angle"], found)
