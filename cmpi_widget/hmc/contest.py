"""The repelling-attracting sampler beside ordinary HMC, on a density in the plane."""

from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget.hmc.chain import draw_momenta
from cmpi_widget.hmc.dynamics import guarded
from cmpi_widget.hmc.result import Chains
from cmpi_widget.hmc.sampler import sample, trajectory
from cmpi_widget.hmc.targets import Target

PROPOSALS = 20  # tried for the path on show


@dataclass(frozen=True, eq=False)
class Entrant:
    chain: Chains
    path: np.ndarray  # (2L + 1, 2): of several proposals, the one expected to move farthest


@dataclass(frozen=True, eq=False)
class Contest:
    target: Target
    repelling: Entrant
    ordinary: Entrant
    extent: np.ndarray  # x0, x1, y0, y1 round the draws and the known modes, in the ratio 4:3
    density: np.ndarray  # over the extent, row 0 lowest, relative to its peak


def compare(target: Target, *, seed: int, cancel: Event | None = None, **options: Any) -> Contest:
    """A chain of each sampler. The ordinary one has the other's settings, without the friction."""
    shared: dict[str, Any] = {"chains": 1, "seed": seed, "progress": False, "cancel": cancel}
    functions = (target.log_density, target.gradient, target.start)
    repelling = sample(*functions, **options | shared)
    ordinary = sample(*functions, **options | shared | settings(repelling, friction=0))

    known = [repelling.as_points(), ordinary.as_points(), target.centres]
    low, high = np.vstack(known).min(axis=0), np.vstack(known).max(axis=0)
    half = (0.56 * ((high - low) / (4, 3)).max() or 1) * np.array([4, 3])
    low, high = (low + high) / 2 - half, (low + high) / 2 + half
    xs, ys = (
        np.linspace(a, b, 2 * n + 1)[1::2] for a, b, n in zip(low, high, (160, 120), strict=True)
    )
    log_density = guarded(target.log_density)
    with np.errstate(all="ignore"):
        heights = np.array([[log_density(np.array([x, y])) for x in xs] for y in ys], float)
        density = np.nan_to_num(np.exp(heights - np.nanmax(heights)))
    runs = (Entrant(chain, _farthest_path(target, chain, seed)) for chain in (repelling, ordinary))
    return Contest(target, next(runs), next(runs), np.column_stack([low, high]).ravel(), density)


def settings(chain: Chains, **changes: Any) -> dict[str, Any]:
    """The keywords of `sample` that repeat a chain's tuned flow."""
    tuned = {name: getattr(chain, name)[0] for name in ("step_size", "friction", "mass")}
    return tuned | {"duration": chain.duration, "warmup": 0} | changes


def _farthest_path(target: Target, chain: Chains, seed: int) -> np.ndarray:
    flow, start = settings(chain), chain.as_points()[-1]
    del flow["warmup"]
    proposals = [
        trajectory(target.log_density, target.gradient, start, momentum, **flow)
        for momentum in draw_momenta(flow["mass"], PROPOSALS, np.random.default_rng(seed))
    ]
    jumps = [
        np.linalg.norm(p.path[-1] - start) * np.exp(-max(p.energy_change, 0)) for p in proposals
    ]
    return proposals[int(np.nan_to_num(jumps).argmax())].path
