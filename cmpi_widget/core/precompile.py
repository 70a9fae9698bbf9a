"""The kernels that a run needs, in shares for helper processes to compile beside it.

The first helper starts half way along the path of a run, so that it finishes that half as the run
gets there. The start of the path comes last: a run compiles it before any helper could.
"""

from functools import partial

from cmpi_widget import workers
from cmpi_widget.kernels import ahead

# numba's notation: a letter for the kind, the bytes, and a C-contiguous array's axes.
_FLOATS, _MATRIX, _INTS, _WORDS = "f8[::1]", "f8[:, ::1]", "i8[::1]", "i8[:, ::1]"
_ROWS, _EDGES, _STOP = "u4[::1]", "u2[:, ::1]", "u1[::1]"
_NETWORK = f"u4[:, ::1], {_INTS}, u4[::1]"
_BASIS = f"u4[:, ::1], u4[::1], {_INTS}, {_FLOATS}"
_LINKS = f"Links({_EDGES}, i4[:, ::1], i2[::1], i2[::1], i4[::1], i4[::1])"
_GRAPH = f"{_LINKS}, Adjacency({_WORDS}, {_INTS})"

_DISTANCES = {
    "geometry.euclidean.fill": f"{_MATRIX}, i8, {_MATRIX}, {_MATRIX}, f8, b1, b1, {_STOP}",
    "geometry.euclidean._mirror": f"{_FLOATS}, i8, i8",
}
_SORTING = {
    "homology.edges._collect": f"{_MATRIX}, {_ROWS}, f8, f8, u4[::1], {_INTS}",
    "homology.edges._sort": f"{_MATRIX}, {_ROWS}, u4[::1], {_INTS}, i8",
}
_MATCHING = {
    "homology.matching.last_overlap": f"{_MATRIX}, {_MATRIX}",
    "core.tiles._merge": f"{_INTS}, {_INTS}, i8",
    "homology.matching._pair": f"{_FLOATS}, {_INTS}, {_INTS}, {_INTS}, {_INTS}",
    "core.grouping._greedy": f"{_INTS}, i8, {_WORDS}, {_FLOATS}",
}
_PICKING = {"homology.edges.edges_among": f"{_EDGES}, i8, {_ROWS}"}
_TREES = {
    "homology.trees._prim": f"{_MATRIX}, {_ROWS}",
    "homology.trees.mergers": f"i8, {_WORDS}, {_INTS}, {_INTS}",
    "homology.clusters.barcode._image_deaths": f"{_WORDS}, {_FLOATS}, {_MATRIX}, {_WORDS}",
}
_EMPTY_GRAPH = {"homology.links.empty_graph": "i8"}
_LAST_BIRTH = {"homology.edges.last_birth": f"{_MATRIX}, {_STOP}"}
_SWEEP = {
    "homology.links.add_edges": f"{_WORDS}, {_INTS}, {_EDGES}, {_STOP}",
    "homology.loops.annotations._trace": f"u4[::1], {_EDGES}, i2[::1], {_WORDS}, {_INTS}, {_EDGES}",
}
_DEATHS = {
    "homology.loops.deaths._kill_loops": (
        f"{_MATRIX}, {_ROWS}, {_EDGES}, {_WORDS}, i8, {_NETWORK}, {_STOP}"
    ),
    "homology.loops.paths.birth_cycles": f"i8, {_EDGES}, i2[::1], {_INTS}, {_STOP}",
    "homology.loops.deaths.image_deaths": (
        f"{_NETWORK}, {_BASIS}, {_WORDS}, i8, {_MATRIX}, f8, {_STOP}"
    ),
    "homology.loops.barcode._append_cycles": (
        f"{_INTS}, {_EDGES}, {_INTS}, {_EDGES}, {_INTS}, {_MATRIX}, f8"
    ),
}
_CYCLES = {
    "homology.loops.paths.short_cycles": (
        f"i8, {_EDGES}, {_FLOATS}, {_WORDS}, {_INTS}, {_INTS}, {_STOP}"
    ),
    "homology.loops.reduction.windings": f"{_NETWORK}, u4[:, ::1], i8, u4[::1], {_STOP}",
    "homology.loops.circular.extend": f"{_MATRIX}, {_INTS}, c16[::1], f8",
}
_GAPS = {"verdict.pool._count_nearer": f"i2[:, ::1], {_MATRIX}, f8, u1[:, ::1], f4[:, ::1]"}
_SPHERES = {
    "homology.voids.link_shapes._find_links": f"{_WORDS}, {_EDGES}, {_STOP}",
    "homology.voids.link_shapes.next_spheres": f"{_GRAPH}, {_INTS}, {_STOP}",
}
_FLOWS = {
    "homology.voids.flow._flow": f"{_GRAPH}, Batch({_EDGES}, {_INTS}), {_WORDS}, {_WORDS}, i8",
    "homology.voids.echelon._add": f"{_WORDS}, {_WORDS}, i8, {_WORDS}, i8",
    "homology.voids.echelon._transpose": f"{_WORDS}, {_WORDS}, {_INTS}",
    "homology.voids.flow._lift": f"{_LINKS}, i8, {_INTS}",
}
_SURFACES = {"homology.voids.surfaces.shrink": f"{_MATRIX}, {_WORDS}, f8, {_STOP}"}

SHARES = tuple(
    [{f"cmpi_widget.{name}": types for name, types in share.items()} for share in shares]
    for shares in (
        [_MATCHING, _TREES, _DISTANCES],
        [
            _DEATHS | _MATCHING | _PICKING | _GAPS,
            _CYCLES,
            _SWEEP,
            _SORTING | _LAST_BIRTH | _EMPTY_GRAPH | _DISTANCES,
        ],
        [_FLOWS, _MATCHING | _PICKING | _SURFACES, _SPHERES, _SORTING | _EMPTY_GRAPH | _DISTANCES],
    )
)
_EVERY_SHARE = [*SHARES[1], *SHARES[0], *SHARES[2]]


def _spare_cores(n_jobs: int) -> int:
    return workers.worker_count(n_jobs) - 1


def compile_beside_run(degree: int, n_jobs: int) -> None:
    """If the run that follows has kernels to compile, let its other cores help."""
    ahead.expect(SHARES[degree], partial(_spare_cores, n_jobs))


def compile_the_rest(n_jobs: int) -> None:
    """If this process has had to compile, do so for the other degrees too, in the background."""
    if ahead.has_compiled():
        ahead.start(_EVERY_SHARE, min(_spare_cores(n_jobs), 1))


def compile_for_others() -> None:
    """Fill the cache in the background, for processes that will start soon."""
    ahead.start(_EVERY_SHARE, 1)
