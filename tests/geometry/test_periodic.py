import pickle

import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.periodic import check_wrap, wrap_doubt, wrap_text

QUICK = {"sample_size": 100, "n_samples": 12, "n_jobs": 1}
SHARES = np.random.default_rng(0).random((1500, 3))
TABLE = pd.DataFrame(SHARES * [360, 30, 24] - [180, 0, 0], columns=["Phi", "z", "hour"])


@pytest.mark.parametrize(
    "wrap", [{"Phi": 360, "hour": 24}, [360, None, 24], "360,none,24", "hour=24, Phi=360"]
)
def test_distances_are_chords(wrap):
    space = pickle.loads(pickle.dumps(Space(cw.read(TABLE), wrap=check_wrap(wrap))))
    steps = TABLE.to_numpy()[:20, None] - TABLE.to_numpy()[:20]
    for column, turn in ((0, 360), (2, 24)):
        steps[..., column] = turn / np.pi * np.sin(np.pi * steps[..., column] / turn)
    expected, rows = np.linalg.norm(steps, axis=2), np.arange(20)
    np.testing.assert_allclose(space.distances(rows), expected, atol=1e-9)
    turned = TABLE.to_numpy()[:20] + np.array([720, 0, -24])
    np.testing.assert_allclose(space.to_points(turned, rows), expected, atol=1e-9)
    assert check_wrap(wrap_text(check_wrap(wrap))) == check_wrap(wrap)


def test_two_angles_make_a_torus_that_survives_saving(tmp_path):
    angles = 2 * np.pi * SHARES[:, :2]
    result = cw.cmpi(angles, wrap="2pi", **QUICK)
    assert (result.betti, result.options["wrap"]) == (2, 2 * np.pi)
    result.save(tmp_path / "a.cmpi")
    assert cw.load(tmp_path / "a.cmpi", data=angles).angles(0).equals(result.angles(0))


def test_turns_in_different_units_can_be_standardised():
    assert (
        cw.cmpi(TABLE[["Phi", "hour"]], wrap=[360, 24], prepare="standardise", **QUICK).betti == 2
    )


def test_one_wrapped_column_is_a_circle_and_no_signal():
    assert cw.cmpi(24 * SHARES[:, 0], wrap=24, **QUICK).answer == "The data has 1 loop."


def test_undeclared_angles_leave_a_doubt():
    result = cw.cmpi(TABLE, **QUICK)
    assert not result.conclusive and "wrap={'Phi': 360}" in result.answer
    assert "wrap" not in cw.cmpi(TABLE, wrap=False, **QUICK).answer
    radians = cw.Cloud(2 * np.pi * SHARES)
    assert "wrap=2 * np.pi" in wrap_doubt(radians, 360.0) and not wrap_doubt(radians, 2 * np.pi)


@pytest.mark.parametrize("rows", [100, 500, 2000])
def test_a_bell_of_about_that_span_leaves_none(rows):
    assert not wrap_doubt(cw.Cloud(np.random.default_rng(0).normal(size=(rows, 400))), None)


@pytest.mark.parametrize("rows", [60, 300, 2000])
def test_rounded_values_leave_a_doubt_only_if_they_are_angles(rows):
    rng = np.random.default_rng(0)
    rounded = rng.normal(0, np.linspace(0.8, 2, 200), (rows, 200)).round()
    for values in (rounded, rounded.clip(-3, 3), rounded.clip(-3, 3) + 3):
        assert not wrap_doubt(cw.Cloud(values), None)
    turns = np.linspace(0, 1, rows)[:, None]
    assert "2π" in wrap_doubt(cw.Cloud((2 * np.pi * turns).round(1)), None)
    assert "360" in wrap_doubt(cw.Cloud(30 * (12 * turns).round()), None)


@pytest.mark.parametrize(
    ("wrap", "words"),
    [
        (0, "above zero"),
        (True, "must be a number"),
        ([360, 24], "2 entries, but the data has 3"),
        ({"phi": 360}, "not among the analysed columns: Phi, z, hour"),
        ("degrees", "such as 360 or 2pi"),
    ],
)
def test_refusals(wrap, words):
    with pytest.raises((ValueError, TypeError), match=words):
        cw.cmpi(TABLE, wrap=wrap, **QUICK)


@pytest.mark.slow
def test_a_barrier_that_the_path_keeps_crossing_is_no_gap():
    rng, angles = np.random.default_rng(0), np.zeros((20_000, 2))
    for row in range(1, len(angles)):  # Metropolis steps, with a ridge at an angle of 2
        pair = np.array([angles[row - 1], angles[row - 1] + rng.normal(0, 0.6, 2)])
        energy = 4.0 * np.exp((np.cos(pair[:, 0] - 2) - 1) / 0.15)
        angles[row] = pair[int(rng.random() < np.exp(energy[0] - energy[1]))]
    assert cw.cmpi(angles, wrap=2 * np.pi, **QUICK | {"sample_size": 320}).betti == 2
