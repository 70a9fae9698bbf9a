"""Clouds that do not fit in memory, jobs that would not, and installs that cannot be written."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy import sparse

import cmpi_widget as cw

JOB = {"sample_size": 60, "n_samples": 8, "n_jobs": 1}
X = cw.datasets.circle(100_000, dim=16).astype(np.float32)


def run_with_peak(cloud, **options):
    """The result, with its picture of the cloud, and the most bytes allocated on the way."""
    cw.cmpi(cloud, **JOB, **options).layout  # noqa: B018 (imports and compiles)
    tracemalloc.start()
    try:
        result = cw.cmpi(cloud, **JOB, **options)
        assert len(result.layout.rows) <= 60 * 8
        return result, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(params=["memmap", "h5py", "zarr"])
def store(request, tmp_path):
    """A function that puts an array on disk."""
    if request.param == "memmap":
        yield lambda array: np.save(tmp_path / "X", array) or np.load(tmp_path / "X.npy", "r")
    elif request.param == "h5py":
        with pytest.importorskip("h5py").File(tmp_path / "X.h5", "w") as file:
            yield lambda array: file.create_dataset("X", data=array)
    else:
        zarr = pytest.importorskip("zarr")
        yield lambda array: zarr.create_array(tmp_path / "X.zarr", data=array, chunks=(2000, 16))


def test_only_sampled_rows_of_a_file_are_read(store):
    expected = cw.cmpi(X, **JOB)
    sampled, holed = np.concatenate(expected.samples), np.full_like(X, np.nan)
    holed[sampled] = X[sampled]
    on_disk = store(holed)
    result, peak = run_with_peak(on_disk)
    assert result.features.equals(expected.features)
    assert peak < X.nbytes / 2
    with pytest.raises(ValueError, match="NaN"):
        cw.cmpi(on_disk, **JOB, seed=1)
    with pytest.raises(ValueError, match="NaN"):
        cw.cmpi(holed, **JOB)


@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"pca": 3}], ids=str)
def test_sparse_rows_stay_sparse(options):
    blank = sparse.csr_array((20_000, 50_000), dtype=np.float32)
    result, peak = run_with_peak(sparse.hstack([X[:20_000, :4], blank], format="csr"), **options)
    dense = cw.cmpi(X[:20_000, :4], **JOB, **options)
    assert np.allclose(
        result.features.iloc[0, :3].astype(float), dense.features.iloc[0, :3].astype(float)
    )
    assert peak < 40e6  # the sampled rows alone would take 190 MB


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces the limit")
@pytest.mark.parametrize("job", [{"sample_size": 10_000}, {"n_samples": 5000}])
def test_a_job_over_the_memory_cap_is_refused(job):
    cw.cmpi(X, **JOB)
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 500_000_000, before[1]))
    try:
        with pytest.raises(ValueError, match=r"GB of memory.*sample_size"):
            cw.cmpi(X, **JOB | job)
        assert len(cw.cmpi(X, **JOB).features)
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)


@pytest.mark.slow
@pytest.mark.skipif(not psutil.LINUX, reason="the place of the user's cache")
@pytest.mark.parametrize("cache", ["writable", "blocked/cache"])
def test_kernels_run_from_a_read_only_install(tmp_path, cache):
    copy = tmp_path / "cmpi_widget"
    shutil.copytree(Path(cw.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even root, whom permissions do not.
    for blocker in (tmp_path / "blocked", copy / "__pycache__", copy / "geometry/__pycache__"):
        blocker.touch()
    script = """
from cmpi_widget.files import intake
print(intake.__file__, intake.as_space([[0, 0], [3, 4], [1, 1]]).distances([0, 1])[0, 1])
"""
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    env |= {"XDG_CACHE_HOME": str(tmp_path / cache), "PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, text=True
    )
    assert output.split() == [str(copy / "files/intake.py"), "5.0"]
    assert any(tmp_path.rglob("*.nbc")) == (cache == "writable")
