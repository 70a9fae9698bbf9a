"""Which features two conditions with the same columns share, by cross-matching their samples."""

from collections.abc import Generator
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.bridge import Bank, counterparts
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.options import Options
from cmpi_widget.core.record import Record
from cmpi_widget.core.sampling import samples_of
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.inference.rerun import Rerun, leading
from cmpi_widget.meaning.places import Places
from cmpi_widget.workers import Progress

_BRIDGE_SAMPLES = 6
_ALIKE = 0.1  # loops that merely overlap match less well than this share of how each matches itself


def shared_features(
    joint: Space,
    places: list[np.ndarray],
    given: list[np.ndarray],
    options: Options,
    cancel: Event | None,
) -> Generator[Progress, None, Any]:
    """A frame of the features that are real in either condition.

    `places` are each condition's rows in the joint space, and `given` their numbers for the user.
    """
    import pandas as pd

    rng, fewest, records = np.random.default_rng(options.seed), min(map(len, places)), []
    for own in places:
        # Samples from fewer rows share more of them, so both are drawn from equally many.
        among = rng.choice(len(own), fewest, replace=False)
        samples = list(samples_of(joint, int(options.sample_size), options, among))
        cloud, metric = joint.part(own)
        plain = replace(options, prepare=None, pca=None, wrap=None, metric=metric, samples=samples)
        records.append((yield from Analysis(cloud).record(plain, cancel)))
    x, y = (Bank.typical(record, leading(record), _BRIDGE_SAMPLES) for record in records)
    across = [*x.samples, *(places[1][rows] for rows in y.samples)]
    bridge = yield from Rerun(x.record, Filtration(joint), options, cancel).on_samples(across)
    matched = counterparts(x, y, bridge.graph, np.arange(x.record.n_features))
    ours, theirs = (record.table["prevalence"] for record in records)
    same = {
        k: (other, affinity)
        for k, (other, affinity) in matched.items()
        if affinity >= _ALIKE * np.sqrt(ours[k] * theirs[other])
    }

    real_x, real_y = (record.verdict.significant for record in records)
    pairs = [
        (k, other, affinity)
        for k, (other, affinity) in same.items()
        if k in real_x or other in real_y
    ]
    pairs += [(k, -1, 0.0) for k in real_x if k not in same]
    pairs += [(-1, k, 0.0) for k in real_y if all(k != other for _, other, _ in pairs)]
    rows = [
        (
            a in real_x and b in real_y,
            *_facts(x.record, a, given[0]),
            *_facts(y.record, b, given[1]),
            affinity,
        )
        for a, b, affinity in pairs
    ]
    names = [f"{name}_{side}" for side in "xy" for name in ("real", "prevalence", "row")]
    frame = pd.DataFrame(rows, columns=["shared", *names, "affinity"])
    frame["change"] = frame["prevalence_y"] - frame["prevalence_x"]
    shown = [
        "shared",
        "real_x",
        "real_y",
        "prevalence_x",
        "prevalence_y",
        "change",
        "affinity",
        "row_x",
        "row_y",
    ]
    frame = frame[shown].astype({"row_x": "Int64", "row_y": "Int64", "shared": bool})
    return frame.sort_values(["shared", "prevalence_x"], ascending=False, ignore_index=True)


def _facts(record: Record, k: int, given: np.ndarray) -> tuple[bool, float, int | None]:
    """Whether a feature is real, its prevalence, and a row that lies on it."""
    if k not in record.verdict.significant:
        return False, float(record.table["prevalence"][k]) if k >= 0 else 0.0, None
    return True, float(record.table["prevalence"][k]), int(given[Places(record).cycle(k)[0, 0]])
