"""Coils: spirals, helices and rolls whose laps lie too close for any one step to show the gap.

The gap between two laps is narrow but long, so all the rows along it are evidence. Near rows are
tied together, and the loop is cut open where the fewest ties break. A closed loop has to be cut
across. A coil comes apart between its laps, and unrolls with hardly a tie broken.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.verdict import constants as c

_CANDIDATES, _TIES = 40, 16
_STRONGEST, _FIRM = 1000, 300  # strengths are whole numbers, as flows need
_SECTORS = 32


class Coil(NamedTuple):
    turns: np.ndarray  # for each place, how far along the unrolled rows it lies
    layered: float  # the share of the rows that lie beside a fuller lap
    broken: float  # the ties that unrolling breaks, over those that a cut across would

    def crossed_by(self, edges: np.ndarray) -> np.ndarray:
        """For each pair of places, whether they lie in different laps."""
        return np.ptp(self.turns[edges], axis=1) > 0.5


class _Ties(NamedTuple):
    tails: np.ndarray
    heads: np.ndarray
    strengths: np.ndarray


def coil(nearest: np.ndarray, lengths: np.ndarray, angles: np.ndarray) -> Coil | None:
    """How places with these neighbours and angles (from 0 to 1) unroll, if they do."""
    ties = tails, heads, strengths = _ties(nearest, lengths, angles)
    n, sectors = len(angles), (angles * _SECTORS).astype(int) % _SECTORS
    across = _broken_by_sector(ties, sectors)
    laps = (sectors < across.argmin()).astype(int)
    knots = _knots(ties, angles + laps)
    while True:
        turns = angles + laps
        slips = np.rint(turns[heads] - turns[tails]).astype(int)
        if not (lifted := _best_to_lift(ties, slips, knots)).any():
            break
        laps += lifted
    # A stray is tied to nothing, and could be put in any lap.
    held = (np.bincount(tails, strengths, n) + np.bincount(heads, strengths, n)).clip(0, _STRONGEST)
    by_lap = np.bincount(laps * _SECTORS + sectors, held, (laps.max() + 1) * _SECTORS)
    layered = 1 - by_lap.reshape(-1, _SECTORS).max(axis=0).sum() / held.sum()
    if layered < c.LAYERED or not _laps_are_in_order(nearest, turns):
        return None
    return Coil(turns, layered, strengths @ np.abs(slips) / max(np.quantile(across, 0.25), 1))


def _broken_by_sector(ties: _Ties, sectors: np.ndarray) -> np.ndarray:
    """For each sector, the strength of the ties that a straight cut at its start would break."""
    pairs = sectors[ties.tails] * _SECTORS + sectors[ties.heads]
    between = np.bincount(pairs, ties.strengths, _SECTORS**2).reshape(_SECTORS, -1)
    onward = (np.arange(_SECTORS) - np.arange(_SECTORS)[:, None]) % _SECTORS
    return (between * (abs(onward[:, None] - onward[..., None]) > _SECTORS / 2)).sum(axis=(1, 2))


def _knots(ties: _Ties, turns: np.ndarray) -> np.ndarray:
    """A label for each group of places whose ties are too strong to be worth breaking."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    firm = (ties.strengths > _FIRM) & (np.abs(turns[ties.heads] - turns[ties.tails]) < 0.5)
    web = csr_array((np.ones(firm.sum()), (ties.tails[firm], ties.heads[firm])), (len(turns),) * 2)
    return connected_components(web, directed=False)[1]


def _ties(nearest: np.ndarray, lengths: np.ndarray, angles: np.ndarray) -> _Ties:
    """Pairs of places, the stronger the nearer each is among the other's neighbours.

    Distance along the loop counts for less, so that a chance gap within a lap is no weak point.
    """
    nearest, lengths = nearest[:, :_CANDIDATES].astype(np.intp), lengths[:, :_CANDIDATES]
    slopes = np.abs(_wrapped(angles[nearest] - angles[:, None])) / lengths
    along = np.minimum(slopes / np.sort(slopes)[:, -3:-2].clip(1e-300), 1)
    squeezed = lengths * np.sqrt(1 - (1 - c.ALONG_THE_LOOP**2) * along**2)
    nearest = np.take_along_axis(nearest, squeezed.argsort()[:, :_TIES], axis=1)
    ranks = np.zeros((len(nearest),) * 2, np.int8)  # from 1 on
    own = np.arange(len(nearest))[:, None]
    ranks[own, nearest] = np.arange(1, _TIES + 1)
    back = ranks[nearest, own]
    tails, rank = np.nonzero((back > 0) & (own < nearest))
    strengths = _STRONGEST * np.exp(-(rank + back[tails, rank] - 1) / c.TIE_RANKS)
    return _Ties(tails, nearest[tails, rank], np.ceil(strengths).astype(np.int32))


def _best_to_lift(ties: _Ties, slips: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Which places to move on by a lap so as to mend the most ties, by a minimum cut.

    Repeating this finds the best laps of all, as in Bioucas-Dias and Valadão's phase unwrapping.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    ties, n = _Ties(knots[ties.tails], knots[ties.heads], ties.strengths), knots.max() + 1
    pulls, whole = ties.strengths * np.sign(slips), (slips == 0) & (ties.tails != ties.heads)
    gains = (np.bincount(ties.tails, pulls, n) - np.bincount(ties.heads, pulls, n)).astype(int)
    up, down, source, sink = np.flatnonzero(gains > 0), np.flatnonzero(gains < 0), n, n + 1
    tails, heads, strengths = (column[whole] for column in ties)
    ends = (
        np.concatenate([tails, heads, np.full(len(up), source), down], dtype=np.int32),
        np.concatenate([heads, tails, up, np.full(len(down), sink)], dtype=np.int32),
    )
    room = np.concatenate([strengths, strengths, gains[up], -gains[down]], dtype=np.int32)
    web = csr_array((room, ends), (n + 2, n + 2))
    left = web - maximum_flow(web, source, sink).flow
    left.eliminate_zeros()
    return np.isin(knots, breadth_first_order(left, source, return_predecessors=False))


def _laps_are_in_order(nearest: np.ndarray, turns: np.ndarray) -> bool:
    """Whether each lap lies beside the next. Those of a recorded rhythm lie in any order."""
    apart = np.abs(np.rint(turns[nearest] - turns[:, None]))
    beside = np.take_along_axis(apart, (apart > 0).argmax(axis=1)[:, None], axis=1)
    return bool(np.sum(beside == 1) >= c.IN_ORDER * np.sum(beside > 0))


def _wrapped(turns: np.ndarray) -> np.ndarray:
    return turns - np.rint(turns)
