import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw

POINTS = cw.datasets.circle(200, dim=3, noise=0.15, seed=3)
FRAME = pd.DataFrame(POINTS, columns=["x", "y", "ζ"]).assign(
    side=np.where(POINTS[:, 0] > 0, "=1+1", "<b>")
)
SMALL = {"sample_size": 50, "n_samples": 8, "n_jobs": 1}


def assert_same(loaded, result):
    pd.testing.assert_frame_equal(loaded.features, result.features, check_exact=True)
    pd.testing.assert_frame_equal(loaded.sweep, result.sweep)
    np.testing.assert_array_equal(loaded.image.values, result.image.values)
    np.testing.assert_array_equal(loaded.layout.positions, result.layout.positions)
    assert loaded.graph.to_networkx().adj == result.graph.to_networkx().adj
    for name in ("options", "answer", "betti", "conclusive", "columns", "n_rows", "sample_size"):
        assert getattr(loaded, name) == getattr(result, name)
    for name in ("samples", "barcodes"):
        np.testing.assert_equal(getattr(loaded, name), getattr(result, name))
    for k in result.features.index:
        np.testing.assert_array_equal(loaded.cycle(k), result.cycle(k))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"degree": 0},
        {"degree": 2},
        {"sample_size": "auto"},
        {"weights": np.linspace(0, 0.1, 200)},
    ],
    ids=lambda options: str(list(options)),
)
def test_a_saved_result_opens_whole_and_saves_again(tmp_path, options):
    result, path = cw.cmpi(FRAME, **SMALL | options), tmp_path / "run.cmpi"
    result.save(path, labels="side")
    cw.load(path).save(path, labels=["side"])
    assert_same(cw.load(path), result)
    assert cw.load(path).layout.labels.side.tolist() == FRAME.side[result.layout.rows].tolist()
    assert list(tmp_path.iterdir()) == [path]
    with_data = cw.load(path, data=FRAME)
    if result.degree == 1:
        pd.testing.assert_frame_equal(with_data.angles(0), result.angles(0))


def test_angles_need_the_same_data_and_metric(tmp_path):
    def metric(x, y):
        return np.abs(x - y).sum()

    path = tmp_path / "run.cmpi"
    cw.cmpi(POINTS, metric=metric, **SMALL).save(path)
    with pytest.raises(ValueError, match="data"):
        cw.load(path).angles(0)
    with pytest.raises(ValueError, match="metric=function"):
        cw.load(path, data=POINTS)
    with pytest.raises(ValueError, match="not the data"):
        cw.load(path, data=POINTS[::-1], metric=metric)
    with pytest.raises(ValueError, match="199 rows"):
        cw.load(path, data=POINTS[1:], metric=metric)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    result, path = cw.cmpi(POINTS, **SMALL), tmp_path / "run.cmpi"
    path.write_text("earlier work")

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        result.save(path)
    assert path.read_text() == "earlier work"
    assert list(tmp_path.iterdir()) == [path]


def test_damaged_foreign_and_newer_files_are_named(tmp_path):
    path = tmp_path / "run.cmpi"
    cw.cmpi(POINTS, **SMALL).save(path)
    whole = path.read_bytes()
    np.savez(tmp_path / "other.npz", x=POINTS)
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes(200) + whole[middle + 200 :]
    for content in (
        b"",
        whole[:middle],
        flipped,
        b"x,y\n1,2\n",
        (tmp_path / "other.npz").read_bytes(),
    ):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"not a complete \.cmpi file"):
            cw.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"format": "cmpi", "version": 99}))
    with pytest.raises(ValueError, match="newer format version 99"):
        cw.load(path)


def test_a_version_1_file_opens():
    result = cw.load(Path(__file__).parents[1] / "version-1.cmpi")
    assert (result.betti, result.n_rows, result.columns) == (1, 200, ["x", "y", "ζ"])
    assert result.features.loc[0, ["prevalence", "birth"]].tolist() == pytest.approx(
        [0.62555957, 0.62476866]
    )
    assert result.image.values.sum() == pytest.approx(1)
    assert set(result.layout.labels.side) == {"=1+1", "<b>"}
    assert np.isin(result.cycle(0), result.layout.rows).all()


def test_no_label_is_saved_unless_it_is_named(tmp_path):
    names = pd.Categorical([f"patient-{i}" for i in range(200)])
    result, path = cw.cmpi(FRAME.assign(name=names), **SMALL), tmp_path / "run.cmpi"

    def saved(**options):
        result.save(path, **options)
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    assert b"patient-" not in saved() + saved(labels="side")
    assert list(cw.load(path).layout.labels) == ["side"]
    saved(labels=["name"])
    assert set(cw.load(path).layout.labels.name.cat.categories) == set(names[result.layout.rows])
    with pytest.raises(ValueError, match=r"no label column 'nmae'.*side, name"):
        result.save(path, labels=["nmae"])


def test_labels_of_any_type_are_saved(tmp_path):
    x = np.arange(200)
    labels = pd.DataFrame(
        {
            "bins": pd.cut(x, [-1, 9, 99, 199]),
            "spans": pd.interval_range(0, 200),
            "months": pd.period_range("2020-01", periods=200, freq="M"),
            "times": pd.date_range("2020-01-01", periods=200, tz="UTC"),
            "mixed": [1, "a", None, 2.5] * 50,
            "lists": [[1], [], ["a", 2], [3]] * 50,
            "complex": x * 1j,
            7: pd.array([1, None] * 100, "Int64"),
        }
    )
    result = cw.cmpi(cw.Cloud(POINTS, labels=labels), **SMALL)
    result.save(tmp_path / "run.cmpi", labels=list(labels))
    loaded = cw.load(tmp_path / "run.cmpi").layout
    for name, column in labels.iloc[loaded.rows].items():
        assert list(map(str, loaded.labels[str(name)].dropna())) == list(map(str, column.dropna()))
    assert loaded.labels.bins.cat.ordered


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    if name == "header.json":
        members[name] = json.dumps(change(json.loads(members[name])))
    else:
        np.save(file := io.BytesIO(), change(np.load(io.BytesIO(members[name]))))
        members[name] = file.getvalue()
    with zipfile.ZipFile(other := path.with_name("edited.cmpi"), "w") as archive:
        for member, contents in members.items():
            archive.writestr(member, contents)
    return other


def test_a_number_out_of_range_is_refused(tmp_path):
    cw.cmpi(POINTS, weights=np.full(200, 0.01), **SMALL).save(path := tmp_path / "run.cmpi")
    options = cw.load(rewritten(path, "header.json", lambda header: header)).options
    edits = [
        *({"significant": value} for value in ([999], [-1], [0, 0], ["0"], 1)),
        *({"pairs": value} for value in (0, 1, 10**9, "28")),
        *({"options": options | {name: 20_000}} for name in ("resolution", "degree", "metric")),
        *({"n_rows": 5}, {"sigma": 0}, {"extent": [1, 0, 0, 1]}, {"conclusive": "yes"}),
        *({"scores": [1.0] * 999}, {"notes": [3]}, {"version": 0}, {"kernel_sigma": -1}),
    ]
    changes = [("header.json", lambda header, edit=edit: header | edit) for edit in edits]
    with zipfile.ZipFile(path) as archive:
        for name in set(archive.namelist()) - {"header.json", "history.npy"}:
            changes += [(name, lambda a: a[1:]), (name, lambda a: np.full(a.shape, np.nan))]
            if name not in ("graph_image_death.npy", "layout_positions.npy", "radii.npy"):
                changes.append((name, lambda a: a + 400_000_000))
    for name, change in changes:
        with pytest.raises(ValueError, match=r"not a complete \.cmpi file"):
            cw.load(rewritten(path, name, change))


def test_any_damaged_byte_is_a_value_error_or_harmless(tmp_path):
    result, path = cw.cmpi(POINTS, **SMALL), tmp_path / "run.cmpi"
    result.save(path)
    whole = path.read_bytes()
    for place in range(len(whole) - 400, len(whole), 3):  # the zip's directory has no checksum
        path.write_bytes(whole[:place] + b"\xe7" + whole[place + 1 :])
        try:
            loaded = cw.load(path)
        except ValueError as error:
            assert "not a complete" in str(error)
        else:
            assert loaded.features.equals(result.features)
