/** Write a notebook, open it and run it. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import { PathExt } from "@jupyterlab/coreutils";
import { NotebookActions, NotebookPanel } from "@jupyterlab/notebook";
import { type Cell, exploring, STARTER, stillCurrent } from "./cells";
import { outputAreas } from "./stills";

const WIDGET = "application/vnd.jupyter.widget-view+json";

/** A notebook to write. `file` is what it explores, as the notebook's kernel sees it. */
interface Plan {
  folder: string;
  file?: string;
}

/** Run the Explorer on a file, in a notebook beside it or, if that is refused, at the top. */
export function explore(app: JupyterFrontEnd, path: string): Promise<void> {
  const beside = { folder: PathExt.dirname(path), file: PathExt.basename(path) };
  return open(app, beside, { folder: "", file: path });
}

/** Write the first of the planned notebooks that its folder allows, and run it. */
export async function open(app: JupyterFrontEnd, ...plans: Plan[]): Promise<void> {
  let refusal: unknown;
  for (const { folder, file } of plans) {
    const [stem, cells] = file ? [title(file), exploring(file)] : ["cmpi-starter", STARTER];
    const path = await write(app, folder, stem, cells).catch((error) => {
      refusal = error.message;
    });
    if (path) {
      return run(app, path, cells, file);
    }
  }
  throw new Error(
    `The Explorer needs a notebook, and none could be written (${refusal}). ` +
      "Start JupyterLab in a folder that you may write to.",
  );
}

/** The name of a file's notebook. Other characters have meanings in addresses and paths. */
function title(path: string): string {
  const name = path.split(/[\\/]/).pop() ?? "";
  const stem = [...name.replace(/\.[^.]*$/, "").replace(/[^\p{L}\p{M}\p{N} _-]+/gu, "_")];
  return `${stem.slice(0, 50).join("")}-cmpi`;
}

/** The path of a notebook of exactly these cells. One that the user has changed is left alone. */
async function write(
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
    if (await isEditedOnScreen(app, path, cells)) {
      continue;
    }
    if (!taken.has(name.normalize().toLowerCase())) {
      await contents.save(path, { type: "notebook", format: "json", content: notebookOf(cells) });
      return path;
    }
    const existing = await contents
      .get(path, { type: "notebook", content: true })
      .catch(() => null);
    if (existing?.writable && textOf(existing.content.cells) === textOf(cells)) {
      return path;
    }
  }
}

async function isEditedOnScreen(app: JupyterFrontEnd, path: string, cells: Cell[]) {
  const panel = [...app.shell.widgets("main")].find(
    (widget): widget is NotebookPanel =>
      widget instanceof NotebookPanel && widget.context.path === path,
  );
  await panel?.context.ready;
  return panel !== undefined && !holds(panel, cells);
}

function holds({ context }: NotebookPanel, cells: Cell[]): boolean {
  return textOf(context.model.sharedModel.cells) === textOf(cells);
}

const starting = new WeakSet<NotebookPanel>();

async function run(app: JupyterFrontEnd, path: string, cells: Cell[], file?: string) {
  const kernel = { name: await pythonKernel(app) };
  const request = { path, factory: "Notebook", kernel };
  const panel: NotebookPanel = await app.commands.execute("docmanager:open", request);
  // Notebook 7 hands the notebook to another page, where the user runs it.
  if (!panel || panel.isDisposed || starting.has(panel)) {
    return;
  }
  const { content, context, sessionContext } = panel;
  starting.add(panel);
  try {
    await Promise.all([context.ready, sessionContext.ready, panel.revealed]);
    if ((sessionContext.session?.kernel?.status ?? "dead") === "dead") {
      await sessionContext.changeKernel(kernel);
    }
    // Live widgets on an unchanged file hold the user's work: they only come to the front.
    if (!(await isCurrent(panel, file)) && holds(panel, cells)) {
      await NotebookActions.runAll(content, sessionContext);
      content.activeCellIndex = 0;
      await content.scrollToItem(0, "start");
      if (holds(panel, cells)) {
        await context.save(); // so that a reloaded page finds the widget
      }
    }
  } finally {
    starting.delete(panel);
  }
}

/** Only the kernel knows whether the notebook's widgets live, and what they have read. */
async function isCurrent(panel: NotebookPanel, file?: string): Promise<boolean> {
  const widgets = outputAreas(panel)
    .flatMap(({ model }) => Array.from({ length: model.length }, (_, index) => model.get(index)))
    .flatMap(({ data }) => (data[WIDGET] as { model_id?: string })?.model_id ?? []);
  if (!widgets.length) {
    return false;
  }
  const question = {
    code: "",
    silent: true,
    user_expressions: { is: stillCurrent(widgets, file) },
  };
  const reply = await panel.sessionContext.session?.kernel?.requestExecute(question).done;
  const answer = reply?.content.status === "ok" && reply.content.user_expressions.is;
  return (answer as { data?: Record<string, string> })?.data?.["text/plain"] === "True";
}

async function pythonKernel(app: JupyterFrontEnd): Promise<string | undefined> {
  const { kernelspecs } = app.serviceManager;
  await kernelspecs.ready;
  const specs = kernelspecs.specs?.kernelspecs ?? {};
  const names = [kernelspecs.specs?.default ?? "", ...Object.keys(specs)];
  return names.find((name) => specs[name]?.language === "python");
}

function textOf(cells: { cell_type: string; source: string | string[] }[]): string {
  const filled = cells.filter(({ source }) => source.length);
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
