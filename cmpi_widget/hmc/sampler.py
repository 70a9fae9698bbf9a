"""`sample`: checks the density, then runs its chains side by side."""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget import workers
from cmpi_widget.checks import require_positive, whole_number
from cmpi_widget.hmc import checks, dynamics
from cmpi_widget.hmc.chain import Chain, Settings, invert
from cmpi_widget.hmc.dynamics import Flow, Function
from cmpi_widget.hmc.result import Chains, Draws

# Chains run in turns of this length, so that progress shows and an interrupt frees the workers.
_TURN_SECONDS = 0.5


class Trajectory(NamedTuple):
    """One proposal, from `trajectory`.

    Attributes
    ----------
    path : ndarray of shape (2L + 1, d)
        Its positions; the last is the proposal.
    momentum : ndarray
        At the end, reversed.
    energy_change : float
        The proposal is accepted with probability min(1, e^(−this)).
    """

    path: np.ndarray
    momentum: np.ndarray
    energy_change: float


def sample(
    log_density: Function,
    gradient: Function,
    start: Any,
    *,
    draws: int = 1000,
    chains: int = 4,
    warmup: int = 1000,
    duration: float | None = None,
    step_size: float = 0.5,
    friction: float | None = None,
    mass: Any = None,
    target_acceptance: float = 0.65,
    seed: int | None = 0,
    n_jobs: int = -1,
    executor: Any = None,
    progress: bool | str = "auto",
    cancel: Event | None = None,
) -> Chains:
    """Draw from the density exp(log_density), whose modes may lie far apart.

    Parameters
    ----------
    log_density, gradient : callable
        Of a point of shape (d,). The gradient is that of the *log density*. Compile both with
        `numba.njit` and the whole sampler runs compiled.
    start : array-like
        A point, or one for each chain.
    draws, chains, warmup : int
        `draws` and `warmup` are for each chain.
    duration : float, optional
        Of every trajectory. Without it the sampler suits itself to the density: it measures a
        diagonal mass, takes durations within 50% of 40·d^0.4, and makes a short ordinary move
        before each long one.
    step_size, friction : float
        Starting values, which the warm-up scales together. The friction is 0.8 with a duration and
        0.3 without; 0 is ordinary HMC.
    mass : vector or matrix, optional
        With a duration, the identity by default.
    target_acceptance : float
        What the warm-up aims for.
    seed, n_jobs, executor, progress
        As in `cmpi`.
    cancel : threading.Event, optional
        Setting it stops the call.

    Returns
    -------
    Chains

    Notes
    -----
    After Vishwanath and Tak, "Repelling-Attracting Hamiltonian Monte Carlo".
    """
    starts = checks.starting_points(start, whole_number("chains", chains, 1))
    dimension = starts.shape[1]
    if not require_positive("target_acceptance", target_acceptance) < 1:
        raise ValueError(f"target_acceptance must be below 1, not {target_acceptance}.")
    automatic = duration is None
    if friction is None:
        friction = 0.3 if automatic else 0.8
    settings = Settings(
        draws=whole_number("draws", draws, 1),
        warmup=whole_number("warmup", warmup, 0),
        # Acceptance allows less friction in more dimensions, so heating takes longer.
        duration=require_positive("duration", 40 * dimension**0.4 if automatic else duration),
        step_size=require_positive("step_size", step_size),
        friction=require_positive("friction", friction, or_zero=True),
        acceptance=float(target_acceptance),
        automatic=automatic,
        find_mass=automatic and mass is None,
    )
    mass = checks.mass_matrix(mass, dimension)
    for point in np.unique(starts, axis=0):
        checks.require_density(log_density, gradient, point)
    workers.require_memory(16 * draws * starts.size, "The draws", "Ask for fewer draws or chains.")

    generators = np.random.default_rng(seed).spawn(chains)
    states = [
        Chain(settings, *each) for each in zip(starts, [mass] * chains, generators, strict=True)
    ]
    batches: list[list] = [[] for _ in states]
    with ExitStack() as stack:
        size = min(chains, workers.worker_count(n_jobs, executor))
        if executor is None and size == 1:
            n_jobs = 1
        elif executor is None and dynamics.is_compiled(log_density, gradient):
            # Compiled chains release the interpreter, and a process would compile the density anew.
            dynamics.iteration(log_density, gradient, dense_mass=mass.ndim == 2)
            size = size if dynamics.suits_threads() else 1
            executor = stack.enter_context(ThreadPoolExecutor(size))
        total = chains * settings.iterations
        bar = stack.enter_context(workers.progress_bar(total, progress, "Sampling"))
        while (done := sum(state.done for state in states)) < total:
            tasks = [(state, log_density, gradient) for state in states]
            turns = workers.stream(_turn, tasks, n_jobs=n_jobs, executor=executor, cancel=cancel)
            for index, (states[index], new) in turns:
                batches[index] += new
            bar.update(sum(state.done for state in states) - done)
    return _collect(states, batches)


def trajectory(
    log_density: Function,
    gradient: Function,
    position: Any,
    momentum: Any,
    *,
    duration: float,
    step_size: float,
    friction: float,
    mass: Any = None,
) -> Trajectory:
    """One proposal, step by step: energy is added for half the duration and then drained.

    Parameters
    ----------
    log_density, gradient : callable
        Of a point of shape (d,). The gradient is that of the *log density*.
    position, momentum : array-like of shape (d,)
        At the start.
    duration, step_size, friction, mass
        As in `sample`, with no tuning.

    Returns
    -------
    Trajectory
    """
    position, momentum = (checks.starting_points(each, 1)[0] for each in (position, momentum))
    if position.shape != momentum.shape:
        raise ValueError("position and momentum must have the same length.")
    flow = Flow(
        require_positive("step_size", step_size),
        require_positive("friction", friction, or_zero=True),
        invert(checks.mass_matrix(mass, len(position))),
    )
    duration = require_positive("duration", duration)
    steps = dynamics.half_steps(duration, step_size, dynamics.MOST_STEPS)
    checks.require_density(log_density, gradient, position)
    log_density, gradient = dynamics.guarded(log_density), dynamics.guarded(gradient)

    def energy(q: np.ndarray, p: np.ndarray) -> float:
        return float(dynamics.kinetic_energy(flow.inverse_mass, p) - log_density(q))

    path = np.full((2 * steps + 1, len(position)), np.nan)
    path[0] = position
    with np.errstate(all="ignore"):
        end = dynamics.propose(gradient, position, momentum, steps, flow, path[1:])
        change = energy(*end) - energy(position, momentum)
    return Trajectory(path, end[1], change if math.isfinite(change) else math.inf)


def _turn(chain: Chain, log_density: Function, gradient: Function) -> tuple[Chain, list]:
    return chain.advance(log_density, gradient, _TURN_SECONDS)


def _collect(states: list[Chain], batches: list[list]) -> Chains:
    draws, acceptance = (
        np.stack([np.concatenate([batch[part] for batch in chain]) for chain in batches])
        for part in (0, 1)
    )
    if (lowest := acceptance.mean(axis=1).min()) < 0.05:
        warnings.warn(
            f"A chain accepted only {lowest:.1%} of its proposals, so its draws barely move. "
            "Lengthen the warm-up, or lower step_size and friction.",
            RuntimeWarning,
            stacklevel=3,
        )
    return Chains(
        draws=draws.view(Draws),
        acceptance=acceptance,
        duration=states[0].settings.duration,
        step_size=np.array([state.flow.step_size for state in states]),
        friction=np.array([state.flow.friction for state in states]),
        mass=np.stack([state.mass for state in states]),
    )
