"""The repelling-attracting proposal, its Metropolis test, and the tuning of its step.

Everything here is written once and runs two ways: as it stands on plain Python functions, and
compiled by numba when the density's functions are.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

from cmpi_widget.kernels.compiled import kernel

Function = Callable[[np.ndarray], Any]

MOST_STEPS = 1000  # in each half of a trajectory
_VECTOR = numba.float64[::1]


class Flow(NamedTuple):
    """The settings of a trajectory."""

    step_size: float
    friction: float
    inverse_mass: np.ndarray  # (d,) if diagonal, else (d, d)


class Tuner(NamedTuple):
    """Dual averaging of x, the log of one factor on both step size and friction."""

    target: float  # acceptance; 0 freezes x
    updates: float = 0.0
    shortfall: float = 0.0
    x: float = 0.0
    average: float = 0.0


class Batch(NamedTuple):
    """What is drawn at random for several iterations: a row each."""

    momenta: np.ndarray
    uniforms: np.ndarray
    durations: np.ndarray
    most_steps: np.ndarray
    is_local: np.ndarray  # whether it is an ordinary HMC move, which tunes nothing


@register_jitable
def tuned(tuner: Tuner, acceptance: float) -> Tuner:
    m = tuner.updates + 1
    shortfall = tuner.shortfall + (tuner.target - acceptance - tuner.shortfall) / (m + 10)
    x = min(max(np.log(10) - np.sqrt(m) * shortfall / 0.05, -300.0), 300.0)
    return Tuner(tuner.target, m, shortfall, x, tuner.average + m**-0.75 * (x - tuner.average))


@register_jitable
def scaled(flow: Flow, x: float) -> Flow:
    return Flow(flow.step_size * np.exp(x), flow.friction * np.exp(x), flow.inverse_mass)


@register_jitable
def half_steps(duration: float, step_size: float, most: float) -> int:
    return round(min(max(duration / (2 * step_size), 1.0), most))


@register_jitable
def velocity(inverse_mass: np.ndarray, momentum: np.ndarray) -> np.ndarray:
    if inverse_mass.ndim == 1:
        return inverse_mass * momentum
    return inverse_mass @ momentum


@register_jitable
def kinetic_energy(inverse_mass: np.ndarray, momentum: np.ndarray) -> float:
    return momentum @ velocity(inverse_mass, momentum) / 2


@register_jitable
def propose(
    gradient: Function,
    position: np.ndarray,
    momentum: np.ndarray,
    steps: int,
    flow: Flow,
    path: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`steps` conformal leapfrog steps that gain energy, as many that lose it, then a reversal.

    The map is its own inverse and keeps volume. A `path` of 2·steps rows receives the positions.
    """
    h = flow.step_size
    gain, drift = np.exp(flow.friction * h / 2), h * flow.inverse_mass
    momentum = gain * momentum + h / 2 * gradient(position)
    for done in range(1, 2 * steps + 1):
        position = position + velocity(drift, momentum)
        if not np.isfinite(position[0]):
            break  # diverged: spare the user's functions, and the time
        if path is not None:
            for axis in range(len(position)):
                path[done - 1, axis] = position[axis]
        # The kick that closes this step and the one that opens the next share a gradient.
        closing = gain if done <= steps else 1 / gain
        opening = gain if done < steps else 1 / gain
        if done < 2 * steps:
            both = closing * opening
            momentum = both * momentum + h / 2 * (both + 1) * gradient(position)
        else:
            momentum = -closing * (momentum + h / 2 * gradient(position))
    return position, momentum


def _iterate(
    log_density: Function,
    gradient: Function,
    position: np.ndarray,
    batch: Batch,
    untuned: Flow,
    tuner: Tuner,
) -> tuple[np.ndarray, np.ndarray, tuple]:
    """The state after each iteration, each one's acceptance probability, and the tuner's fields."""
    states, acceptance = np.empty(batch.momenta.shape), np.zeros(len(batch.momenta))
    height = log_density(position)
    for i in range(len(states)):
        flow, momentum = scaled(untuned, tuner.x), batch.momenta[i]
        if batch.is_local[i]:
            flow = Flow(flow.step_size, 0.0, flow.inverse_mass)
        steps = half_steps(batch.durations[i], flow.step_size, batch.most_steps[i])
        end, end_momentum = propose(gradient, position, momentum, steps, flow, None)
        end_height = log_density(end) if np.isfinite(end[0]) else np.nan
        log_ratio = end_height - kinetic_energy(flow.inverse_mass, end_momentum)
        log_ratio -= height - kinetic_energy(flow.inverse_mass, momentum)
        if np.isfinite(log_ratio):
            acceptance[i] = np.exp(min(log_ratio, 0.0))
        if batch.uniforms[i] < acceptance[i]:
            position, height = end, end_height
        for axis in range(len(position)):
            states[i, axis] = position[axis]
        if tuner.target and not batch.is_local[i]:
            tuner = tuned(tuner, acceptance[i])
    return states, acceptance, tuner[:]  # boxing a named tuple would garble a pending Ctrl-C


def is_compiled(log_density: Function, gradient: Function) -> bool:
    return is_jitted(log_density) and is_jitted(gradient)


def suits_threads() -> bool:
    """False once `parallel=True` code has started numba's fallback layer, which threads abort."""
    try:
        return numba.threading_layer() != "workqueue"
    except ValueError:  # no layer has started
        return True


def iteration(log_density: Function, gradient: Function, *, dense_mass: bool) -> Callable[..., Any]:
    """`_iterate` for this density, taking the arguments from `position` on."""
    if is_compiled(log_density, gradient):
        return partial(_compiled(dense_mass), *_typed(log_density, gradient))
    return partial(_iterate, guarded(log_density), guarded(gradient))


def guarded(function: Function) -> Function:
    """A heated trajectory goes far out, where an overflow or log(0) means only rejection."""

    def call(position: np.ndarray) -> Any:
        try:
            return np.asarray(function(position)).squeeze()
        except ArithmeticError, ValueError:
            return np.nan

    return call


@cache
def _compiled(dense_mass: bool) -> Any:
    """Typing the functions by their signatures lets one cached kernel serve every density."""
    vector, matrix = np.ones(2), np.eye(2)
    batch = Batch(matrix, vector, vector, vector, vector > 0)
    examples = (vector, batch, Flow(0.0, 0.0, matrix if dense_mass else vector), Tuner(0.0))
    functions = (numba.types.FunctionType(result(_VECTOR)) for result in (numba.float64, _VECTOR))
    compiled = kernel(_iterate)
    compiled.compile((*functions, *map(numba.typeof, examples)))
    compiled.disable_compile()
    return compiled


@lru_cache(maxsize=16)
def _typed(log_density: Any, gradient: Any) -> tuple[Any, Any]:
    """The user's compiled functions, guarded, under exactly the signatures the kernel calls."""

    @numba.njit(numba.float64(_VECTOR))
    def typed_log_density(position: np.ndarray) -> float:
        try:
            return log_density(position)
        except Exception:
            return np.nan

    @numba.njit(_VECTOR(_VECTOR))
    def typed_gradient(position: np.ndarray) -> np.ndarray:
        slope = np.empty(len(position))
        try:
            found = gradient(position)
        except Exception:
            slope.fill(np.nan)
            return slope
        for axis in range(len(slope)):
            slope[axis] = found[axis]
        return slope

    return typed_log_density, typed_gradient
