import csv
import io

import pandas as pd

from cmpi_widget.figures.tables import table_csv, table_html


def test_formulas_are_defused_and_numbers_are_kept():
    frame = pd.DataFrame({"=a": ["=1+1", " @x", "plain"], "n": [-1.5, 0.1 + 0.2, 2]})
    frame = frame.astype({"=a": "category"}).set_axis(pd.Index(["-r", "s", "t"], name="row"))
    assert list(csv.reader(io.StringIO(table_csv(frame)))) == [
        ["row", "'=a", "n"],
        ["'-r", "'=1+1", "-1.5"],
        ["s", "' @x", "0.30000000000000004"],
        ["t", "plain", "2.0"],
    ]


def test_markup_is_escaped_in_cells_headings_and_index():
    html = table_html(pd.DataFrame({"<img a>": ["<img b>"]}, index=["<img c>"]))
    assert html.count("&lt;img") == 3 and "<img" not in html


def test_a_table_has_one_line_of_headings_and_a_dash_for_no_value():
    frame = pd.DataFrame({"low": [0.5, None], "row": pd.array([None, 7])}).rename_axis("feature")
    html = table_html(frame)
    assert html.count("<tr") == 3 and "<th>feature</th>" in html and html.count("<td>–</td>") == 2
