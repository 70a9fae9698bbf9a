import pkgutil

import pytest

import cmpi_widget as cw
from cmpi_widget.core.precompile import SHARES
from cmpi_widget.kernels.ahead import signature


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_helpers_compile_the_types_that_a_run_uses(degree):
    X = cw.datasets.sphere(150) if degree == 2 else cw.datasets.circle(150)
    result = cw.cmpi(X, degree=degree, sample_size=80, n_samples=8, n_jobs=1, progress=False)
    result.cycle(0)
    if degree == 1:
        result.angles(0)
    for share in SHARES[degree]:
        for kernel, types in share.items():
            assert signature(kernel, types) in pkgutil.resolve_name(kernel).overloads, kernel
