"""A tutorial's page is its notebook with the outputs. `make pictures` writes the pages."""

import base64
import re
import textwrap
from pathlib import Path

import nbformat
from nbclient import NotebookClient

DOCS = Path(__file__).parent
TUTORIALS = sorted(DOCS.parent.glob("notebooks/0*.ipynb"))


def page_of(notebook: Path) -> Path:
    return DOCS / f"tutorial-{notebook.stem.partition('-')[2]}.md"


def words(page: str) -> list[str]:
    """Figures may differ between machines. The examples assert those that their text rests on."""
    return re.sub(r"-?\d[\d.,]*(e-?\d+)?", "#", page).split()


def executed(notebook: Path, folder: Path) -> nbformat.NotebookNode:
    contents = nbformat.read(notebook, as_version=4)
    return NotebookClient(contents, timeout=600, resources={"metadata": {"path": folder}}).execute()


def rendered(notebook: Path, contents: nbformat.NotebookNode) -> tuple[str, dict[str, bytes]]:
    """The page's Markdown, and its PNG pictures by name. Progress bars are left out."""
    link = f"../notebooks/{notebook.name}"
    parts, pictures = [f"<!-- Written by `make pictures` from {link}. Edit that. -->"], {}
    heading = ""
    for cell in contents.cells:
        if cell.cell_type == "markdown":
            parts.append(cell.source.replace("../docs/", ""))
            heading = [heading, *re.findall(r"^#+ (.*)", cell.source, re.MULTILINE)][-1]
            continue
        parts.append(f"```python\n{cell.source}\n```")
        printed = "".join(one.text for one in cell.outputs if one.get("name") == "stdout")
        # On a slow machine a call shows a progress bar, and wipes it by returning the carriage.
        if printed := re.sub(r"[^\n]*\r(?!\n)", "", printed):
            lines = (
                textwrap.fill(line, 88, break_on_hyphens=False) for line in printed.splitlines()
            )
            parts.append("\n".join(["```text", *lines, "```"]))
        for picture in filter(None, (one.get("data", {}).get("image/png") for one in cell.outputs)):
            name = f"{page_of(notebook).stem}-{len(pictures) + 1}"
            pictures[name] = base64.b64decode(picture)
            parts.append(f"![{heading}](pictures/{name}.png)")
    parts.insert(2, f"To run it yourself, open [its notebook]({link}).")
    return "\n\n".join(parts) + "\n", pictures
