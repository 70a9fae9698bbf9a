"""Can topology tell two distributions apart? Betti numbers of random geometric complexes.

After Vishwanath, Fukumizu, Kuriki and Sriperumbudur (arXiv:2001.00220).
"""

from cmpi_widget.invariance import families
from cmpi_widget.invariance.curves import (
    BettiCurves,
    betti_curves,
    betti_numbers,
    thermodynamic_betti,
)
from cmpi_widget.invariance.equivalence import (
    ScoreCheck,
    compare_excess_mass,
    excess_mass,
    score_check,
)

__all__ = [
    "BettiCurves",
    "ScoreCheck",
    "betti_curves",
    "betti_numbers",
    "compare_excess_mass",
    "excess_mass",
    "families",
    "score_check",
    "thermodynamic_betti",
]
