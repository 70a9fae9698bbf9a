"""The search sees through units and depth, and every choice can be repeated."""

import numpy as np
import pytest
from anndata import AnnData
from scipy import sparse

import cmpi_widget as cw

QUICK = {"n_samples": 10, "n_jobs": 1}
RING = cw.datasets.circle(400, noise=0.05)
MIXED = RING * [1, 1000]


def cycling_counts(rows=400, genes=200):
    rng = np.random.default_rng(0)
    phases = np.cos(rng.uniform(0, 2 * np.pi, (rows, 1)) - rng.uniform(0, 2 * np.pi, genes))
    rates = rng.lognormal(0, 1, genes) * np.exp(phases * (np.arange(genes) < 50))
    return rng.poisson(rates * rng.lognormal(0, 0.7, (rows, 1)))


@pytest.mark.parametrize(
    ("X", "prepare", "word"),
    [(MIXED, "standardise", "standardised"), (cycling_counts(), "counts", "counts")],
    ids=["units", "counts"],
)
def test_a_hidden_loop_is_found_told_and_repeated(X, prepare, word, tmp_path):
    result = cw.cmpi(X, **QUICK, checkpoint=tmp_path / "run.checkpoint")
    assert (result.betti, result.options["prepare"]) == (1, prepare)
    assert word in result.answer
    assert result.record.asked["prepare"] == result.record.asked["sample_size"] == "auto"
    assert cw.cmpi(X, **result.options).features.equals(result.features)
    # The layout shows the ring, not the loud column or the depth.
    spreads = result.layout.positions.std(axis=0)
    assert spreads[0] < 2 * spreads[1]

    result.save(tmp_path / "run.cmpi")
    loaded = cw.load(tmp_path / "run.cmpi", data=X)
    assert (loaded.answer, loaded.record.asked) == (result.answer, result.record.asked)
    assert np.allclose(loaded.angles(0, X[:9])["angle"], result.angles(0)["angle"][:9])


def test_an_anndatas_own_components_are_a_view(tmp_path):
    cells = AnnData(np.random.default_rng(0).normal(size=(400, 30)), obsm={"X_pca": RING})
    result = cw.cmpi(cells, **QUICK)
    assert (result.betti, result.options["prepare"]) == (1, "X_pca") and "X_pca" in result.answer
    assert cw.cmpi(cells, **result.options).features.equals(result.features)
    result.save(tmp_path / "run.cmpi")
    assert cw.load(tmp_path / "run.cmpi", data=cells).angles(0).equals(result.angles(0))
    with pytest.raises(ValueError, match="needs an AnnData"):
        cw.cmpi(RING, prepare="X_pca")
    # X is kept where it shows as much, and a spoilt X_pca is no obstacle.
    for components in (RING, np.full((400, 2), np.nan)):
        plain = cw.cmpi(AnnData(RING, obsm={"X_pca": components}), **QUICK)
        assert (plain.betti, plain.options["prepare"]) == (1, None)


def test_sparse_counts_give_the_dense_result():
    X = cycling_counts()
    assert cw.cmpi(sparse.csr_array(X), **QUICK).features.equals(cw.cmpi(X, **QUICK).features)


@pytest.mark.slow
def test_a_view_is_kept_only_if_it_shows_more():
    quiet = np.c_[RING, np.random.default_rng(0).normal(0, 0.01, (400, 8))]
    result = cw.cmpi(quiet, **QUICK)
    assert (result.betti, result.options["prepare"]) == (1, None)
    torus = np.c_[cw.datasets.circle(1400), 1000 * cw.datasets.circle(1400, seed=1)]
    assert cw.cmpi(torus, **QUICK).betti == 2


@pytest.mark.parametrize("options", [{"sample_size": 80}, {"prepare": None}])
def test_a_fixed_size_or_none_chooses_nothing(options):
    result = cw.cmpi(MIXED, **QUICK, **options)
    assert (result.betti, result.options["prepare"]) == (0, None)


@pytest.mark.parametrize(
    ("X", "name", "value"),
    [(MIXED, "prepare", "standardise"), (cw.datasets.circle(500, dim=40, noise=0.35), "pca", 2)],
    ids=["units", "noise"],
)
def test_the_papers_methods_take_the_same_view(X, name, value):
    assert cw.cmpi(X, sample_size="paper", **QUICK).options[name] == value
    assert cw.select_sample_size(X, sizes=[25, 50], **QUICK).result.options[name] == value
    assert cw.prevalence(X, **QUICK).options[name] == value
    assert cw.CMPITransformer(sample_size="auto", **QUICK).fit([X]).choices_[name] == value


def test_tracks_take_one_view_of_all_frames():
    tracks = cw.track([MIXED[:200], MIXED[200:]], n_jobs=1)
    assert tracks.prepare == "standardise"
    assert tracks.features["persistence"][0] > 1
    assert cw.track([MIXED[:200], MIXED[200:]], sample_size=50, n_jobs=1).prepare is None


def test_an_unknown_preparation_is_refused():
    with pytest.raises(ValueError, match=r"prepare.*standardise"):
        cw.cmpi(RING, prepare="scale")
