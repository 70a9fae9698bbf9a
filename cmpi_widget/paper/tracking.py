"""Features followed through a sequence of clouds, by matching each frame with the next."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.analysis.views import space_of
from cmpi_widget.checks import whole_number
from cmpi_widget.core import cost
from cmpi_widget.core.dispatch import gather
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.options import MAX_SAMPLE_SIZE, Options, documents_options, fewest_points
from cmpi_widget.core.sampled import Sampled, copy_of
from cmpi_widget.core.tiles import match_tile, summarise_samples
from cmpi_widget.files.intake import as_cloud, metric_for
from cmpi_widget.formatting import measured_table
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Metric, Space
from cmpi_widget.geometry.preparation import preparation_sentence
from cmpi_widget.geometry.projection import native_rows
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.homology.edges import all_vertices
from cmpi_widget.homology.matching import affinities
from cmpi_widget.homology.trees import prim_order, spanning_tree
from cmpi_widget.paper.frames import Frames, split, stack
from cmpi_widget.workers import Progress, finish

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """What `track` found. Every finite bar of every frame lies on exactly one track.

    Attributes
    ----------
    bars : DataFrame
        A row per bar, by `track` and `frame`: `bar` (its row in that frame's barcode), `birth`,
        `death`, `persistence`, and the `affinity` to the track's bar in the frame before, or NaN.
    degree : int
        0 for clusters, 1 for loops, 2 for voids.
    """

    bars: pd.DataFrame
    degree: int
    frames: Frames
    space: Space
    sampled: Sampled  # a sample for each frame
    summaries: list[Any]

    @property
    def names(self) -> list[Any]:
        """Each frame's key or value of `by`; for a range of values, the first."""
        return self.frames.names

    @property
    def prepare(self) -> str | None:
        """The preparation that was used. It is fitted to all frames together."""
        return self.space.prepare

    @cached_property
    def features(self) -> pd.DataFrame:
        """A row per track, by falling total persistence: its frames, and the means along it."""
        return self.bars.groupby("track").agg(
            first_frame=("frame", "min"),
            last_frame=("frame", "max"),
            n_frames=("frame", "size"),
            persistence=("persistence", "mean"),
            affinity=("affinity", "mean"),
        )

    def cycle(self, track: int, frame: int) -> np.ndarray:
        """Where a track lies in one frame.

        Parameters
        ----------
        track, frame : int
            Their numbers in `bars`.

        Returns
        -------
        ndarray of shape (m, degree + 1)
            Simplices, as row numbers of the data that the frame came from.
        """
        if self.bars.empty:
            raise ValueError("No frame has a feature.")
        track = whole_number("A track's number", track, 0, len(self.features) - 1)
        own = self.bars[self.bars["track"] == track]
        frame = whole_number(f"A frame of track {track}", frame, *own["frame"].iloc[[0, -1]])
        (cycle,) = in_degree(self.degree).representatives(
            self.sampled.square(frame),
            self.summaries[frame],
            own["bar"][own["frame"] == frame].to_numpy(),
        )
        return self.frames.given_rows[frame][cycle]

    def plot(self) -> Any:
        """The timeline: a matplotlib figure of each track's persistence from frame to frame."""
        from cmpi_widget.figures.timeline import plot_timeline

        return plot_timeline(self)

    def __repr__(self) -> str:
        done = preparation_sentence({"prepare": self.prepare, "pca": self.space.pca})
        caption = (
            f"{len(self.features):,} tracks through {len(self.names):,} frames. {done}".strip()
        )
        table = measured_table(self.features.head()).to_string()
        return caption if self.bars.empty else f"{caption}\n{table}"


@documents_options
def track(
    clouds: Any,
    *,
    by: Any = None,
    n_frames: int | None = None,
    sample_size: int | None = None,
    degree: int = 1,
    metric: Metric = "euclidean",
    prepare: str | None = "auto",
    pca: int | None = None,
    wrap: Any = None,
    affinity: str = "A",
    seed: int = 0,
    n_jobs: int = -1,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Tracks:
    """Follow features along time frames or slices: a track is a chain of matched bars.

    Parameters
    ----------
    clouds : list, dict or 3-D array
        Clouds with the same columns. With `by`, one cloud.
    by : array-like, str or int, optional
        What splits that cloud into frames: a value per row, or the name or number of a column,
        which is then left out of the distances.
    n_frames : int, optional
        With `by`, merge neighbouring values into at most this many frames of similar size.
    sample_size : int, optional
        Use at most this many rows of each frame, drawn by `seed`. The default is all.
    prepare : "auto", "standardise", "counts" or None, default "auto"
        As in `cmpi`. Unless `sample_size` is given, "auto" chooses by the largest frame.
    pca : int, optional
        How many principal components to keep before the metric is applied.
    {options}
    progress : bool or "auto", default "auto"
        Whether to show a bar. "auto" shows it on long calls only.

    Returns
    -------
    Tracks
    """
    options = Options.among(locals() | {"sample_size": "auto"})
    return finish(track_steps(clouds, options, by, n_frames, sample_size), progress)


def track_steps(
    clouds: Any,
    options: Options,
    by: Any = None,
    n_frames: int | None = None,
    sample_size: int | None = None,
    cancel: Event | None = None,
) -> Iterator[Progress]:
    frames, degree = _frames(clouds, options, by, n_frames, sample_size), options.degree
    options = replace(options, metric=metric_for(frames.cloud, options.metric))
    if sample_size is None:
        options = yield from _with_preparation(frames, options, cancel)
    space, count = space_of(frames.cloud, options), len(frames.rows)
    seconds = sum(cost.sweep_cost(len(rows), degree).seconds for rows in frames.rows)

    seniority = (yield from _seniority(space, frames.rows)) if degree == 0 else {}
    singles = (
        (space.restrict(rows), {i: np.arange(len(rows))}, degree, {i: seniority.get(i)})
        for i, rows in enumerate(frames.rows)
    )
    stage = Progress("Finding the bars of each frame", 0, count)
    found = yield from gather(summarise_samples, singles, stage, seconds, options, cancel)
    summaries = [one[i] for i, one in enumerate(found)]

    def pair(i: int) -> tuple:
        union = np.union1d(frames.rows[i], frames.rows[i + 1])
        positions = {side: np.searchsorted(union, frames.rows[i + side]) for side in range(2)}
        own = dict(enumerate(summaries[i : i + 2]))
        return space.restrict(union), positions, degree, own, np.array([[0, 1]])

    stage = Progress("Matching neighbouring frames", 0, count - 1)
    pairs = map(pair, range(count - 1))
    tiles = yield from gather(match_tile, pairs, stage, 4 * seconds, options, cancel)
    sampled = copy_of(Filtration(space), frames.rows)
    bars = _link([one.bars for one in summaries], [one.matches for one in tiles], options.affinity)
    yield Progress(
        "Done",
        finished=True,
        result=lambda: Tracks(bars, degree, frames, space, sampled, summaries),
    )


def _with_preparation(
    frames: Frames, options: Options, cancel: Event | None
) -> Generator[Progress, None, Options]:
    """The options with the preparation that a search chooses in the largest frame."""
    largest = max(frames.rows, key=len)
    if options.metric == "precomputed" or len(largest) < fewest_points(options.degree):
        return options
    analysis = Analysis(Cloud(native_rows(frames.cloud, largest)))
    plain = replace(options, sampling="uniform", weights=None)
    prepare, *others = analysis.views.preparations(plain)
    if others:
        prepare = (yield from analysis.settle(plain, cancel)).prepare
    return replace(options, prepare=prepare)


def _frames(
    clouds: Any, options: Options, by: Any, n_frames: int | None, sample_size: int | None
) -> Frames:
    """At least two frames, each small enough to be matched."""
    if sample_size is not None:
        sample_size = whole_number("sample_size", sample_size, 1)
    if by is not None:
        n_frames = None if n_frames is None else whole_number("n_frames", n_frames, 2)
        cloud = as_cloud(clouds, precomputed=options.metric == "precomputed" or None)
        frames = split(cloud, by, n_frames, sample_size, options.seed)
    elif n_frames is not None or options.metric == "precomputed":
        raise ValueError(
            'n_frames and metric="precomputed" are for one cloud or matrix that holds the rows of '
            "all frames. Say which rows belong together with by=."
        )
    else:
        frames = stack(clouds, sample_size, options.seed)
    if len(frames.rows) < 2:
        raise ValueError("Tracking needs at least two frames, and there is one.")
    largest, most = max(map(len, frames.rows)), MAX_SAMPLE_SIZE[options.degree]
    remedy = "Set sample_size to use fewer rows of each frame."
    if largest > most:
        raise ValueError(
            f"A frame has {largest:,} rows; the limit in degree {options.degree} is {most:,}. "
            f"{remedy}"
        )
    if (needed := cost.sweep_cost(2 * largest, options.degree).bytes) > 1e8:
        copies = min(workers.worker_count(options.n_jobs), len(frames.rows) - 1)
        workers.require_memory(needed * copies, f"Matching frames of {largest:,} rows", remedy)
    return frames


def _seniority(
    space: Space, frames: list[np.ndarray]
) -> Generator[Progress, None, dict[int, np.ndarray]]:
    """Which points are the elders in degree 0: each inherits from its nearest in the frame before.

    One order over all rows, as `cmpi` uses, would cost the square of the number of frames.
    """
    orders = [prim_order(spanning_tree(all_vertices(space.distances(frames[0]))))]
    for before, rows in pairwise(frames):
        yield Progress("Ordering the points", len(orders), len(frames))
        inherited = orders[-1][space.between(rows, before).argmin(axis=1)]
        orders.append(inherited.argsort(kind="stable").argsort())
    return dict(enumerate(orders))


def _link(barcodes: list[np.ndarray], matches: list[np.ndarray], affinity: str) -> pd.DataFrame:
    """Chain the matches of positive affinity, and number the chains by total persistence."""
    import pandas as pd

    sizes = [len(bars) for bars in barcodes]
    firsts, bars = np.cumsum([0, *sizes]), np.concatenate(barcodes)
    origin, strength = np.arange(len(bars)), np.full(len(bars), np.nan)
    for i, found in enumerate(matches):
        a, b = (found[:, :2].astype(int) + firsts[i : i + 2]).T
        weights = affinities(bars[a], bars[b], found[:, 2], affinity)
        kept = weights > 0
        origin[b[kept]], strength[b[kept]] = origin[a[kept]], weights[kept]
    persistence = bars[:, 1] - bars[:, 0]
    number = np.argsort(-np.bincount(origin, persistence), kind="stable").argsort()
    frame = np.repeat(np.arange(len(sizes)), sizes)
    table = {
        "track": number[origin],
        "frame": frame,
        "bar": np.arange(len(bars)) - firsts[frame],
        "birth": bars[:, 0],
        "death": bars[:, 1],
        "persistence": persistence,
        "affinity": strength,
    }
    return pd.DataFrame(table).sort_values(["track", "frame"], ignore_index=True)
