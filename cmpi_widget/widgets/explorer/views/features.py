"""The table, the diagrams and the graph, side by side."""

from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.diagram import DiagramView
from cmpi_widget.widgets.explorer.views.graph import GraphView
from cmpi_widget.widgets.explorer.views.table import TableView
from cmpi_widget.widgets.kit.panels import Panel, box


class FeaturesPanel(Panel):
    """The Features tab."""

    def __init__(self, model: Model) -> None:
        self.table, self.diagram, self.graph = (
            TableView(model),
            DiagramView(model),
            GraphView(model),
        )
        super().__init__(box("cmpi-flow", self.table, self.diagram, self.graph))
