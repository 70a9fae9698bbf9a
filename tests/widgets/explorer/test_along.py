import io

import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw
from cmpi_widget.figures.tint import label_tint
from cmpi_widget.widgets.explorer.scene import Column
from cmpi_widget.widgets.explorer.views.export import contents

TAB = "Along the loop"


@pytest.fixture(scope="module")
def rings():
    """Two loops, in the columns a, b and c, d, and far apart in a column that leads the PCA."""
    first, second = (cw.datasets.circle(200, noise=0.03, seed=seed) for seed in (1, 2))
    points = np.block([[first, 0 * first], [0 * second, 1.5 * second]])
    frame = pd.DataFrame(points, columns=[*"abcd"], index=[f"=r{i}" for i in range(400)])
    return frame.assign(apart=np.repeat([0, 9.0], 200), ring=np.repeat(["ab", "cd"], 200))


def settled(explorer):
    explorer.tabs.value = TAB
    panel = explorer.panels[TAB]
    assert explorer.wait(60) and panel.runner.wait(60) and explorer.wait(60)
    return panel


def test_the_view_and_the_plane_follow_the_selected_loop(explore, rings):
    explorer = explore(rings, sample_size=100)
    model = explorer.model
    settled(explorer).plane.click()
    for k in (0, 1):
        model.selected = k
        panel, own = settled(explorer), rings["ring"].iloc[explorer.result.cycle(k)[0, 0]]
        assert panel.seen.k == k
        pd.testing.assert_frame_equal(panel.seen.drivers, explorer.result.drivers(k))
        radii = np.hypot(*(model.scene.points - model.scene.points.mean(axis=0)).T)
        assert radii[rings["ring"] == own].mean() == pytest.approx(1 + (own == "cd") / 2, abs=0.15)

    panel.choose("c")
    settled(explorer)
    assert model.colour_by == Column("c") and model.tint.title == "c"
    assert np.array_equal(model.tint.colours, label_tint(rings["c"]).colours)
    panel.choose("ring")
    assert model.colour_by == "ring"

    panel.choose("c")
    explorer.update(degree=0)
    explorer.wait()
    assert TAB not in explorer.tabs.options
    assert model.projection == "pca" and model.tint.is_plain
    model.open(cw.datasets.circle(300), degree=1, labels={"side": np.arange(300) % 2})
    explorer.wait()
    panel = settled(explorer)
    assert sorted(panel.seen.columns.titles) == ["column 0", "column 1"]
    assert panel.seen.labels.names == ["side"] and panel.chosen in (0, 1)


def test_both_tables_are_exported_for_every_real_loop(explore, rings):
    explorer = explore(rings, sample_size=100)
    angles, drivers = (
        pd.read_csv(io.BytesIO(contents(explorer.model, f"{kind}.csv")))
        for kind in ("angles", "drivers")
    )
    assert list(angles) == ["row", "loop", "angle", "spread"]
    assert angles["row"].tolist() == [f"'{name}" for name in rings.index] * 2
    for k in (0, 1):
        assert np.allclose(angles[angles["loop"] == k]["angle"], explorer.result.angles(k)["angle"])
        assert drivers[drivers["loop"] == k]["name"].tolist() == [*explorer.result.drivers(k).index]
