import sys

import numpy as np
import pytest

from cmpi_widget import invariance, privacy, robust

X = np.random.default_rng(0).random((30, 2))


@pytest.mark.parametrize(
    "call",
    [
        lambda: invariance.betti_numbers(X, 0.1),
        lambda: privacy.tomato(X, 2),
        lambda: privacy.log_bottleneck([[1, 2]], [[1, 3]]),
        lambda: robust.grid_barcode(robust.kde(X)),
        lambda: robust.bottleneck([[1, 2]], [[1, 3]]),
    ],
)
def test_a_missing_gudhi_is_explained(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "gudhi", None)
    with pytest.raises(ImportError, match=r"needs gudhi.*conda-forge"):
        call()
