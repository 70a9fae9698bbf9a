"""Whether the numbers in a saved result fit together, before any is used as a size or an index."""

import math
from typing import Any

import numpy as np

from cmpi_widget.core.options import MAX_SAMPLE_SIZE, MAX_SAMPLES, OPTIONS
from cmpi_widget.core.record import Outcome, Record
from cmpi_widget.geometry.layout import Layout

_MOST = np.finfo(float).max


def require(sound: Any, what: str) -> None:
    if not sound:
        raise ValueError(f"{what} is out of range")


def within(values: Any, least: float, most: float, kinds: str = "iu") -> bool:
    """Whether all values are numbers of these kinds, from `least` to `most`."""
    array = np.asarray(values)
    return not array.size or bool(
        array.dtype.kind in kinds and array.min() >= least and array.max() <= most
    )


def _lengths(values: Any) -> bool:
    return within(values, 0, _MOST, "iuf")


def check_contents(record: Record, cycles: list[np.ndarray], layout: Layout) -> None:
    _check_options(record)
    _check_samples(record, layout)
    _check_graph(record, len(cycles))
    _check_verdict(record, len(cycles))
    if record.test is not None:
        _check_test(record.test, record.n_rows, len(cycles))
    for cycle in cycles:
        require(cycle.shape[1:] == (record.degree + 1,) and len(cycle), "a cycle's shape")
    on_cycles = np.concatenate([layout.rows[:0], *map(np.ravel, cycles)])
    require(on_cycles.dtype.kind == "i" and np.isin(on_cycles, layout.rows).all(), "a cycle")
    sizes, features, prevalences = record.history.T
    require(record.history.ndim == 2 and within(features, 0, len(cycles) - 1, "f"), "history")
    require(_lengths(sizes) and within(prevalences, 0, 1.001, "f"), "history")


def _check_options(record: Record) -> None:
    options = record.options
    for name in ("sample_size", "samples", "metric", "pca", "weights", "sampling", "affinity"):
        require(isinstance(options[name], str | int | None), name)
    for name in ("degree", "n_samples", "resolution", "sigma", "seed", "affinity", "sampling"):
        OPTIONS[name].metadata["check"](options[name], None)
    for name in ("prepare", "rare"):
        OPTIONS[name].metadata["check"](options[name], None)
    require(set(record.asked) <= set(OPTIONS), "asked")
    require(isinstance(options["metric"], str), "metric")
    sigma, (left, right, low, high) = record.grid or (0, (0, 0, 0, 0))
    require(0 < sigma < math.inf and -math.inf < left < right < math.inf, "the image's grid")
    require(-math.inf < low < high < math.inf and (right - left) / sigma < math.inf, "the extent")
    said = record.verdict.advice, record.verdict.remarks, record.verdict.limits
    words = (*(record.columns or ()), *record.notes, *said)
    require(all(isinstance(word, str) for word in words), "a text")


def _check_samples(record: Record, layout: Layout) -> None:
    samples, last = record.samples, record.n_rows - 1
    require(type(record.n_rows) is int and within(len(samples), 2, MAX_SAMPLES), "n_rows")
    require(within(list(map(len, samples)), 1, MAX_SAMPLE_SIZE[record.degree]), "a sample's size")
    rows = np.concatenate(samples)
    require(rows.ndim == 1 and within(rows, 0, last), "a sample's row")
    require(type(record.pairs) is int and 0 < record.pairs <= math.comb(len(samples), 2), "pairs")
    bars = np.concatenate(record.barcodes)
    require(len(record.barcodes) == len(samples) and bars.shape[1:] == (2,), "barcodes")
    require(_lengths(bars) and _lengths(np.diff(bars)), "a bar")
    require(np.array_equal(layout.rows, np.unique(rows)), "layout_rows")
    require(layout.positions.shape == (len(layout.rows), 2), "layout_positions")
    require(within(layout.positions, -_MOST, _MOST, "f"), "a position")
    require(layout.labels is None or len(layout.labels) == len(layout.rows), "labels")
    if (weights := record.radii) is not None:
        require(weights.radii.shape == layout.rows.shape and _lengths(weights.radii), "radii")
        require(weights.kernel_sigma is None or 0 < weights.kernel_sigma < math.inf, "kernel_sigma")


def _check_graph(record: Record, n_features: int) -> None:
    graph, n_bars = record.graph, np.array(list(map(len, record.barcodes)))
    n, m = len(graph.sample), len(graph.edges)
    by_vertex = (graph.sample, graph.bar, graph.birth, graph.death, graph.feature, graph.centrality)
    require(all(array.shape == (n,) for array in by_vertex), "the vertices")
    require(graph.affinity.shape == graph.image_death.shape == (m,), "the matches")
    require(graph.edges.shape == (m, 2) and within(graph.edges, 0, n - 1), "graph_edges")
    require(within(graph.sample, 0, len(n_bars) - 1), "graph_sample")
    require(within(graph.bar, 0, math.inf) and (graph.bar < n_bars[graph.sample]).all(), "a bar")
    own = np.concatenate(record.barcodes)[(n_bars.cumsum() - n_bars)[graph.sample] + graph.bar]
    require(np.array_equal(own, np.column_stack([graph.birth, graph.death])), "a vertex's bar")
    require(within(graph.affinity, 0, 1.001, "f") and _lengths(graph.image_death), "a match")
    require(within(graph.feature, -1, n_features - 1) and _lengths(graph.centrality), "a feature")
    totals = np.bincount(graph.feature + 1, graph.centrality, n_features + 1)[1:]
    require((totals > 0).all() and within(totals / record.pairs, 0, 2.001, "f"), "a prevalence")


def _check_verdict(record: Record, n_features: int) -> None:
    verdict = record.verdict
    named = [*verdict.significant, *verdict.gaps, *verdict.excursions]
    require(within(named, 0, n_features - 1) and len(set(named)) == len(named), "significant")
    shares = list(record.rare.values())
    require(set(record.rare) <= set(verdict.significant) and within(shares, 0, 1, "f"), "rare")
    require(type(verdict.conclusive) is bool, "conclusive")
    require(len(verdict.scores) in (0, n_features), "scores")
    require(within(verdict.scores, -math.inf, math.inf, "iuf"), "a score")
    for rows in (*verdict.gaps.values(), *verdict.excursions.values()):
        require(within(rows, 0, record.n_rows - 1), "a gap or an excursion")


def _check_test(test: Outcome, n_rows: int, n_features: int) -> None:
    require(isinstance(test.statement, str), "the test's statement")
    require(within(list(test.p_values), 0, n_features - 1), "a tested feature")
    require(test.p_values.keys() >= test.tallies.keys() | test.observed.keys(), "a tested feature")
    require(within(list(test.p_values.values()), 0, 1, "iuf"), "a p-value")
    require(
        within(np.reshape(list(test.tallies.values()), (-1, 2)), 0, min(n_rows, 10**6)), "a tally"
    )
    require(_lengths([*test.observed.values(), *test.copies]), "a score")
