"""Mode switches per second, and the error in mode weights, on well-separated Gaussians.

Every sampler gets the same compiled density and one core, and its warm-up counts. All start in the
heavy mode, as a user who does not know the other must.
"""

import logging
import time

import emcee
import mici
import numpy as np

from benchmarks.harness import Row
from cmpi_widget import hmc

WEIGHTS = (0.7, 0.3)
SEPARATION = 8 * 2**0.5  # between the centres, in standard deviations
PEER_SECONDS = 2.0


def repelling_attracting(target, rng, *, plain=False, **options):
    functions = (target.log_density, target.gradient)
    if plain:  # still the same arithmetic, but the sampler's own loop is then Python
        functions = (lambda q: target.log_density(q), target.gradient)
    seed = int(rng.integers(2**32))
    return hmc.sample(
        *functions, target.start, chains=1, seed=seed, progress=False, **options
    ).draws


def ordinary_hmc(target, rng):
    return repelling_attracting(target, rng, friction=0, draws=20_000)


def ensemble(target, rng, moves=None):
    dimension = len(target.start)
    walkers = target.start + rng.standard_normal((max(32, 2 * dimension + 2), dimension))
    sampler = emcee.EnsembleSampler(*walkers.shape, target.log_density, moves=moves)
    sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    deadline = time.perf_counter() + PEER_SECONDS
    for _ in sampler.sample(walkers, iterations=20_000):
        if time.perf_counter() > deadline:
            break
    return sampler.get_chain().swapaxes(0, 1)


def differential_evolution(target, rng):
    """The mixture of moves that emcee's guide recommends for several modes."""
    return ensemble(target, rng, [(emcee.moves.DEMove(), 0.8), (emcee.moves.DESnookerMove(), 0.2)])


def dynamic_hmc(target, rng):
    logging.getLogger("mici").setLevel(logging.ERROR)
    system = mici.systems.EuclideanMetricSystem(
        lambda q: -target.log_density(q), grad_neg_log_dens=lambda q: -target.gradient(q)
    )
    integrator = mici.integrators.LeapfrogIntegrator(system)
    sampler = mici.samplers.DynamicMultinomialHMC(system, integrator, rng)
    found = sampler.sample_chains(500, 2500, [target.start.copy()], display_progress=False)
    return np.array(found.traces["pos"])


PEERS = {
    "ordinary HMC": ordinary_hmc,
    "emcee": ensemble,
    "emcee with differential evolution": differential_evolution,
    "mici's dynamic HMC": dynamic_hmc,
}


def measure(sampler, target, rng, **options):
    """Seconds, mode switches, and the error in the heavy mode's weight."""
    began = time.perf_counter()
    draws = sampler(target, rng, **options)
    taken = time.perf_counter() - began
    heavy = np.asarray(draws) @ target.centres[0] > 0
    return taken, np.count_nonzero(np.diff(heavy)), abs(heavy.mean() - WEIGHTS[0])


def rows(rng):
    for dimension in (2, 10, 50):
        direction = rng.standard_normal(dimension)
        centre = direction / np.linalg.norm(direction) * SEPARATION / 2
        target = hmc.targets.gaussian_mixture([centre, -centre], WEIGHTS)
        repelling_attracting(target, rng, draws=20, warmup=100)  # compiles
        taken, switches, error = measure(repelling_attracting, target, rng, draws=4000)
        where = f"two Gaussians in {dimension} dimensions"
        quickest = np.inf
        for name, peer in PEERS.items():
            peer_taken, peer_switches, peer_error = measure(peer, target, rng)
            # A peer that never switches is credited with one switch.
            each = peer_taken / max(peer_switches, 1)
            quickest = min(quickest, each)
            counted = f"{name} ({peer_switches} switches in {peer_taken:.1f} s)"
            yield Row(f"Time per mode switch, {where}", taken / switches, each, counted, target=0.5)
            yield Row(f"Error in mode weights, {where}", error, peer_error, name, unit="")
        if dimension < 50:
            taken, switches, _ = measure(repelling_attracting, target, rng, plain=True)
            work = f"Time per mode switch, {where}, uncompiled"
            yield Row(work, taken / switches, quickest, "the best of those peers", target=0.5)
