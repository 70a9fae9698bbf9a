import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget.figures.canvas import figure_bytes
from cmpi_widget.figures.timeline import frame_texts

QUICK = {"n_samples": 8, "resolution": 60}
AWKWARD = r"$\unknown{$"  # not valid as mathtext


def words(figure):
    assert figure_bytes(figure, "png", dpi=30)
    return " ".join(text.get_text() for text in figure.findobj(lambda a: hasattr(a, "get_text")))


def test_a_comparison_shows_its_names_as_text_and_its_distances():
    images = {AWKWARD: cw.persistence_image([[0, 1]]), 7: cw.persistence_image([[5, 6]])}
    shown = words(cw.compare(images, resolution=60).plot())
    assert AWKWARD in shown and "2.00" in shown


def test_the_film_strip_names_the_size_and_the_criterion():
    selection = cw.select_sample_size(cw.datasets.noisy_circle(), sizes=[50, 200], **QUICK)
    shown = words(selection.plot())
    assert "s = 50, chosen" in shown and f"s = 200, criterion {selection.criterion} fired" in shown


def test_the_reference_figure_has_a_dot_for_each_bar():
    result = cw.prevalence(cw.datasets.noisy_circle(), **QUICK)
    np.testing.assert_array_equal(
        result.plot().axes[0].collections[0].get_offsets()[::-1], result.bars
    )


def test_the_timeline_joins_the_bars_of_a_track():
    frames = {name: cw.datasets.circle(60, seed=i) for i, name in enumerate([AWKWARD, 0.5, "c"])}
    tracks = cw.track(frames)
    figure, leader = tracks.plot(), tracks.bars[["frame", "persistence"]][:3].to_numpy()
    assert AWKWARD in words(figure)
    segments = figure.axes[0].collections[-1].get_segments()
    np.testing.assert_array_equal(segments, [leader[:2], leader[1:]])


@pytest.mark.filterwarnings("error")
def test_results_without_features_can_be_drawn():
    line = np.column_stack([np.arange(30.0), np.zeros(30)])
    assert "30 rows" in words(cw.prevalence(line, **QUICK).plot())
    assert "neither" in words(cw.select_sample_size(line, **QUICK).plot())
    assert "frame" in words(cw.track([line, line]).plot())


def test_frames_of_measured_values_get_short_but_distinct_names():
    assert frame_texts([1 / 3, 2 / 3, 4 / 3]) == ["0.333", "0.667", "1.33"]
    assert frame_texts([1 / 3, 1 / 3 + 1e-4, 4 / 3]) == ["0.3333", "0.3334", "1.333"]
    assert frame_texts([2020.875, 2021.0]) == ["2020.875", "2021"]
