"""However a table was saved, it gives the same points or an error that says where to look."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from cmpi_widget import read

X = (np.random.default_rng(0).normal(size=(40, 3)) * [1, 1, 3000]).round(4)
FRAME = pd.DataFrame(X, columns=["u", "v", "w"])
NAMED = FRAME.assign(name=[f"cell {k}" for k in range(40)])[["name", "u", "v", "w"]]
PLAIN = FRAME.to_csv(index=False, lineterminator="\n")
BARE = PLAIN.partition("\n")[2]
D = squareform(pdist(X[:, :2])).round(6)


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read(tmp_path / name, **options)

    return write_and_read


def lines(rows, pattern):
    return "".join(pattern.format(*row, k=k) + "\n" for k, row in enumerate(rows, 1))


WITH_NAMES = {
    "plain": PLAIN,
    "byte order mark": "\ufeff" + PLAIN,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "blank rows": PLAIN.replace("\n", "\n\n  \n,,\n"),
    "title": "My points, as measured\n\n" + PLAIN,
    "padded title": "Run 7,,\n,,\n" + PLAIN,
    "settings": "rate,1000\ngain,2.5\n" + PLAIN,
    "comments": '# it\'s 5" wide, "really\n' * 300 + PLAIN + "# 1,2,3\n",
    "units": PLAIN.replace("\n", "\nmm,s,kg\n", 1),
    "units in brackets": PLAIN.replace("\n", "\n[mm],[-],(K)\n", 1),
    "dashes as units": "id,u,v,w\n,-,-,-\n" + lines(X, "{k},{},{},{}"),
    "groups": "position,position,mass\n" + PLAIN,
    "totals": NAMED.to_csv(index=False) + "Total,1,,3\n",
    "statistics": NAMED.to_csv(index=False) + "Mean,0.1,0.2,3\nSD,1,1,3000\n",
    "two-level index": FRAME.set_axis(pd.MultiIndex.from_product([range(4), range(10)])).to_csv(),
    "unnamed totals": PLAIN + ",".join(map(str, X.sum(axis=0))) + "\n",
    "semicolons": FRAME.to_csv(index=False, sep=";"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "spaces and decimal commas": FRAME.to_csv(index=False, sep=" ", decimal=","),
    "thousands": "u\tv\tw\n" + lines(X, "{}\t{}\t{:,}"),
    "tabs": NAMED.to_csv(index=False, sep="\t"),
    "bars": NAMED.to_csv(index=False, sep="|"),
    "all quoted": NAMED.to_csv(index=False, quoting=1),
    "spaced": NAMED.to_csv(index=False, quoting=2).replace(",", ", "),
    "aligned": FRAME.to_string(),
    "trailing commas": PLAIN.replace("\n", ",\n"),
    "trailing commas below the header": "u,v,w\n" + BARE.replace("\n", ",\n"),
    "typographic minus": PLAIN.replace("-", "−"),
    "pandas index": FRAME.set_axis(range(400, 0, -10)).to_csv(),
    "pandas index, twice": FRAME.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "R write.csv": '"","u","v","w"\n' + lines(X, '"{k}",{},{},{}'),
    "R write.table": '"u" "v" "w"\n' + lines(X, '"{k}" {} {} {}'),
    "savetxt header": "# made today\n# u v w\n" + lines(X, "{:.18e} {:.18e} {:.18e}"),
    "savetxt header with commas": "# " + PLAIN,
    "number sign as a name": "#,u,v,w\n" + lines(X, "{k},{},{},{}"),
    "colours": "colour,u,v,w\n" + lines(X, "#ff{k:04},{},{},{}"),
    "line break in a label": NAMED.assign(name="two\nlines").to_csv(index=False),
    "Latin-1 label": NAMED.assign(name="µm").to_csv(index=False).encode("latin-1"),
}
WITHOUT_NAMES = {
    "no header": BARE,
    "title": "Points of run 7\n" + BARE,
    "count": "40 3\n" + BARE.replace(",", " "),
    "OFF": "OFF\n40 0 0\n" + BARE.replace(",", " "),
    "Fortran": lines(X, "  {:16.9E}  {:16.9E}\t{:16.9E} ").replace("E", "D"),
    "row numbers": lines(X, "{k:.3e},{},{},{}"),
    "labels": lines(X, "{},{},{},cat"),
    "molecule": "40\nsome molecule\n" + lines(X, "C {} {} {}"),
    "decimal commas": BARE.replace(",", ";").replace(".", ","),
}
NUMBERS_AS_NAMES = {
    "pandas": pd.DataFrame(X).to_csv(index=False),
    "pandas with index": pd.DataFrame(X).to_csv(),
    "years": "2001,2002,2003\n" + BARE,
    "wavelengths": "sample,400,410,420\n" + lines(X, "s{k},{},{},{}"),
}


@pytest.mark.parametrize("form", WITH_NAMES)
def test_a_table_with_names(form, read_text):
    cloud = read_text(WITH_NAMES[form])
    np.testing.assert_array_equal(cloud, X)
    assert cloud.columns == ["u", "v", "w"]


@pytest.mark.parametrize("form", WITHOUT_NAMES)
def test_a_table_without_names(form, read_text):
    np.testing.assert_array_equal(read_text(WITHOUT_NAMES[form]), X)


@pytest.mark.parametrize("form", NUMBERS_AS_NAMES)
def test_numbers_as_names_are_no_point(form, read_text):
    cloud = read_text(NUMBERS_AS_NAMES[form])
    np.testing.assert_array_equal(cloud, X)
    assert "taken as column names" in cloud.describe()


def test_the_header_option_overrules(read_text):
    assert len(read_text("0,1,2\n" + BARE, header=False)) == 41
    np.testing.assert_array_equal(read_text("3,2.5,1\n" + BARE, header=True), X)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_tables(suffix, tmp_path):
    NAMED.to_csv(path := tmp_path / f"data.csv.{suffix}", index=False)
    np.testing.assert_array_equal(read(path), X)


def test_a_slip_anywhere_is_located(read_text):
    rng = np.random.default_rng(1)
    slips = ["", "NA", "nan", "1.2.3", "O.5", "#N/A", "#DIV/0!", "inf", "?", "12 mm", "x", "-"]
    for _ in range(80):
        count, width = rng.choice([5, 30, 400]), rng.integers(2, 6)
        cells = rng.normal(size=(count, width)).round(3).astype(str).astype(object)
        row, column = rng.choice([0, 1, count - 1, rng.integers(count)]), rng.integers(width)
        cells[row, column] = rng.choice(slips)
        above = ["A title", ""] * rng.integers(2)
        delimiter, named, labelled = rng.choice([",", ";", "\t"]), *rng.integers(2, size=2)
        above += [delimiter.join("abcdefg"[: width + labelled])] * named
        text = "\n".join(above + [delimiter.join([*each, *["cat"] * labelled]) for each in cells])
        name = repr("abcdefg"[column]) if named else column + 1
        with pytest.raises(ValueError, match=f"row {len(above) + row + 1} .*column {name} "):
            read_text(text)


def test_clean_tables_of_any_size_read_whole(read_text):
    rng = np.random.default_rng(2)
    for _ in range(80):
        points = rng.normal(size=(rng.integers(3, 30), rng.integers(1, 14))) * 10.0 ** rng.integers(
            -9, 9
        )
        delimiter, mark = [",.", ";.", ";,", "\t.", "\t,", " ."][rng.integers(6)]
        named, index = map(bool, rng.integers(2, size=2))
        index |= points.shape[1] == 1 and mark == ","
        text = (
            pd.DataFrame(points)
            .add_prefix("c")
            .to_csv(sep=delimiter, decimal=mark, header=named, index=index)
        )
        np.testing.assert_array_equal(read_text(text), points, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("u,v,w\n", "no rows of numbers"),
        (PLAIN + "1.5,2.5\n", "Row 42 .* 2 columns where the others have 3"),
        ("1.5,2.5\n" + BARE, "Row 1 .* 2 columns"),
        (PLAIN + "1,5,2.5,3.5\n", "Row 42 .* 4 columns"),
        (lines(X[:5], "{},{}") + PLAIN, "Rows 1 to 5 .* one table"),
        (lines(X, "{},{}+2i,{}"), "row 1 .*column 2"),
        (lines(X, '{},"[{}, {}]"'), "row 1 .*column 2"),
        (PLAIN + PLAIN, "row 42 .*'u'"),
        (PLAIN + '"1,234",1.5,2.5\n', "row 42 .*'1,234'"),
        ("u,v,w\n" + lines(X, "{},{},{}%"), "row 2 .*column 'w'"),
        (lines(X, "{},{},{},cat").replace("cat", '"cat', 1), "quotation mark at row 1 "),
        ("a;b\n1,234;5,678\n2,345;6,789\n", "decimal option"),
        (PLAIN.encode("utf-16"), "utf-16"),
        ("mass\n1,5\n2,25\n3,5\n", "two numbers, or one"),
    ],
    ids=range(15),
)
def test_faults_are_named(text, message, read_text):
    with pytest.raises(ValueError, match=f"data.csv: .*{message}"):
        read_text(text)


def test_options_settle_what_the_file_cannot(read_text):
    text = "a;b\n1,234;5,678\n2,345;6,789\n"
    assert read_text(text, decimal=",").take([0]).tolist() == [[1.234, 5.678]]
    assert read_text(text, decimal=".").take([0]).tolist() == [[1234, 5678]]
    assert read_text("mass\n1,5\n2,25\n3,5\n", decimal=",").take([1]).tolist() == [[2.25]]
    np.testing.assert_array_equal(read_text(PLAIN.encode("utf-16"), encoding="utf-16"), X)


def test_a_table_with_a_point_in_each_column(read_text):
    cloud = read_text(NAMED.set_index("name").T.to_csv(), transpose=True, columns=["w", "u"])
    np.testing.assert_array_equal(cloud, X[:, [2, 0]])
    assert list(cloud.labels["name"]) == list(NAMED["name"])


LINE = np.abs(np.subtract.outer(np.arange(12), np.arange(12)))


@pytest.mark.parametrize("matrix", [D, LINE], ids=["measured", "line"])
@pytest.mark.parametrize("names", [None, "p{}", "{}", "{}7"])
def test_a_labelled_distance_matrix(matrix, names, read_text):
    labels = [(names or "").format(k) for k in range(len(matrix))]
    text = pd.DataFrame(matrix, labels, labels).to_csv(header=bool(names), index=bool(names))
    cloud = read_text(text)
    np.testing.assert_array_equal(cloud, matrix)
    assert cloud.is_distance_matrix


@pytest.mark.parametrize(
    ("name", "rows", "separator"),
    [
        ("d.lower_distance_matrix", [D[k, :k] for k in range(40)], ","),
        ("d.lower_distance_matrix", [D[np.tril_indices(40, -1)]], " "),
        ("d.upper_distance_matrix", [D[k, k + 1 :] for k in range(40)], ", "),
        ("d.txt", [D[k, :k] for k in range(40)], " "),
        ("d.csv", [D[k, : k + 1] for k in range(40)], ","),
    ],
)
def test_triangles_of_distances(name, rows, separator, read_text):
    text = "".join("".join(f"{value}{separator}" for value in row) + "\n" for row in rows)
    cloud = read_text(text, name)
    np.testing.assert_array_equal(cloud, D)
    assert cloud.precomputed
    with pytest.raises(ValueError, match="do not fill a triangle"):
        read_text(text + "1", name)
