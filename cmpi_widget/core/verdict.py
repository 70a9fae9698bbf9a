"""Which features are real."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Verdict:
    significant: tuple[int, ...] = ()  # feature numbers
    conclusive: bool = False
    advice: str = ""  # what would help, if it is not conclusive


def judge(prevalence: np.ndarray) -> Verdict:
    """The features above the widest gap in prevalence, if that is a factor of three."""
    leading = np.append(prevalence[:10], 0).clip(0.03)
    gaps = leading[:-1] / leading[1:]
    count = int(gaps.argmax()) + 1 if len(gaps) and gaps.max() >= 3 else 0
    return Verdict(tuple(range(count)), conclusive=count > 0, advice="Try a larger sample_size.")
