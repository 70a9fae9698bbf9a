import sqlite3
from contextlib import closing

import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core import cost, crossmatch
from cmpi_widget.core.options import Options

X = cw.datasets.circle(3000, noise=0.2)
JOB = {"sample_size": 60, "n_samples": 12, "n_jobs": 1}


@pytest.fixture(autouse=True)
def computed(monkeypatch):
    """The pairs that were matched, in small tiles."""
    pairs, match_tile = [], crossmatch.match_tile
    monkeypatch.setattr(cost, "tile_side", lambda seconds: 2)
    monkeypatch.setattr(crossmatch, "match_tile", lambda *a: pairs.extend(a[-1]) or match_tile(*a))
    return pairs


def test_damage_anywhere_costs_only_time(tmp_path, computed):
    path = tmp_path / "run.checkpoint"
    expected = cw.cmpi(X, checkpoint=path, **JOB).features
    whole, rng, redone = path.read_bytes(), np.random.default_rng(0), []
    cut = [whole[:end] for end in (0, 10, 200, len(whole) // 2, -3000)]
    hit = [whole[:i] + rng.bytes(40) + whole[i + 40 :] for i in range(100, len(whole) - 40, 2011)]
    for damaged in cut + hit:
        path.write_bytes(damaged)
        computed.clear()
        assert cw.cmpi(X, checkpoint=path, **JOB).features.equals(expected)
        redone.append(len(computed))
    assert 0 < redone[len(cut) - 1] < 66
    computed.clear()
    cw.cmpi(X, checkpoint=path, **JOB)
    assert not computed


def test_one_file_serves_every_size_of_a_sweep(tmp_path, computed):
    options = {"sizes": [25, 50], "n_samples": 6, "n_jobs": 1, "checkpoint": tmp_path / "run"}
    options |= {"sampling": "uniform", "prepare": None}  # the probes that choose these are not kept
    first = cw.select_sample_size(X, stop=False, **options)
    computed.clear()
    assert cw.select_sample_size(X, stop=False, **options).table.equals(first.table)
    assert not computed


def test_options_may_change_within_an_analysis_and_each_run_resumes(tmp_path, computed):
    analysis, path = Analysis(X), tmp_path / "run"
    changes = [{}, {"seed": 1}, {"metric": "cityblock"}, {"degree": 0}]
    for change in changes:
        list(analysis.run(Options(checkpoint=path, **JOB, **change)))
    for change in changes:
        expected = cw.cmpi(X, **JOB, **change).features
        computed.clear()
        assert cw.cmpi(X, checkpoint=path, **JOB, **change).features.equals(expected)
        assert not computed


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "notes").write_text("my notes")
    with closing(sqlite3.connect(tmp_path / "other")) as database:
        database.execute("create table mine (x)")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(ValueError, match="cannot serve as a checkpoint"):
            cw.cmpi(X, checkpoint=path, **JOB)
        assert path.read_bytes() == before
