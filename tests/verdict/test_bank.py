"""The default call on a small seeded bank. It may miss once, if it says that it is not sure."""

import pytest

from benchmarks import everyday
from benchmarks.bank import trials
from benchmarks.standard import STANDARD

NAMES = (
    *("S curve", "twenty clusters", "six time points", "four ratings", "sphere in R^40"),
    *("lopsided circle", "prices", "noisy circle, in order", "metres and millimetres"),
    *("circle in R^50, sd 0.22", "circle, 45% clutter", "big and small circle", "square"),
)


@pytest.mark.slow
def test_the_default_answer_is_right():
    shapes = everyday.BY_DEGREE[1] | STANDARD
    bank = {name: shapes[name] for name in NAMES}
    done = trials(bank, [1200], [31], shuffle=False, n_jobs=1, n_samples=24)
    wrong = [trial for trial in done if trial.found != trial.truth]
    assert len(wrong) <= 1 and not any(trial.conclusive for trial in wrong), wrong
