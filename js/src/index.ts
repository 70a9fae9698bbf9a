/** Registers the ways into the Explorer: launcher, palette, file browser and `cmpi lab FILE`. */

import type { JupyterFrontEnd, JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette, showErrorMessage } from "@jupyterlab/apputils";
import { PageConfig } from "@jupyterlab/coreutils";
import { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import { ILauncher } from "@jupyterlab/launcher";
import { LabIcon } from "@jupyterlab/ui-components";
import { exploring, STARTER } from "./cells";
import { explore, run, title, write } from "./notebooks";
import { registerResults } from "./results";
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
  const open = (folder: string, stem: string, cells: typeof STARTER) =>
    write(app, folder, stem, cells)
      .then((path) => run(app, path))
      .catch(complain);

  app.commands.addCommand("cmpi:starter", {
    label: ({ isPalette }) => (isPalette ? "Open the CMPI Explorer" : "CMPI Explorer"),
    caption: "Find the real loops and voids in a point cloud",
    execute: ({ cwd }) => open(String(cwd ?? browser.model.path), "cmpi-starter", STARTER),
  });
  const kernelIconUrl = `data:image/svg+xml,${encodeURIComponent(icon.svgstr)}`;
  launcher?.add({ command: "cmpi:starter", category: "Notebook", rank: 10, kernelIconUrl });
  palette?.addItem({ command: "cmpi:starter", category: "CMPI", args: { isPalette: true } });

  const selected = () =>
    [...browser.selectedItems()].find(({ name }) =>
      [...SUFFIXES, ".cmpi"].some((suffix) => name.toLowerCase().endsWith(suffix)),
    );
  app.commands.addCommand("cmpi:explore", {
    label: "Explore with CMPI",
    icon: icon.bindprops({ stylesheet: "menuItem" }),
    isVisible: () => selected() !== undefined,
    execute: () => {
      const file = selected();
      return file && explore(app, file.path).catch(complain);
    },
  });
  app.contextMenu.addItem({ command: "cmpi:explore", selector: ".jp-DirListing-item", rank: 2 });
  registerResults(app.docRegistry, icon, (path) => explore(app, path).catch(complain));

  // `cmpi lab FILE` gives the path to the server, not to the address, which any link could set.
  const requested = PageConfig.getOption("cmpiFile");
  const launch = PageConfig.getOption("cmpiLaunch");
  if (requested && sessionStorage.getItem("cmpiLaunch") !== launch) {
    void app.restored.then(() => {
      sessionStorage.setItem("cmpiLaunch", launch); // a reload of the page must not run it again
      return open("", title(requested), exploring(requested));
    });
  }
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "cmpi-widget:plugin",
  description: "Opens data files and saved results in the CMPI Explorer.",
  autoStart: true,
  requires: [IDefaultFileBrowser],
  optional: [ILauncher, ICommandPalette],
  activate,
};

export default plugin;
