"""One chain: it finds the density's local scale, tunes its step, and then draws."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cmpi_widget.hmc.dynamics import MOST_STEPS, Batch, Flow, Function, Tuner, iteration, scaled

# The scale is found by short runs of ordinary HMC, each with the mass that the last one measured.
_PILOT_RUNS = {0: 25, 25: 25, 50: 25, 75: 25, 100: 50, 150: 50, 200: 200}  # start: length
_PILOT_STEPS = 8  # at most, in each half
_LOCAL_SHARE = 1 / 25  # of the duration: about a quarter of a mode's period
_BATCH = 25  # iterations per call


@dataclass(frozen=True)
class Settings:
    draws: int
    warmup: int
    duration: float
    step_size: float
    friction: float
    acceptance: float  # the target of the tuning
    automatic: bool  # whether durations vary, and local moves come between the heated ones
    find_mass: bool

    @property
    def pilot(self) -> int:
        return sum(_PILOT_RUNS.values()) if self.find_mass else 0

    @property
    def iterations(self) -> int:
        return self.pilot + self.warmup + self.draws


def draw_momenta(mass: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    noise = rng.standard_normal((count, len(mass)))
    return noise * np.sqrt(mass) if mass.ndim == 1 else noise @ np.linalg.cholesky(mass).T


def invert(mass: np.ndarray) -> np.ndarray:
    return 1 / mass if mass.ndim == 1 else np.ascontiguousarray(np.linalg.inv(mass))


class Chain:
    """All that a chain remembers, so that it can pause and travel between workers."""

    def __init__(
        self, settings: Settings, position: np.ndarray, mass: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.settings, self.position, self.mass, self.rng = settings, position, mass, rng
        self.untuned = Flow(settings.step_size, settings.friction, invert(mass))
        self.tuner = Tuner(settings.acceptance)
        self.done = 0  # iterations, in every phase

    @property
    def flow(self) -> Flow:
        return scaled(self.untuned, self.tuner.average)

    def advance(
        self, log_density: Function, gradient: Function, seconds: float
    ) -> tuple[Chain, list[tuple[np.ndarray, np.ndarray]]]:
        """Run for about this long. Returns the chain, and its new (draws, acceptance) batches.

        Where it pauses has no effect on the draws.
        """
        iterate = iteration(log_density, gradient, dense_mass=self.mass.ndim == 2)
        settings, batches = self.settings, []
        deadline = time.monotonic() + seconds
        with np.errstate(all="ignore"):
            while self.done < settings.iterations:
                if self.done < settings.pilot:
                    self._measure_scale(iterate, gradient)
                elif (left := settings.pilot + settings.warmup - self.done) > 0:
                    *_, self.tuner = self._move(iterate, left, self.untuned, self.tuner)
                else:
                    left = settings.iterations - self.done
                    batches.append(self._move(iterate, left, self.flow, Tuner(0.0))[:2])
                if time.monotonic() > deadline:
                    break
        return self, batches

    def _move(self, iterate: Callable[..., Any], left: int, flow: Flow, tuner: Tuner) -> tuple:
        count = min(left, _BATCH)
        is_local, stretch = np.zeros(count, bool), np.ones(count)
        if self.settings.automatic:
            # A fixed duration can fall in step with a mode's period, and go nowhere. And beside a
            # wall nearly every heated proposal from a tail fails, so a short local move leads each.
            is_local = np.tile([True, False], count)
            stretch = self.rng.uniform(0.5, 1.5, len(is_local))
        share = np.where(is_local, _LOCAL_SHARE, 1.0)
        plan = (self.settings.duration * stretch * share, MOST_STEPS * share, is_local)
        states, acceptance, tuner = self._run(iterate, plan, flow, tuner)
        return states[~is_local], acceptance[~is_local], tuner

    def _run(self, iterate: Callable[..., Any], plan: tuple, flow: Flow, tuner: Tuner) -> tuple:
        count = len(plan[0])
        batch = Batch(draw_momenta(self.mass, count, self.rng), self.rng.random(count), *plan)
        states, acceptance, tuner = iterate(self.position, batch, flow, tuner)
        self.position = states[-1].copy()
        self.done += count - int(batch.is_local.sum())
        return states, acceptance, Tuner(*tuner)

    def _measure_scale(self, iterate: Callable[..., Any], gradient: Function) -> None:
        """The mean squared gradient is a mode's precision, however far apart the modes lie."""
        count = _PILOT_RUNS[self.done]
        steps = self.rng.uniform(1, _PILOT_STEPS, count)
        plan = (np.full(count, np.inf), steps, np.zeros(count, bool))
        states, *_ = self._run(iterate, plan, self.untuned._replace(friction=0.0), self.tuner)
        slopes = np.array([np.ravel(gradient(state)) for state in states[count // 4 :]], float)
        precision = np.mean(slopes**2, axis=0)
        self.mass = np.where(np.isfinite(precision) & (precision > 0), precision, self.mass)
        self.untuned = self.untuned._replace(inverse_mass=invert(self.mass))
