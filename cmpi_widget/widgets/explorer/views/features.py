"""The table, the diagrams and the graph, side by side."""

from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.diagram import DiagramView
from cmpi_widget.widgets.explorer.views.graph import GraphView
from cmpi_widget.widgets.explorer.views.table import TableView
from cmpi_widget.widgets.kit.panels import Panel, row


class FeaturesPanel(Panel):
    def __init__(self, model: Model) -> None:
        self.table, self.diagram, self.graph = (
            TableView(model),
            DiagramView(model),
            GraphView(model),
        )
        super().__init__(row(self.table, self.diagram, self.graph))
