"""The paper's section 5: raise the sample size until the image's row sums get worse."""

from collections.abc import Callable, Generator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from cmpi_widget.core.record import Scored
from cmpi_widget.core.surface import Peak, Surface, on_one_grid

PAPER_SIZES = range(25, 226, 25)


def fired(before: tuple[Peak, Peak] | None, after: tuple[Peak, Peak] | None) -> int | None:
    """The first criterion that holds between the `peaks` of two images, if any."""
    if before is None:
        return None
    if after is None or after[0][0] < before[0][0]:
        return 1
    return 2 if after[1][1] < before[1][1] and after[1] != after[0] else None


class Stop(NamedTuple):
    sample_size: int  # the last before a criterion fired, or else the last of all
    criterion: int | None = None
    fired_at: int | None = None

    @classmethod
    def of(cls, records: Mapping[int, Scored]) -> Stop:
        # Row sums are comparable only with one sigma and one height of pixel.
        surfaces = on_one_grid([Surface.showing(record) for record in records.values()])
        peaks = {size: surface.peaks() for size, surface in zip(records, surfaces, strict=True)}
        for before, size in pairwise(records):
            if criterion := fired(peaks[before], peaks[size]):
                return cls(before, criterion, size)
        return cls(max(records))


def sweep[Kind: Scored](
    at_size: Callable[[int], Generator[Any, None, Kind]],
    n_rows: int,
    sizes: Sequence[int] | None = None,
    stop: bool = True,
) -> Generator[Any, None, dict[int, Kind]]:
    """The records of increasing sizes. `at_size` yields its progress, and returns one."""
    records = {}
    for size in sizes or [size for size in PAPER_SIZES if size <= n_rows] or [n_rows]:
        records[size] = yield from at_size(size)
        if stop and Stop.of(records).criterion:
            break
    return records
