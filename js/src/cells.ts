/** What the generated notebooks say, and what their kernels are asked. */

export interface Cell {
  cell_type: "code" | "markdown";
  source: string;
}

const code = (...lines: string[]): Cell => ({ cell_type: "code", source: lines.join("\n") });
const prose = (...lines: string[]): Cell => ({ cell_type: "markdown", source: lines.join("\n") });

export const STARTER: Cell[] = [
  prose(
    "# Which loops in my data are real?",
    "",
    "The Explorer below opens on a circle hidden by noise in 50 dimensions. Its one real loop is",
    "the bright spot in the image: click the spot to see where the loop lies in the cloud.",
  ),
  code(
    "import cmpi_widget as cw",
    "",
    "X = cw.datasets.circle(dim=50, noise=0.2)",
    "cw.explore(X)",
  ),
  prose(
    "## Your own data",
    "",
    "Choose an example, an array of this notebook or a file below. You can also right-click a",
    "data file in the file browser, and choose **Explore with CMPI**.",
  ),
  code("cw.explore()"),
];

/** A Python string literal. IPython splits a cell at every kind of line break, so all are escaped. */
function pythonString(text: string): string {
  const escaped = (letter: string) => `\\U${letter.codePointAt(0)?.toString(16).padStart(8, "0")}`;
  return JSON.stringify(text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, escaped);
}

const pythonPath = (path: string) => pythonString(path.startsWith("~") ? `./${path}` : path);

/** Open the Explorer on a data file or saved result, whose path is as the kernel sees it. */
export function exploring(path: string): Cell[] {
  const call = `explorer = cw.explore(${pythonPath(path)})`;
  return [code("import cmpi_widget as cw", "", call, "explorer")];
}

/** A Python expression: whether these widgets live, and show the file as it is now. */
export function stillCurrent(widgets: string[], path?: string): string {
  const module = '__import__("importlib").import_module("cmpi_widget.widgets.explorer.reopening")';
  const file = path ? pythonPath(path) : "None";
  return `${module}.keep_if_current([${widgets.map(pythonString).join(", ")}], ${file})`;
}
