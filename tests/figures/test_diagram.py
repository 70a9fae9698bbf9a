import numpy as np
import pytest

from cmpi_widget.figures.canvas import new_figure
from cmpi_widget.figures.diagram import DiagramFrame, plot_diagram


def test_infinite_bars_sit_on_the_border_and_later_colours_on_top():
    ax = new_figure(3, 3).add_subplot()
    plot_diagram(ax, [[0, 1], [0.5, np.inf], [0, 2]], ["red", "blue", "red"])
    red, blue = (line for line in ax.lines if line.get_marker() == "o")
    assert red.get_xydata().tolist() == [[0, 1], [0, 2]]
    assert blue.get_xydata().tolist() == [[0.5, ax.get_ylim()[1]]]


@pytest.mark.parametrize(("bar", "rise"), [([0, 1], 0.2), ([1, 0], -0.2)])
def test_the_band_lies_on_the_side_of_the_bars(bar, rise):
    corners = DiagramFrame.around([bar], band=0.2).band
    assert corners[:, 1] - corners[:, 0] == pytest.approx([0, 0, rise, rise])


@pytest.mark.parametrize("bars", [[], [[0, np.inf]], [[3, 3]]])
def test_a_frame_is_never_empty(bars):
    frame = DiagramFrame.around(bars)
    assert frame.low < frame.high
