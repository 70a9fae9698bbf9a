"""The references agree with each other, and their checks can fail."""

from itertools import product

import numpy as np
import pytest

from tests import references


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("peer", ["gudhi", "oineus"])
def test_ranks_agree_with_a_peer(peer, degree):
    found = 0
    for distances in references.small_clouds(12, 2):
        if peer == "gudhi":
            positions = np.arange(12)
            expected = references.gudhi_barcode(distances, degree)
        else:
            positions = np.arange(1, 12)
            expected = references.oineus_image_barcode(distances, positions, degree)
        ranked = references.ranked_image_barcode(distances, positions, degree)
        np.testing.assert_array_equal(ranked, expected)
        found += len(expected)
    assert found > 0


def test_an_octahedron_is_a_cycle_until_a_diagonal_enters():
    distances = 1 - np.eye(6) + np.roll(np.eye(6), 3, axis=0)
    faces = np.array(list(product((0, 3), (1, 4), (2, 5))))
    assert references.is_cycle(faces)
    assert not references.is_cycle(faces[1:])
    assert references.lifetime(distances, faces) == (1, 2)
