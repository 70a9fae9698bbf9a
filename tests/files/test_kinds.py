"""Files as other tools write them: each gives its points, its distances, or a question."""

import gzip

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse
from scipy.spatial.distance import pdist, squareform

from cmpi_widget import read
from cmpi_widget.files.preview import preview
from cmpi_widget.privacy import read_graph

rng = np.random.default_rng(3)
X = rng.normal(size=(48, 3)).round(3)
FRAME = pd.DataFrame(X, columns=["u", "v", "w"])
D = squareform(pdist(X[:14])).round(3)
NAMES = [f"s{k:02}" for k in range(14)]
IDS = rng.permutation(900)[:14] + 1
COUNTS = rng.poisson(4, size=(30, 8))
BARCODES = ["".join(rng.choice([*"ACGT"], 16)) + "-1" for _ in range(30)]
GENES = [f"gene{k}" for k in range(8)]


@pytest.fixture
def write(tmp_path):
    def to_file(text, name="data.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return to_file


def lines(pattern, rows=X):
    return "".join(pattern.format(*row, k=k, t=k / 2) + "\n" for k, row in enumerate(rows))


def ragged(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


XYZ = lines("{} {} {}")
LEGENDS = "".join(f'@ s{k} legend "RMSD {k}"\n' for k in range(3))
DECLARED = {
    "COLVAR": "#! FIELDS time u v w\n#! SET min_u -pi\n" + lines(" {t} {} {} {}"),
    "a.xvg": f'# gmx\n@ xaxis label "Time (ps)"\n@TYPE xy\n{LEGENDS}' + lines("{t} {} {} {}") + "&",
    "projection.xvg": '@ xaxis label "projection on eigenvector 1 (nm)"\n' + XYZ,
    "comment.dat": "# Columns: Time (ps) u v w\n" + lines("{t} {} {} {}"),
    "a.off": "# a mesh\n\nOFF\n\n48 2 0\n\n" + XYZ + "\n3 0 1 2\n3 1 2 3\n",
    "colours.off": "COFF 48 0 0\n" + lines("{} {} {} 200 10 {k} 255"),
    "n.off": "nOFF\n3 48 0 0\n" + XYZ,
    "a.obj": "o ring\n" + lines("v {} {} {}") + "vn 0 0 1\nf 1 2 3\n",
    "a.pts": "48\n" + lines("{} {} {} {k} 9 8 7"),
    "a.pdb": "TITLE\n"
    + lines("ATOM  {k:5}  CA  GLY A{k:4}    {:8.3f}{:8.3f}{:8.3f}  1.00")
    + "END",
    "bare time.dat": lines("{k}.5 {} {} {}"),
    "corner.csv": "sample,0.7,0.2,0.4\n" + lines("s{k},{},{},{}"),
    "comma.csv": "batch,u,v,w,\n" + lines("{k},{},{},{}"),
}


@pytest.mark.parametrize("name", DECLARED)
def test_a_format_declares_its_points(name, write):
    np.testing.assert_array_equal(read(write(DECLARED[name], name)), X)


@pytest.mark.parametrize("suffix", ["ply", "loom", "h5mu", "stl"])
def test_another_tools_format_is_named_with_a_line_that_loads_it(suffix, write):
    with pytest.raises(ValueError, match=rf"{suffix.upper()} format.*X = \w+\."):
        read(write("\0" * 99, f"a.{suffix}"))


LABELS = [
    ("time", np.tile(np.arange(12) / 2, 4)),
    ("Time [s]", np.tile(np.cumsum(rng.random(24)).round(4), 2)),
    ("step", np.tile([0, 500, 1000], 16)),
    ("n", np.tile(np.arange(0, 160, 10), 3)),
    ("patient_no", np.tile([100, 139, 207], 16)),
    ("who", np.repeat([100, 239, 407], 16)),
    ("MRN", rng.choice([10230, 55021, 88011], 48)),
    ("Time", rng.permutation(48) / 2),
    ("id", [f"1.{k}" for k in range(1, 49)]),
    ("sample", ["1.1", "1.2", "1.10"] * 16),
    ("cell_id", 2**60 + np.arange(48) * 3),
    ("dose", ["0.5uM", "2.5uM"] * 24),
    ("age", ["<18", "18-65", ">65"] * 16),
    ("age", ["<18", "19", "20", "21"] * 12),
    ("where", [*map(str, range(1, 23)), "X", "Y"] * 2),
    ("chr", [*map(str, rng.integers(1, 23, 47)), "X"]),
]


@pytest.mark.parametrize(("name", "values"), LABELS)
@pytest.mark.parametrize("place", [0, 3])
def test_a_files_labels_are_kept_as_written(name, values, place, write):
    frame = FRAME.copy()
    frame.insert(place, name, values)
    cloud = read(write(frame.to_csv(index=False)))
    np.testing.assert_array_equal(cloud, X)
    assert list(cloud.labels[name]) == list(values)


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("ordered", [False, True])
def test_a_rounded_coordinate_is_no_row_number(width, ordered):
    turn = np.sort(rng.uniform(0, 2 * np.pi, 60))
    points = 1e5 * np.c_[np.cos(turn), np.sin(turn), np.sin(2 * turn)][:, :width]
    points[:, 0] = points[:, 0].round()
    points = points[np.argsort(points[:, 0])] if ordered else points
    np.testing.assert_array_equal(read(pd.DataFrame(points)), points)


@pytest.mark.parametrize(
    "values",
    [
        pd.cut(X[:, 0], 3),
        pd.arrays.IntervalArray.from_breaks(range(49)),
        pd.period_range("2020", periods=48, freq="M"),
        [(k, k + 1) for k in range(48)],
        [{"a": k} for k in range(48)],
        [list(range(k % 3)) for k in range(1, 49)],
        [" a", None, b"c", object] * 12,
        [True, None] * 24,
    ],
    ids=range(8),
)
def test_labels_of_any_type_are_kept(values):
    frame = FRAME.assign(kind=values).sort_values("u")[5:]
    cloud = read(frame)
    np.testing.assert_array_equal(cloud, frame[["u", "v", "w"]])
    pd.testing.assert_series_equal(cloud.labels["kind"], frame["kind"].reset_index(drop=True))
    pd.testing.assert_index_equal(cloud.row_names, frame.index)


def test_a_parquet_column_of_whole_vectors(tmp_path):
    pd.DataFrame({"name": BARCODES, "counts": list(COUNTS)}).to_parquet(tmp_path / "x.parquet")
    np.testing.assert_array_equal(read(tmp_path / "x.parquet"), COUNTS)
    np.testing.assert_array_equal(read(tmp_path / "x.parquet", columns="counts"), COUNTS)


def test_numbered_headings(write, tmp_path):
    cells = pd.DataFrame(COUNTS, BARCODES, rng.permutation(9000)[:8] + 100).rename_axis("cell")
    cloud = read(write(cells.to_csv()))
    np.testing.assert_array_equal(cloud, COUNTS)
    assert "column names" in cloud.doubts[0]
    sheet = pd.DataFrame(X, columns=[1, 2, 3]).assign(mean=X.mean(axis=1))
    sheet.to_excel(tmp_path / "x.xlsx", index=False)
    assert read(tmp_path / "x.xlsx").columns == ["1", "2", "3", "mean"]


def genes_by_cells(folder):
    pd.DataFrame(COUNTS.T, GENES, BARCODES).to_csv(folder / "x.csv")
    return folder / "x.csv"


def tenx_folder(folder):
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_array(COUNTS.T))
    genes = pd.DataFrame({"id": range(8), "name": GENES, "kind": "Gene Expression"})
    genes.to_csv(folder / "features.tsv.gz", sep="\t", header=False, index=False)
    (folder / "barcodes.tsv").write_text("\n".join(BARCODES))
    return folder


def tenx_hdf5(folder):
    matrix = sparse.csc_array(COUNTS.T)
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
    parts |= {"barcodes": np.bytes_(BARCODES), "features/name": np.bytes_(GENES)}
    with h5py.File(folder / "x.h5", "w") as file:
        file.create_group("matrix").update(parts)
    return folder / "x.h5"


@pytest.mark.parametrize("save", [genes_by_cells, tenx_folder, tenx_hdf5])
def test_cells_keep_their_barcodes_and_genes(save, tmp_path):
    cloud = read(path := save(tmp_path))
    np.testing.assert_array_equal(cloud, COUNTS)
    assert (cloud.columns, list(cloud.row_names)) == (GENES, BARCODES)
    np.testing.assert_array_equal(read(path, columns=["gene5", "gene2"]), COUNTS[:, [5, 2]])


def test_a_10x_matrix_is_transposed_only_once(tmp_path):
    path = tenx_folder(tmp_path) / "matrix.mtx.gz"
    np.testing.assert_array_equal(read(path, transpose=True), COUNTS)
    np.testing.assert_array_equal(read(path, transpose=False), COUNTS.T)


def test_arrays_called_obs_and_var_are_no_anndata(tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.update({"obs": X, "var": X.var(axis=0)})
    np.testing.assert_array_equal(read(tmp_path / "x.h5"), X)


def padded(keep, names=None, **options):
    frame = pd.DataFrame(np.where(keep, D, np.nan), names, names)
    return frame.to_csv(header=names is not None, index=names is not None, **options)


BELOW = np.tri(14, k=-1, dtype=bool)
PAIRS = [(NAMES[i], NAMES[j], D[i, j]) for i, j in np.argwhere(BELOW)]
DISTANCES = {
    "upper rows": ragged(D[k, k + 1 :] for k in range(14)),
    "upper rows with the diagonal": ragged(D[k, k:] for k in range(14)),
    "decimal commas": ragged((D[k, : k + 1] for k in range(14)), ";").replace(".", ","),
    "a title": "My distances\n" + ragged(D[k, :k] for k in range(14)),
    "PHYLIP": "14\n" + ragged(([NAMES[k], *D[k, :k]] for k in range(14)), "\t"),
    "PHYLIP, numbered": " 14\n" + ragged(([IDS[k], *D[k, :k]] for k in range(14)), "  "),
    "a count": "14\n" + ragged((D[k, :k] for k in range(14)), " "),
    "zeros above": ragged(np.tril(D)),
    "zeros below": ragged(np.triu(D)),
    "pairs": "a,b,distance\n" + ragged(PAIRS),
    "pairs both ways": "a,b,dist\n" + ragged((i, j, d) for (i, j), d in np.ndenumerate(D)),
    **{
        f"blanks {k}, {names is None or names[0]}, {blank}": padded(keep, names, na_rep=blank)
        for k, keep in enumerate([BELOW, BELOW.T, ~BELOW, ~BELOW.T])
        for names in (None, NAMES, IDS)
        for blank in ("", "NA")
    },
}


@pytest.mark.parametrize("form", DISTANCES)
def test_distances_in_any_form(form, write):
    cloud = read(write(DISTANCES[form]))
    np.testing.assert_array_equal(cloud, D)
    assert cloud.precomputed


@pytest.mark.parametrize("keep", [BELOW, ~BELOW])
def test_a_triangle_in_a_sheet(keep, tmp_path):
    pd.DataFrame(np.where(keep, D, np.nan), NAMES, NAMES).to_excel(tmp_path / "x.xlsx")
    cloud = read(tmp_path / "x.xlsx")
    np.testing.assert_array_equal(cloud, D)
    assert list(cloud.row_names) == NAMES


@pytest.mark.parametrize("corner", ["id", "from/to", ""])
def test_a_matrix_with_unsorted_numbers_as_names(corner, write):
    cloud = read(write(pd.DataFrame(D, IDS, IDS).rename_axis(corner).to_csv()))
    np.testing.assert_array_equal(cloud, D)
    assert list(cloud.row_names) == list(IDS)


@pytest.mark.parametrize(
    "text",
    [lines("{}", D[BELOW.T, None]), lines("{}", D[BELOW, None]), ragged(PAIRS)],
    ids=["pdist", "Ripser's order", "nameless pairs"],
)
def test_what_may_be_distances_is_asked_about(text, write):
    with pytest.raises(ValueError, match=r"distances=True.*distances=False"):
        read(path := write(text))
    np.testing.assert_array_equal(read(path, distances=True), D)
    assert read(path, distances=False).shape == (91, 1)


@pytest.mark.parametrize("matrix", [np.corrcoef(X[:14]), np.cov(X[:14]), np.exp(-D)])
@pytest.mark.parametrize("whole", [True, False])
def test_similarities_are_refused(matrix, whole, write):
    path = write(ragged(row if whole else row[: k + 1] for k, row in enumerate(matrix.round(6))))
    with pytest.raises(ValueError, match=r"similarities.*Convert"):
        read(path)
    assert not whole or read(path, distances=False).shape == (14, 14)


def test_points_on_a_lattice_are_no_pairs(write):
    heights = [(i, j, round(np.sin(i) + 2 + j / 7, 3)) for i in range(9) for j in range(9)]
    voxels = np.argwhere(abs(np.linalg.norm(np.indices((9, 9, 9)) - 4, axis=0) - 4) < 0.5)
    for points in (heights, voxels):
        np.testing.assert_array_equal(read(write(ragged(points))), points)


def test_excels_errors_are_gaps(tmp_path):
    book = openpyxl.Workbook()
    for row in [["u", "v", "w"], *X[:9].tolist(), ["#N/A", "#DIV/0!", "#N/A"], *X[9:].tolist()]:
        book.active.append(row)
    book.save(path := tmp_path / "x.xlsx")
    with pytest.raises(ValueError, match=r'row 11 .*#N/A.*missing="drop"'):
        read(path)
    np.testing.assert_array_equal(read(path, missing="drop"), X)


def test_a_preview_of_a_refused_file(write):
    gappy = FRAME.mask(X[20, 1] == FRAME).assign(kind="cat", spare=1.5)
    path = write(gappy.to_csv(index=False, sep=";", decimal=","))
    shown = preview(path, ignore="spare")
    assert shown.cloud is None
    assert "row 22" in shown.error
    assert shown.names == ["u", "v", "w", "kind", "spare"]
    assert shown.roles == ["coordinate"] * 3 + ["label", "ignored"]
    assert float(shown.rows[1][0].replace(",", ".")) == X[1, 0]
    assert (shown.choices["header"], shown.choices["decimal"]) == (True, ",")
    mended = preview(path, **shown.choices | {"missing": "drop"}).cloud
    assert (mended.shape, list(mended.labels)) == ((47, 3), ["kind"])
    assert preview(write("only words\nhere\n")).rows == [["only words"], ["here"]]


def test_a_preview_lists_the_arrays(tmp_path):
    np.savez(tmp_path / "x.npz", a=X, b=COUNTS)
    assert preview(tmp_path / "x.npz").keys == {"a": (48, 3), "b": (30, 8)}
    shown = preview(tmp_path / "x.npz", key="a", labels=2)
    assert (len(shown.keys), shown.roles) == (2, ["coordinate", "coordinate", "label"])


def test_a_matrix_whose_columns_differ_from_its_rows(write):
    frame = pd.DataFrame(D, NAMES, NAMES)
    np.testing.assert_array_equal(read(write(frame[NAMES[::-1]].to_csv())), D)
    with pytest.raises(ValueError, match="'s13' has none"):
        read(write(frame[NAMES[:-1]].to_csv()))


@pytest.mark.parametrize("title", ["", "Friends,\n", "Friends\n\nof 2024\n", "sep=,\n"])
def test_an_edge_list_with_a_title_and_two_spellings(title, write):
    path = write(title + "source,target\nZoe\u0308,Ian\nIan,Mo\nMo,Zo\u00eb\n")
    for vertices in (None, ["Ian", "Mo", "Zoe\u0308"]):
        graph = read_graph(path, vertices=vertices)
        assert (len(graph), graph.number_of_edges()) == (3, 3)


def test_an_index_beside_one_named_column(write):
    cloud = read(write(FRAME[["u"]].assign(kind="cat").to_csv()))
    assert (cloud.columns, list(cloud.labels)) == (["u"], ["index", "kind"])


def test_a_frame_of_all_pairs_is_read_as_its_file_is():
    np.testing.assert_array_equal(read(pd.DataFrame(PAIRS, columns=["a", "b", "distance"])), D)
