/** Registers the ways into the Explorer: launcher, palette, file browser and `cmpi lab FILE`. */

import type { JupyterFrontEnd, JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette, showErrorMessage } from "@jupyterlab/apputils";
import { PageConfig } from "@jupyterlab/coreutils";
import { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import { ILauncher } from "@jupyterlab/launcher";
import { INotebookTracker } from "@jupyterlab/notebook";
import { IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { LabIcon } from "@jupyterlab/ui-components";
import { explore, open } from "./notebooks";
import { registerResults } from "./results";
import { STYLE, stillRenderer, tend } from "./stills";
import SUFFIXES from "./suffixes.json";

const icon = new LabIcon({
  name: "cmpi-widget:icon",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="52" fill="none">
    <circle cx="12" cy="12" r="8" stroke="#2a7ab9" stroke-width="1.5"/>
    <circle cx="12" cy="12" r="8" stroke="#e8710a" stroke-width="4.5" stroke-linecap="round"
      stroke-dasharray="0 7.181"/></svg>`,
});

const complain = (error: Error) => showErrorMessage("CMPI could not open a notebook", error);

function activate(
  app: JupyterFrontEnd,
  browser: IDefaultFileBrowser,
  launcher: ILauncher | null,
  palette: ICommandPalette | null,
): void {
  app.commands.addCommand("cmpi:starter", {
    label: ({ isPalette }) => (isPalette ? "Open the CMPI Explorer" : "CMPI Explorer"),
    caption: "Find the real loops and voids in a point cloud",
    execute: ({ cwd }) =>
      open(app, { folder: String(cwd ?? browser.model.path) }, { folder: "" }).catch(complain),
  });
  const kernelIconUrl = `data:image/svg+xml,${encodeURIComponent(icon.svgstr)}`;
  launcher?.add({ command: "cmpi:starter", category: "Notebook", rank: 10, kernelIconUrl });
  palette?.addItem({ command: "cmpi:starter", category: "CMPI", args: { isPalette: true } });

  // The file under the pointer, which need not be the first of those selected.
  let clicked: string | undefined;
  const remember = (event: MouseEvent) => {
    const path = browser.modelForClick(event)?.path;
    const known = [...SUFFIXES, ".cmpi"].some((suffix) => path?.toLowerCase().endsWith(suffix));
    clicked = known ? path : undefined;
  };
  document.addEventListener("contextmenu", remember, { capture: true });
  app.commands.addCommand("cmpi:explore", {
    label: "Explore with CMPI",
    icon: icon.bindprops({ stylesheet: "menuItem" }),
    isVisible: () => clicked !== undefined,
    execute: () => clicked && explore(app, clicked).catch(complain),
  });
  app.contextMenu.addItem({ command: "cmpi:explore", selector: ".jp-DirListing-item", rank: 2 });
  registerResults(app.docRegistry, icon, (path) => explore(app, path).catch(complain));

  // `cmpi lab FILE` gives the path to the server, not to the address, which any link could set.
  const requested = PageConfig.getOption("cmpiFile");
  const launch = PageConfig.getOption("cmpiLaunch");
  if (requested && sessionStorage.getItem("cmpiLaunch") !== launch) {
    void app.restored.then(() => {
      sessionStorage.setItem("cmpiLaunch", launch); // a reload of the page must not run it again
      return open(app, { folder: "", file: requested }).catch(complain);
    });
  }
}

const entries: JupyterFrontEndPlugin<void> = {
  id: "cmpi-widget:plugin",
  description: "Opens data files and saved results in the CMPI Explorer.",
  autoStart: true,
  requires: [IDefaultFileBrowser],
  optional: [ILauncher, ICommandPalette],
  activate,
};

const stills: JupyterFrontEndPlugin<void> = {
  id: "cmpi-widget:stills",
  description: "Shows a widget's last result when its kernel has gone.",
  autoStart: true,
  requires: [IRenderMimeRegistry, INotebookTracker],
  activate: (_, renderers: IRenderMimeRegistry, notebooks: INotebookTracker) => {
    document.head.append(Object.assign(document.createElement("style"), { textContent: STYLE }));
    renderers.addFactory(stillRenderer);
    notebooks.forEach(tend);
    notebooks.widgetAdded.connect((_, panel) => tend(panel));
  },
};

function yieldArrows({ target, key }: KeyboardEvent): void {
  if (!(target instanceof Element && target.matches(".cmpi-table input, .cmpi select"))) {
    return;
  }
  // Only the focused element's own mark counts. Other shortcuts, such as Save, must still work.
  target.toggleAttribute("data-lm-suppress-shortcuts", key.startsWith("Arrow"));
  // The arrows move among radio buttons of one name, and ipywidgets gives them none.
  const name = `cmpi-${Math.random()}`;
  for (const row of Array.from(target.closest(".cmpi-table")?.querySelectorAll("input") ?? [])) {
    row.name ||= name;
  }
}

const keys: JupyterFrontEndPlugin<void> = {
  id: "cmpi-widget:keys",
  description: "Leaves the arrow keys to the Explorer's table and menus, which have the focus.",
  autoStart: true,
  activate: () => window.addEventListener("keydown", yieldArrows, true),
};

export default [entries, stills, keys];
