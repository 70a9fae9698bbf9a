import numpy as np
import pandas as pd

import cmpi_widget as cw
from cmpi_widget.figures.canvas import figure_bytes
from cmpi_widget.figures.report import report_html

HOSTILE = "<b>$\\x$"


def test_the_figure_and_report_show_the_drivers_while_there_is_data(tmp_path):
    X = cw.datasets.circle(300, dim=3)
    frame = pd.DataFrame(X, columns=[HOSTILE, "y", "z"]).assign(up=np.where(X[:, 1] > 0, "a", "b"))
    result = cw.cmpi(frame, sample_size=60, n_samples=10, n_jobs=1, resolution=40)
    figure = result.plot()
    heat = {ax.get_title("left"): ax for ax in figure.axes}["Leading columns, by peak"]
    names = [label.get_text() for label in heat.get_yticklabels()]
    assert names == [*result.drivers(0).drop("up").sort_values("peak").index]
    strips = heat.images[0].get_array()
    assert np.abs(strips[names.index("z")]).max() < 1 < strips[names.index("y")].max()
    assert figure_bytes(figure, "svg")

    page = report_html(result.record, result.places).partition("What changes round")[2]
    assert "&lt;b&gt;" in page and HOSTILE not in page
    result.save(tmp_path / "run.cmpi")
    assert len(cw.load(tmp_path / "run.cmpi").plot().axes) == 4
