from pathlib import Path

import nbformat
import pytest

from docs.tutorials import TUTORIALS, executed, page_of, rendered, words

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs(path, tmp_path):
    cells = nbformat.read(path, as_version=4).cells
    assert not any(cell.get("outputs") for cell in cells), "commit it without outputs"
    contents = executed(path, tmp_path)
    if path in TUTORIALS:
        page, written = rendered(path, contents)[0], page_of(path).read_text(encoding="utf-8")
        assert words(written) == words(page), "run `make pictures ARGS=tutorials`"
