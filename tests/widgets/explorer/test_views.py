"""What the views draw, and what their gestures do, without a browser."""

import ipywidgets as ipw
import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw
from cmpi_widget.widgets.explorer.scene import first_label
from cmpi_widget.widgets.explorer.views.graph import _LARGE, _rings, _round

HOSTILE = "<img src=x onerror=alert(1)>"


def click(view, x, y):
    """Send the message that the browser sends for a click on a plot."""
    message = {"event": "element_click", "data": {"click_x": float(x), "click_y": float(y)}}
    view.plot.marks[0]._handle_custom_msg(message, [])


def drawn(layer):
    points = np.column_stack([layer.mark.x.ravel(), layer.mark.y.ravel()])
    return points[np.isfinite(points).all(axis=1)]


def same_points(a, b):
    return sorted(map(tuple, a)) == sorted(map(tuple, b))


def walk(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from walk(child)


def markup(widget):
    return "".join(part.value for part in walk(widget) if isinstance(part, ipw.HTML))


@pytest.fixture(scope="module")
def rings():
    """Two circles of different sizes, whose features lie apart in every view."""
    small, large = (cw.datasets.circle(200, noise=0.02, seed=seed) for seed in (1, 2))
    return np.vstack([small, 2 * large + (6, 0)])


@pytest.mark.parametrize("feature", [0, 1])
@pytest.mark.parametrize("gesture", ["spot", "dot", "ring", "row", "cycle", "stem"])
def test_a_gesture_in_any_view_selects_in_all(explore, rings, gesture, feature):
    explorer = explore(rings, sample_size=100)
    result, views = explorer.result, explorer.panels["Features"]
    birth, death = result.features.loc[feature, ["birth", "death"]]
    corners = rings[np.unique(result.cycle(feature))]
    if gesture == "row":
        views.table._rows.widget.index = feature
    elif gesture == "stem":
        ranking = cw.widgets.RankingView(explorer.model)
        click(ranking, feature + 0.2, 0.5)
        ranking.close()
    else:
        view, point = {
            "spot": (explorer.image, (birth, death - birth)),
            "dot": (views.diagram, (birth, death)),
            "ring": (views.graph, _rings(len(explorer.result.features))[0][feature]),
            "cycle": (explorer.cloud, corners[0]),
        }[gesture]
        click(view, *point)

    members = result.graph.members(feature)
    bars = np.column_stack([result.graph.birth, result.graph.death])[members]
    assert explorer.selected == views.table._rows.widget.value == feature
    assert same_points(drawn(explorer.cloud._corners), corners)
    assert same_points(drawn(views.diagram._selection), bars)
    assert drawn(views.graph._highlight)[1:].mean(0) == pytest.approx(
        _rings(len(explorer.result.features))[0][feature]
    )
    assert drawn(explorer.image._ring)[1:].mean(0) == pytest.approx((birth, death - birth))


def test_a_click_on_nothing_clears_the_selection(explore, rings):
    explorer = explore(rings)
    explorer.selected = 0
    click(explorer.panels["Features"].graph, 0, 1.49)
    assert explorer.selected is None


def test_an_opened_cluster_leads_to_a_members_own_barcode(explore, rings):
    explorer = explore(rings)
    views, graph = explorer.panels["Features"], explorer.result.graph
    for _ in range(2):
        click(views.graph, *_rings(len(explorer.result.features))[0][0])
    inner = (graph.cluster[graph.edges] == 0).all(axis=1).sum()
    assert len(drawn(views.graph._members)) == len(graph.members(0))
    assert len(drawn(views.graph._chords)) == 2 * inner

    sample = graph.sample[graph.members(0)[-1]]
    click(views.graph, *_LARGE * _round(sample / 10))
    assert same_points(drawn(views.diagram._grey), explorer.result.barcodes[sample])
    explorer.model.bar_style = "Barcode"
    ends = drawn(views.diagram._grey)[:, 0].reshape(-1, 2)
    assert same_points(ends, explorer.result.barcodes[sample])


def test_a_large_graph_is_thinned(explore):
    noise = np.random.default_rng(0).normal(size=(500, 20))
    explorer = explore(noise, sample_size=200, n_samples=60)
    views = explorer.panels["Features"]
    assert len(explorer.result.graph.sample) > 10_000
    for view in (views.graph, views.diagram):
        assert sum(np.isfinite(mark.y).sum() for mark in view.plot.marks) < 4000
    assert "3,000 of" in views.diagram.caption.value


def test_no_features_is_said_and_survived(explore):
    explorer = explore(np.arange(50.0)[:, None])
    for title in explorer.tabs.options:
        explorer.tabs.value = title
    for view in (explorer.image, explorer.cloud, explorer.panels["Features"].graph):
        click(view, 0.5, 0.5)
    assert explorer.error is None and explorer.selected is None
    assert "No features found" in explorer.image.caption.value


@pytest.mark.parametrize("degree", [0, 2])
def test_clusters_and_voids_are_located(explore, degree):
    points = cw.datasets.sphere(300) if degree else cw.datasets.clusters(300, dim=3)
    explorer = explore(points, degree=degree, n_samples=4)
    explorer.selected = 0
    rows = np.unique(explorer.result.cycle(0))
    assert same_points(drawn(explorer.cloud._corners), explorer.model.scene.place(rows))


def test_the_cloud_takes_an_embedding_labels_and_columns(explore, eight):
    frame = pd.DataFrame(eight, columns=["u", "v"]).assign(w=eight[:, 0] / 2)
    explorer = explore(frame, labels=eight[:, 0] > 0, embedding=eight[:, ::-1])
    model = explorer.model
    assert same_points(drawn(explorer.cloud._dots), eight[:, ::-1])
    assert len(set(zip(model.tint.colours, eight[:, 0] > 0, strict=True))) == 2
    assert len(set(model.tint.colours)) == 2
    model.projection = ("w", "v")
    explorer.wait()
    assert same_points(drawn(explorer.cloud._dots), frame[["w", "v"]].to_numpy())
    assert [axis.label for axis in explorer.cloud.plot.axes] == ["w", "v"]
    assert "Coordinates: u, v, w." in markup(explorer)


@pytest.mark.parametrize("rows", [300, 5000])
def test_the_cloud_is_coloured_by_angle(explore, rows):
    points = cw.datasets.circle(rows, noise=0.02)
    explorer = explore(points)
    explorer.model.colour_by = "angle"
    explorer.wait()
    colours, shown = explorer.model.tint.colours, points[explorer.model.scene.rows]
    assert len(set(colours)) > 20
    # Each colour keeps to a short arc.
    assert min(np.linalg.norm(shown[colours == c].mean(axis=0)) for c in set(colours)) > 0.85


def test_the_sweep_is_drawn(explore, eight):
    explorer = explore(eight, sample_size="auto")
    view = cw.widgets.SweepView(explorer.model)
    leader = explorer.result.sweep.query("feature == 0")[["sample_size", "prevalence"]].to_numpy()
    explorer.selected = 0
    assert len(leader) and same_points(drawn(view._ring), leader)
    view.close()


@pytest.mark.parametrize("shape", [(4, 6), (2, 4, 3), (3, 1, 8), (2, 2, 6)])
def test_rows_that_are_pictures_get_thumbnails(explore, shape):
    explorer = explore(cw.datasets.circle(200, dim=24, noise=0.01).reshape(-1, *shape))
    explorer.selected = 0
    assert f'title="row {explorer.selected_rows[0]}"' in explorer.cloud.caption.value


def test_the_users_text_stays_text(explore, eight):
    frame = pd.DataFrame(eight, columns=[HOSTILE, "v"])
    frame[f"{HOSTILE}!"] = np.where(eight[:, 0] > 0, HOSTILE, "=1+1")
    explorer = explore(frame)
    explorer.tabs.value = "Export"
    explorer.controls.fields["seed"].value = HOSTILE
    assert markup(explorer).count("&lt;img") >= 4 and "<img" not in markup(explorer)


def test_every_control_has_a_tooltip(explore):
    explorer = explore()
    explorer.tabs.value = "Export"
    kinds = (ipw.Button, ipw.Dropdown, ipw.Text, ipw.ToggleButton)
    controls = [part for part in walk(explorer) if isinstance(part, kinds)]
    assert len(controls) > 20 and all(control.tooltip for control in controls)


def test_two_features_on_one_spot_share_a_label_and_take_turns(explore):
    ring = cw.datasets.circle(200, noise=0.02)
    explorer = explore(np.vstack([ring, ring + 5]), sample_size=150)
    numbers = explorer.image.plot.marks[-1]
    assert numbers.text.tolist() == ["0, 1"] and numbers.colors == ["white"]
    picks = []
    for _ in range(3):
        click(explorer.image, *explorer.result.image.spots[0])
        picks.append(explorer.selected)
    assert picks == [0, 1, 0]
    explorer.model.colour_map = "Blues"
    assert numbers.colors == ["black"]


def test_a_click_on_another_cycle_selects_it(explore, rings):
    explorer = explore(rings, sample_size=100)
    explorer.selected = 0
    click(explorer.cloud, *rings[explorer.result.cycle(1)[0]].mean(axis=0))
    assert explorer.selected == 1


def test_the_first_colouring_is_no_identifier():
    labels = {"cell_id": np.arange(400), "study": ["a"] * 400, "tissue": ["gut", "lung"] * 200}
    assert first_label(pd.DataFrame(labels), None) == "tissue"


@pytest.mark.parametrize("degree", [0, 1])
def test_the_birth_axis_shows_no_negative_length(explore, rings, degree):
    plot = explore(rings, degree=degree, sample_size=200).image.plot
    assert plot.axes[0].tick_values.min() >= 0 and (degree == 0 or plot.x.min >= 0)
