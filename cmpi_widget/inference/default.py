"""The default test of a record: which features may be tried, and what each look costs."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from cmpi_widget.core.record import Outcome, Record
from cmpi_widget.inference.holdout import Split, hold_out
from cmpi_widget.inference.order import block_rows
from cmpi_widget.inference.rerun import Rerun, leading, pools
from cmpi_widget.inference.wording import LEVEL, p_text
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.verdict.constants import DOUBTFUL
from cmpi_widget.verdict.doubts import FLAWS
from cmpi_widget.verdict.evidence import flaws_of
from cmpi_widget.workers import Progress

# The plain view gets half of the error rate. The others, prepared, projected or evenly sampled,
# share the rest.
_PLAIN_VIEW, _OTHER_VIEWS = 2, 22
_SPLITS, _AMPLE_BLOCKS = 3, 20
_FILLED = (
    "the place between two clusters is at least as dense as the thinner of them",
    "the hole of each loop is at least as dense as the thinnest place round it",
    "the inside of each void is at least as dense as the thinnest place on its wall",
)


def default_test(rerun: Rerun, order: str) -> Generator[Progress, None, Outcome]:
    record, space = rerun.record, rerun.filtration.space
    block, rng = block_rows(space, order), np.random.default_rng(rerun.options.seed)
    kinds, features = record.verdict.kinds(record.n_features), leading(record)
    p_values, tallies = dict.fromkeys(features.tolist(), 1.0), {}
    splits = _SPLITS if block == 1 else 1
    for pool in pools(record, features[np.isin(kinds[features], ("real", "noise"))]):
        # A rare loop's part could have lain round any row.
        searches = _searches(record) * (1 if pool.rows is None else len(space)) * splits
        for _ in range(splits):
            split = Split.of(len(space) if pool.rows is None else pool.rows, block, rng)
            if len(split.naming) < 2:
                break
            seed = int(rng.integers(2**31))
            found = yield from hold_out(rerun, pool.features, split, pool.size, seed)
            for k, (tally, looks) in found.items():
                p = min(1.0, searches * looks * tally.p_value)
                if k not in tallies or p < p_values[k]:
                    p_values[k], tallies[k] = p, list(tally)
        few = block > 1 and len(split.blocks) < _AMPLE_BLOCKS
        real = [p_values[k] for k in pool.features.tolist() if kinds[k] == "real"]
        if few and min(real, default=0) > LEVEL:  # that would say more of the blocks than the loop
            raise ValueError(_too_few_blocks(len(space), block))
    promising = np.array([k for k, p in p_values.items() if p < 1 and k not in record.rare], int)
    flaws = flaws_of(replace(record, digest=None), promising, fine=True)
    for k in {*flaws.gaps, *flaws.excursions, *flaws.unsure, *_echoes(record, p_values)}:
        p_values[k] = 1.0
        del tallies[k]
    doubts = "".join(
        f" Feature {k} {FLAWS[flaw].predicate}, which this test cannot rule out."
        for k, flaw in sorted(flaws.doubts.items())
        if kinds[k] == "real"
    )
    return Outcome(_statement(record, p_values, block) + doubts, p_values, tallies=tallies)


def _echoes(record: Record, p_values: dict[int, float]) -> list[int]:
    """Faint features beside a stronger one. Gaps in a sample of a tube repeat its one loop.

    A cluster always has one beside it, and a faint one may be a step of rounding.
    """
    small = sorted((k for k, p in p_values.items() if p < 1), key=p_values.__getitem__)
    real, scores = record.verdict.significant, dict(enumerate(record.verdict.scores))
    others = small if real or not record.degree else small[1:]
    return [k for k in others if k not in real and scores.get(k, 0) < DOUBTFUL]


def _searches(record: Record) -> int:
    """How many sizes and views all the rows were used to choose from."""
    if not isinstance(record.asked.get("sample_size"), str):
        return 1
    chosen = (
        record.options[name] for name in ("prepare", "pca", "sampling") if name in record.asked
    )
    views = _PLAIN_VIEW if set(chosen) <= {None, "uniform"} else _OTHER_VIEWS
    return max(len(np.unique(record.history[:, 0])), 1) * views


def _too_few_blocks(n_rows: int, block: int) -> str:
    return (
        f"No p-value can be given here. The rows follow each other as in a recording, and stay "
        f"alike for about {block // 3:,} of the {n_rows:,} rows, so they hold too few independent "
        "visits. If their order means nothing, as in a table sorted by a column or by "
        'batch, use order="none". For a recording, record more turns.'
    )


def _statement(record: Record, p_values: dict[int, float], block: int) -> str:
    noun = FEATURE_NOUNS[record.degree] if record.degree else "second cluster"
    if block == 1:
        design = (
            "A random third of the rows, which were taken as independent, placed the balls, "
            "and the others were counted"
        )
    else:
        design = (
            f"The first quarter of the recording placed the balls, and the rest was counted in "
            f"blocks of {block:,} rows, which were taken as independent"
        )
    return (
        f"We tested the null hypothesis that the data has no {noun}: that "
        f"{_FILLED[record.degree]}, "
        f"where density is the share of rows in balls of one radius. {design} (exact sign test, "
        "Bonferroni-corrected for the choice of split, feature, sample size, preparation and part "
        f"of the cloud; a feature that crosses empty space gets p = 1): {p_text(p_values)}."
    )
