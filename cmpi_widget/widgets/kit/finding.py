"""A statement, a still figure and a table, as a test gives them."""

import base64
import re
from html import escape
from typing import Any

import ipywidgets as ipw

from cmpi_widget.figures.tables import table_html
from cmpi_widget.widgets.kit import light

_P_VALUE = re.compile(r"\bp (=|&lt;) [\d.e-]+")  # a line must not break in "1e-10"


def finding_html(statement: str = "", figure: Any = None, table: Any = None) -> str:
    """Slow if there is a figure, so a background job calls it."""
    words = _P_VALUE.sub(r'<span style="white-space:nowrap">\g<0></span>', escape(statement))
    parts = [f'<p class="tex2jax_ignore mathjax_ignore">{words}</p>']
    if figure is not None:
        from cmpi_widget.figures.canvas import figure_bytes

        picture = base64.b64encode(figure_bytes(figure, "png", dpi=130)).decode()
        parts.append(f'<img alt="The data against the null" src="data:image/png;base64,{picture}">')
    if table is not None and len(table):
        parts.append(table_html(table))
    return f'<div class="cmpi-finding">{"".join(parts)}</div>'


def order_menu() -> ipw.Dropdown:
    return light.Dropdown(
        options={"find out": "auto", "time": "time", "means nothing": "none"},
        description="Order of rows",
        tooltip="Rows that follow each other in time are counted in blocks",
    )
