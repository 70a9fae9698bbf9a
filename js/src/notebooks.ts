/** Write a notebook, open it and run it. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import { PathExt } from "@jupyterlab/coreutils";
import { NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import { type Cell, exploring } from "./cells";

/** Run the Explorer on a file, in a notebook beside it or, if that is refused, at the top. */
export async function explore(app: JupyterFrontEnd, path: string): Promise<void> {
  const name = PathExt.basename(path);
  const notebook = await write(app, PathExt.dirname(path), title(name), exploring(name)).catch(() =>
    write(app, "", title(name), exploring(path)),
  );
  await run(app, notebook);
}

/** The name of a file's notebook. Other characters have meanings in addresses and paths. */
export function title(path: string): string {
  const name = path.split(/[\\/]/).pop() ?? "";
  const stem = [...name.replace(/\.[^.]*$/, "").replace(/[^\p{L}\p{M}\p{N} _-]+/gu, "_")];
  return `${stem.slice(0, 50).join("")}-cmpi`;
}

/** The path of a notebook of exactly these cells. One that the user has changed is left alone. */
export async function write(
  app: JupyterFrontEnd,
  folder: string,
  stem: string,
  cells: Cell[],
): Promise<string> {
  const { contents } = app.serviceManager;
  const listing: { name: string }[] = (await contents.get(folder)).content;
  const taken = new Set(listing.map(({ name }) => name.normalize().toLowerCase()));
  for (let count = 1; ; count++) {
    const name = `${stem}${count > 1 ? `-${count}` : ""}.ipynb`;
    const path = PathExt.join(folder, name);
    if (!taken.has(name.normalize().toLowerCase())) {
      await contents.save(path, { type: "notebook", format: "json", content: notebookOf(cells) });
      return path;
    }
    const existing = await contents
      .get(path, { type: "notebook", content: true })
      .catch(() => null);
    if (existing && textOf(existing.content.cells) === textOf(cells)) {
      return path;
    }
  }
}

export async function run(app: JupyterFrontEnd, path: string): Promise<void> {
  const panel: NotebookPanel = await app.commands.execute("docmanager:open", {
    path,
    factory: "Notebook",
    kernel: { name: await pythonKernel(app) },
  });
  await panel.context.ready;
  await panel.sessionContext.ready;
  await panel.revealed;
  // A notebook that is open and has run holds the user's work: it is only brought to the front.
  if (!started.has(panel)) {
    started.add(panel);
    await NotebookActions.runAll(panel.content, panel.sessionContext);
    panel.content.activeCellIndex = 0;
    await panel.content.scrollToItem(0, "start");
  }
}

const started = new WeakSet<NotebookPanel>();

async function pythonKernel(app: JupyterFrontEnd): Promise<string | undefined> {
  const { kernelspecs } = app.serviceManager;
  await kernelspecs.ready;
  const specs = kernelspecs.specs?.kernelspecs ?? {};
  const names = [kernelspecs.specs?.default ?? "", ...Object.keys(specs)];
  return names.find((name) => specs[name]?.language === "python");
}

function textOf(cells: Cell[]): string {
  const filled = cells.filter(({ source }) => source);
  return JSON.stringify(filled.map(({ cell_type, source }) => [cell_type, source]));
}

function notebookOf(cells: Cell[]) {
  const unrun = { execution_count: null, outputs: [] };
  return {
    nbformat: 4,
    nbformat_minor: 4,
    metadata: {},
    cells: cells.map((cell) => ({
      ...cell,
      metadata: {},
      ...(cell.cell_type === "code" && unrun),
    })),
  };
}
