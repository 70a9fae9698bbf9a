"""An angle along one loop of a small cloud, by harmonic smoothing of an integer cocycle.

The method is that of de Silva, Morozov and Vejdemo-Johansson (2011). Of the cocycles that wind
round the loop we take the one of least energy, since winding round a second loop adds to it.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.loops.cocycles import integer_cocycles
from cmpi_widget.kernels.compiled import kernel

# In squared reaches: how far past its nearest vertex a point looks, at the least.
_NARROWEST = 0.05
_STIFFENINGS = 6


class Chart(NamedTuple):
    """Angles on some vertices, with what is needed to extend them to other points."""

    vertices: np.ndarray  # those connected to the loop
    phases: np.ndarray  # mass × exp(i angle); a vertex's mass is low where vertices crowd
    reach: float  # the longest edge of the complex


def chart(
    filtration: np.ndarray, distances: np.ndarray, death: float, cycle: np.ndarray
) -> Chart | None:
    """The angle that winds round `cycle`, on the last complex before the cycle's `death`.

    `cycle` is (k, 2) edges in walking order. `distances` differs from `filtration` only if that is
    weighted. None means that the cycle is torsion, which no angle can wind round.
    """
    from scipy.sparse.csgraph import connected_components

    joined = filtration < death
    np.fill_diagonal(joined, False)
    component = connected_components(joined, directed=False)[1]
    vertices = np.flatnonzero(np.isin(component, component[cycle]))
    own = np.ix_(vertices, vertices)
    joined, distances, cycle = joined[own], distances[own], np.searchsorted(vertices, cycle)

    cocycles = integer_cocycles(filtration[own], np.nextafter(death, 0))
    windings = cocycles[:, cycle[:, 0], cycle[:, 1]].sum(axis=1)
    if not (windings % 2).any():
        return None
    reach = float(distances[joined].max())
    closeness = joined * (1.001 - np.square(distances.clip(max=reach) / reach)) ** 2
    mass = _even_masses(closeness)
    weights = closeness * mass * mass[:, None]
    grounds = cycle[np.unique(component[vertices][cycle[:, 0]], return_index=True)[1], 0]
    flows, potentials = _smoothed(cocycles, weights, grounds)
    flat = cocycles.reshape(len(cocycles), -1)
    energies = (flat * weights.ravel()) @ flat.T / 2 - flows @ potentials.T
    combination = _gentlest(energies, windings)
    cocycle, turns = np.tensordot(combination, cocycles, 1), combination @ potentials

    # The few edges over a gap would take nearly the whole turn. A loop dies when its edges span
    # about a third of it, so those present at its birth are stiffened until they take no more.
    u, v = np.nonzero(joined & (distances <= distances[*cycle.T].max()))
    allowed = np.maximum(distances[u, v] / reach, 0.15) / 3
    for _ in range(_STIFFENINGS):
        excess = np.abs(cocycle[u, v] + turns[v] - turns[u]) / allowed
        if excess.max() < 1.1:
            break
        weights[u, v] *= np.maximum(excess, 1) ** 4
        [turns] = _smoothed(cocycle[None], weights, grounds)[1]
    return Chart(vertices, mass * np.exp(2j * np.pi * turns), reach)


@kernel
def extend(distances: np.ndarray, own: np.ndarray, phases: np.ndarray, reach: float) -> np.ndarray:
    """exp(i angle) for each column of `distances`, whose rows `own` are a chart's vertices.

    It is a mean over the vertices within reach, or over the nearest ones for a point far away.
    """
    n, unit = distances.shape[1], 1 / reach
    nearest, x, y = np.full(n, np.inf), np.zeros(n), np.zeros(n)
    for vertex in own:
        row = distances[vertex]
        for i in range(n):
            nearest[i] = row[i] if row[i] < nearest[i] else nearest[i]
    for j in range(len(own)):
        row, phase = distances[own[j]], phases[j]
        for i in range(n):
            least = (nearest[i] * unit) ** 2
            room = max(1 - least, _NARROWEST) - ((row[i] * unit) ** 2 - least)
            weight = room * room if room > 0 else 0.0
            x[i] += weight * phase.real
            y[i] += weight * phase.imag
    result = np.empty(n, np.complex128)
    for i in range(n):
        size = np.sqrt(x[i] ** 2 + y[i] ** 2)
        result[i] = complex(x[i] / size, y[i] / size) if size else 1
    return result


def _smoothed(
    cocycles: np.ndarray, weights: np.ndarray, grounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cocycle's flow out of each vertex, and the potential whose rises best cancel it."""
    laplacian = np.diag(weights.sum(axis=1)) - weights
    laplacian[grounds, grounds] *= 2  # holds these at 0, and changes no rise
    flows = np.einsum("cij,ij->ci", cocycles, weights)
    return flows, np.linalg.solve(laplacian, flows.T).T


def _even_masses(closeness: np.ndarray) -> np.ndarray:
    """Masses under which all neighbourhoods weigh about the same, so that density drops out."""
    roots = np.sqrt(closeness.max(axis=1))
    nearness = (closeness / roots / roots[:, None]) ** 3 + np.eye(len(roots))
    mass = np.ones(len(roots))
    for _ in range(2):  # more rounds would hand all the mass to the cloud's fringe
        mass /= nearness @ mass
    return mass


def _gentlest(energies: np.ndarray, windings: np.ndarray) -> np.ndarray:
    """The integer combination of odd winding and least energy, in a pairwise reduced basis."""
    basis = np.eye(len(energies))
    while True:
        gram = basis @ energies @ basis.T
        shares = gram / np.diag(gram) - np.eye(len(gram))
        row, other = np.unravel_index(np.abs(shares).argmax(), shares.shape)
        if not abs(shares[row, other]) > 0.501:
            break
        basis[row] -= np.rint(shares[row, other]) * basis[other]
    best = np.where(basis @ windings % 2, np.diag(gram), np.inf).argmin()
    return basis[best] * np.sign(basis[best] @ windings)
