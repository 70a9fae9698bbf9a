"""Numbering a record's features anew, so that the real ones come first."""

from dataclasses import replace

import numpy as np

from cmpi_widget.core.record import KINDS, Record, Verdict


def real_first(record: Record, verdict: Verdict) -> Record:
    """The record with this verdict, its features sorted by kind and otherwise left in order."""
    kinds = verdict.kinds(record.n_features)
    order = np.concatenate([np.flatnonzero(kinds == kind) for kind in KINDS])
    number = np.append(np.argsort(order), -1)  # a bar of no feature keeps its -1
    history = record.history.copy()
    history[:, 1] = number[history[:, 1].astype(int)]
    return replace(
        record,
        table={name: column[order] for name, column in record.table.items()},
        graph=replace(record.graph, feature=number[record.graph.feature]),
        history=history[np.lexsort(history.T[1::-1])],
        verdict=replace(
            verdict,
            significant=tuple(range(len(verdict.significant))),
            scores=tuple(verdict.scores[k] for k in order),
            gaps={int(number[k]): rows for k, rows in sorted(verdict.gaps.items())},
            excursions={int(number[k]): rows for k, rows in sorted(verdict.excursions.items())},
        ),
    )
