import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from cmpi_widget.geometry.gram import squared_distances


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_equal_near_and_far_rows_keep_their_digits(form, offset):
    rng = np.random.default_rng(0)
    a = rng.normal(size=(30, 40)) + offset
    b = np.vstack([a[:5], a[5:10] + 1e-7, rng.normal(size=(5, 40)) + offset])
    found = squared_distances(form(a), form(b))
    np.testing.assert_allclose(found, cdist(a, b, "sqeuclidean"), rtol=1e-11, atol=0)
