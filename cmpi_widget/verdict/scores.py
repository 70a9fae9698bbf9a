"""How far each feature stands above the noise of the same run. docs/rule.md gives the reasons.

Each score is a feature's strength over the noise level, with all weaker features taken as noise.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cmpi_widget.verdict import constants as c
from cmpi_widget.verdict.constants import Rule
from cmpi_widget.verdict.ranking import Ranking


def scores(ranking: Ranking, roams: Callable[[int], bool], rule: Rule = c.RULE) -> np.ndarray:
    """In the ranking's order. Those of `REAL` or more come first: these features stand out."""
    own = (_hole_scores if ranking.degree else _cluster_scores)(ranking, rule)
    own[0] /= 1 + roaming(ranking, own, roams, rule)
    # The last that stands out shows where the noise is, so the stronger ones share its level.
    if last := np.flatnonzero(own >= c.REAL).max(initial=0):
        strength = ranking.strength.clip(ranking.strength[0] / 20)
        own[:last] = own[last] * strength[:last] / strength[last]
    return own


def _hole_scores(ranking: Ranking, rule: Rule) -> np.ndarray:
    bars, typical = noise_bars(ranking, rule)
    level = runners_up(ranking, rule) + crowd(ranking, bars, rule)
    level += typical * (flat_luck(ranking, typical, rule) + recurrence(ranking, rule))
    floor = far_parts(ranking, rule)
    as_features = ranking.strength / np.maximum(level, floor) * seen_together(ranking, rule)
    best = np.maximum(as_features, within_pairs(ranking, typical, floor, rule))
    return best / (1 + max(brief_voids(ranking, rule), fitted_gaps(ranking, rule)))


def _cluster_scores(ranking: Ranking, rule: Rule) -> np.ndarray:
    spread = max(np.log(ranking.deaths).std(), 0.02)  # it is zero on a lattice
    luck = rule.cluster_luck + rule.cluster_shared_rows * ranking.sampling.overlap**2
    level = rule.cluster_rest * ranking.rest + (luck + rule.few_pairs / ranking.pairs) * spread
    return ranking.strength / level * seen_together(ranking, rule)


def noise_bars(ranking: Ranking, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """The number of noise bars in a sample, and their mean length. A few say little."""
    bars = np.maximum(ranking.other_bars + rule.prior_bars, 1)
    return bars, (ranking.other_length + rule.prior_bars * c.FLAT_LENGTH[ranking.degree]) / bars


def runners_up(ranking: Ranking, rule: Rule) -> np.ndarray:
    """Noise comes as a crowd of similar features."""
    following = np.pad(ranking.strength[1:], (0, c.RUNNERS_UP))
    return rule.runners_up * sliding_window_view(following, c.RUNNERS_UP).mean(axis=1)


def crowd(ranking: Ranking, bars: np.ndarray, rule: Rule) -> np.ndarray:
    """The largest of n exponential values grows as their mean times log n."""
    return rule.crowd * ranking.rest / bars * np.log(bars)


def flat_luck(ranking: Ranking, typical: np.ndarray, rule: Rule) -> np.ndarray:
    """In few dimensions, where noise bars are long, holes of two samples coincide by chance."""
    return rule.flat_luck * np.minimum(typical / c.FLAT_LENGTH[ranking.degree], 4 / 3)


def recurrence(ranking: Ranking, rule: Rule) -> float:
    """Noise also recurs through shared rows, and by chance among few pairs."""
    return rule.shared_rows * ranking.sampling.overlap**4 + rule.few_pairs / ranking.pairs


def far_parts(ranking: Ranking, rule: Rule) -> np.ndarray:
    """Long after the points have joined up, the first edges between far parts close brief loops."""
    return rule.far_parts * np.log(np.clip(ranking.births / ranking.sampling.spacing, 1, 8)) + 1e-9


def roaming(ranking: Ranking, own: np.ndarray, roams: Callable[[int], bool], rule: Rule) -> float:
    """A noisy sphere has one loop that lies anywhere. Those of a torus move too, but are two."""
    lone = ranking.degree == 1 and own[0] >= c.DOUBTFUL and (own[1:] < c.REAL).all()
    return rule.roaming * (
        lone and ranking.sampling.blur > c.ROAMING_BLUR and roams(ranking.order[0])
    )


def brief_voids(ranking: Ranking, rule: Rule) -> float:
    """A Rips complex has voids of its own just before it fills in."""
    return rule.voids * (ranking.degree == 2)


def fitted_gaps(ranking: Ranking, rule: Rule) -> float:
    """A filtration that was fitted to the rows gives all samples the same chance gaps."""
    return rule.fitted * ranking.fitted


def seen_together(ranking: Ranking, rule: Rule) -> np.ndarray:
    """Neighbouring loops can be matched as their sum, which makes more features than loops."""
    return ranking.showing_all >= rule.seen_together


def within_pairs(
    ranking: Ranking, typical: np.ndarray, floor: np.ndarray, rule: Rule
) -> np.ndarray:
    """Equal loops that touch swap places from pair to pair, which breaks up their features."""
    if not rule.within_pairs:
        return 0 * typical
    luck = 1 / rule.within_pairs + ranking.sampling.overlap**2 + rule.few_pairs / ranking.pairs
    longest = ranking.within_pairs
    return longest[:-1] / np.maximum(longest[1:] + luck * typical, floor)
