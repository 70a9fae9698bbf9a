import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget.analysis.stopping import Stop
from cmpi_widget.core.record import Scored
from cmpi_widget.paper.selection import Selection


def sweep(*frames):
    """A selection over images that are given as {persistence: weight}."""
    records = {}
    for step, frame in enumerate(frames, start=1):
        spots = np.array([[1, height] for height in frame]).reshape(-1, 2)
        table = {
            "birth": spots[:, 0],
            "persistence": spots[:, 1],
            "prevalence": np.array([*frame.values()]),
        }
        options = {"sigma": 0.02, "resolution": 500}
        records[25 * step] = Scored(options=options, n_rows=0, samples=[], barcodes=[], table=table)
    return Selection(records, {}, *Stop.of(records))


@pytest.mark.parametrize(
    ("frames", "size", "criterion"),
    [
        ([{0.5: 1}, {0.6: 1}, {0.55: 1}, {0.9: 1}], 50, 1),
        ([{0.5: 1}, {0.6: 1, 0.2: 2}], 25, 1),  # a lower feature takes the lead
        ([{0.5: 1}, {0.6: 1, 0.2: 0.9}], 50, None),  # dimmer, but still the most prevalent
        ([{0.8: 0.5, 0.2: 1}, {0.8: 0.6, 0.3: 1}, {0.8: 0.4, 0.3: 1}], 50, 2),
        ([{0.5: 1}, {0.5: 0.1}], 50, None),  # images are normalised
        ([{}, {}, {0.5: 1}], 75, None),
        ([{0.5: 1}, {}], 25, 1),
    ],
)
def test_the_rule_stops_at_the_last_size_before_a_criterion_fires(frames, size, criterion):
    selection = sweep(*frames)
    assert (selection.sample_size, selection.criterion) == (size, criterion)
    assert selection.fired_at == (criterion and size + 25)
    assert f"s = {size}" in selection.reason


@pytest.mark.parametrize(("method", "function"), [("cmpi", "cmpi"), ("reference", "prevalence")])
def test_sample_size_paper_gives_the_result_at_the_size_selected(method, function):
    X, options = cw.datasets.noisy_circle(), {"n_samples": 10, "sigma": 0.1}
    selection = cw.select_sample_size(X, method=method, **options)
    assert selection.criterion and max(selection.results) == selection.fired_at
    chosen = getattr(cw, function)(X, sample_size="paper", **options)
    fixed = getattr(cw, function)(X, sample_size=int(selection), **options)
    assert chosen.sample_size == selection.sample_size
    assert chosen.features.equals(fixed.features)
    assert selection.result.features.equals(fixed.features)

    whole = cw.select_sample_size(X, method=method, stop=False, **options)
    assert list(whole.table.index) == list(range(25, 201, 25))


def test_a_cloud_smaller_than_the_first_size_is_tried_once():
    assert list(cw.select_sample_size(cw.datasets.circle(12), n_samples=3).results) == [12]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [50, 25]}, "increase"),
        ({"sizes": []}, "list of sample sizes"),
        ({"sizes": [2.5]}, "whole number"),
        ({"sizes": ["auto"]}, "whole number"),
        ({"method": "other"}, "method"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cw.select_sample_size(cw.datasets.circle(60), **options)


def test_it_chooses_the_sample_size_and_so_takes_none():
    with pytest.raises(TypeError, match="sample_size"):
        cw.select_sample_size(cw.datasets.circle(60), sample_size=50)
