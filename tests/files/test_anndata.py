import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cmpi_widget import read
from cmpi_widget.files import containers
from cmpi_widget.files.intake import as_cloud

rng = np.random.default_rng(0)
COUNTS = rng.poisson(0.5, size=(30, 8)).astype(np.float32)
PCA = rng.normal(size=(30, 3))
GENES = [f"gene{k}" for k in range(8)]
ROWS = [29, 4, 5, 4, 0]


@pytest.fixture(params=[np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def cells(request):
    obs = pd.DataFrame(
        {
            "type": pd.Categorical(["B", "T", None] * 10),
            "depth": COUNTS.sum(axis=1),
            "lane": pd.array([1, None] * 15),
            "barcode": [f"AC{k}" for k in range(30)],
        },
        index=[f"cell{k}" for k in range(30)],
    )
    return anndata.AnnData(
        request.param(COUNTS), obs, pd.DataFrame(index=GENES), obsm={"X_pca": PCA}
    )


def check(cloud, expected):
    np.testing.assert_array_equal(cloud.take(ROWS), expected[ROWS])
    np.testing.assert_array_equal(np.vstack([block for _, block in cloud.chunks()]), expected)
    assert list(cloud.labels) == ["type", "depth", "lane", "barcode"]
    assert list(cloud.labels["type"].isna()[:3]) == [False, False, True]
    assert list(cloud.labels["lane"].isna()[:2]) == [False, True]
    assert cloud.labels["barcode"][7] == "AC7"
    assert cloud.row_names[7] == "cell7"
    assert cloud.columns == (GENES if expected is COUNTS else None)


def test_in_memory(cells):
    check(as_cloud(cells), COUNTS)
    check(read(cells, key="X_pca"), PCA)
    np.testing.assert_array_equal(as_cloud(cells[5:20]), COUNTS[5:20])


def test_backed(cells, tmp_path):
    cells.write_h5ad(tmp_path / "x.h5ad")
    cloud = as_cloud(anndata.read_h5ad(tmp_path / "x.h5ad", backed="r"))
    assert cloud.on_disk
    check(cloud, COUNTS)


@pytest.mark.parametrize("name", ["x.h5ad", "x.zarr"])
@pytest.mark.parametrize("limit", [0, containers.LOAD_BYTES])
@pytest.mark.filterwarnings("ignore")
def test_files(cells, name, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "LOAD_BYTES", limit)
    (cells.write_h5ad if name == "x.h5ad" else cells.write_zarr)(path := tmp_path / name)
    check(cloud := read(path), COUNTS)
    assert "obsm/X_pca" in cloud.doubts[0]
    check(cloud.arrays["obsm/X_pca"](), PCA)
    check(read(path, key="X_pca").arrays["X"](), COUNTS)
    check(read(path, key="X"), COUNTS)
    check(read(path, key="X_pca"), PCA)
    chosen = read(path, key="X", columns=["gene5", "gene2"])
    np.testing.assert_array_equal(chosen.take(ROWS), COUNTS[ROWS][:, [5, 2]])


@pytest.mark.parametrize("key", ["scores", "layers/logs", "raw/X"])
def test_a_file_and_memory_give_the_same(cells, key, tmp_path):
    cells.raw = cells.copy()
    cells.layers["logs"] = np.log1p(COUNTS)
    cells.obsm["scores"] = pd.DataFrame(PCA, cells.obs_names, ["S", "G2M", "G1"])
    cells = cells[:, :5].copy()
    cells.write_h5ad(tmp_path / "x.h5ad")
    values, names = {
        "scores": (PCA, ["S", "G2M", "G1"]),
        "layers/logs": (np.log1p(COUNTS[:, :5]), GENES[:5]),
        "raw/X": (COUNTS, GENES),
    }[key]
    for source in (cells, tmp_path / "x.h5ad"):
        np.testing.assert_array_equal(cloud := read(source, key=key), values)
        assert (cloud.columns, list(cloud.labels)) == (names, list(cells.obs))


def test_an_embedding_is_read_without_the_other_matrices(cells, tmp_path):
    cells.write_h5ad(path := tmp_path / "x.h5ad")
    with h5py.File(path, "r+") as file:
        if isinstance(file["X"], h5py.Group):
            del file["X/data"]
    check(read(path, key="X_pca"), PCA)


def test_a_file_from_before_anndata_0_7(tmp_path):
    with h5py.File(path := tmp_path / "x.h5ad", "w") as file:
        file["X"] = COUNTS
        file["obs"] = np.array(
            [(f"c{k}", k % 2) for k in range(30)], [("index", "S4"), ("kind", "i1")]
        )
        file["var"] = np.array([(gene,) for gene in GENES], [("index", "S5")])
        file["obsm"] = np.array([(row,) for row in PCA], [("X_pca", "f8", (3,))])
        file["uns/kind_categories"] = np.bytes_(["B", "T"])
    np.testing.assert_array_equal(cloud := read(path, key="X_pca"), PCA)
    assert list(cloud.labels["kind"][:2]) == ["B", "T"]
