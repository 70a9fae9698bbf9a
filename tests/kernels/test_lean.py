import gc

import numpy as np
import pytest
from numba.core.errors import TypingError

from cmpi_widget.kernels.compiled import inlined, kernel


@kernel
def extremes(a, b, c):
    return min(a, b), max(a, b), min(a, b, c), max(a, b, c)


@pytest.mark.parametrize(
    "values",
    [
        (np.uint16(65535), np.int16(-3), 7),
        (np.uint32(2**32 - 1), -(2**62), np.uint16(0)),
        (np.nan, 1.0, 2.0),
        (1.0, np.nan, -np.inf),
        (0.0, -0.0, 0.0),
    ],
)
def test_min_and_max_are_pythons(values):
    plain = [np.asarray(value).item() for value in values]
    assert repr(extremes(*values)) == repr(extremes.py_func(*plain))


@kernel
def arrays(n):
    np.empty((n, 3), np.uint16)[:] = 7  # leaves dirt for the next allocation
    return np.zeros((n, 3), np.uint16), np.zeros(n), np.empty((2, n), np.bool_)


def test_arrays_are_numpys():
    for ours, theirs in zip(arrays(5), arrays.py_func(5), strict=True):
        assert (ours.shape, ours.dtype, ours.strides) == (
            theirs.shape,
            theirs.dtype,
            theirs.strides,
        )
    assert not any(made.any() for made in arrays(5)[:2])
    with pytest.raises(ValueError, match="negative"):
        arrays(-1)


@inlined
def tail(values):
    return values[1:]


@kernel
def tail_of(values):
    return tail(values)


def test_a_step_that_counts_no_references_may_not_return_a_view():
    with pytest.raises((TypingError, TypeError), match="returning of array"):
        tail_of(np.zeros(3))
    assert gc.isenabled()
