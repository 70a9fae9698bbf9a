/** The picture under each widget, which the kernel sends from widgets/kit/still.py. */

import type { CodeCell } from "@jupyterlab/cells";
import type { IMimeBundle } from "@jupyterlab/nbformat";
import type { NotebookPanel } from "@jupyterlab/notebook";
import type { IRenderMime } from "@jupyterlab/rendermime-interfaces";
import type { Kernel, KernelMessage } from "@jupyterlab/services";
import { JSONExt, type ReadonlyPartialJSONObject } from "@lumino/coreutils";
import { Widget } from "@lumino/widgets";

const MIME_TYPE = "application/vnd.cmpi.still+json";
const DEAD = "jupyter-widgets-disconnected"; // ipywidgets' own mark

/** Above a picture, whatever is not a live widget is hidden, such as "model not found". */
export const STYLE = `
.jp-OutputArea-child:has(+ .jp-OutputArea-child .cmpi-still):not(:has(.cmpi-dashboard)) {
  display: none;
}
.cmpi-still img { display: block; max-width: 100%; }
.cmpi-still small { color: var(--jp-ui-font-color2); }`;

class StillView extends Widget implements IRenderMime.IRenderer {
  async renderModel({ data }: IRenderMime.IMimeModel): Promise<void> {
    const make = (tag: string, properties: object) =>
      Object.assign(document.createElement(tag), properties);
    const [png, words] = [data["image/png"], String(data["text/plain"])];
    this.addClass("cmpi-still");
    this.addClass("jp-RenderedImage");
    this.node.replaceChildren(
      png
        ? make("img", { src: `data:image/png;base64,${png}`, alt: words })
        : make("p", { textContent: words }),
      make("small", { textContent: "The widget is not running. Run the cell to bring it back." }),
    );
  }
}

export const stillRenderer: IRenderMime.IRendererFactory = {
  safe: true,
  mimeTypes: [MIME_TYPE],
  defaultRank: 0,
  createRenderer: () => new StillView(),
};

/** Keep a notebook's pictures current, and let them take over when its kernel ends. */
export function tend(panel: NotebookPanel): void {
  const { sessionContext } = panel;
  // This signal comes before JupyterLab handles the message, and so before it counts as an edit.
  const listen = (_: unknown, { msg }: Kernel.IAnyMessageArgs) => {
    if (msg.header.msg_type === "update_display_data") {
      update(panel, (msg as KernelMessage.IUpdateDisplayDataMsg).content.data);
    }
  };
  // Signals let go of a receiver, here the panel, when it is disposed of.
  sessionContext.session?.kernel?.anyMessage.connect(listen, panel);
  sessionContext.kernelChanged.connect((_, { oldValue, newValue }) => {
    newValue?.anyMessage.connect(listen, panel);
    if (oldValue && oldValue.id !== newValue?.id) {
      markDead(panel);
    }
  }, panel);
  sessionContext.statusChanged.connect((_, status) => {
    if (["dead", "restarting", "autorestarting"].includes(status)) {
      markDead(panel);
    }
  }, panel);
}

export function outputAreas(panel: NotebookPanel): CodeCell["outputArea"][] {
  const cells = panel.content.widgets.filter(({ model }) => model.type === "code");
  return cells.map((cell) => (cell as CodeCell).outputArea);
}

const stillId = (data: ReadonlyPartialJSONObject) => (data[MIME_TYPE] as { id?: string })?.id;

/** JupyterLab applies updates only to the outputs of cells that were run from this very page. */
function update(panel: NotebookPanel, data: IMimeBundle): void {
  const id = stillId(data);
  const { context } = panel;
  const saved = !context.model.dirty && context.contentsModel?.writable;
  let lackedPicture = false;
  for (const { model: outputs } of id ? outputAreas(panel) : []) {
    for (let index = 0; index < outputs.length; index++) {
      const old = outputs.get(index).data;
      if (stillId(old) === id && !JSONExt.deepEqual(old, data)) {
        lackedPicture ||= !old["image/png"];
        outputs.set(index, { output_type: "display_data", data, metadata: {} });
      }
    }
  }
  // A save that came before the picture is completed, unless there have been edits since.
  if (saved && lackedPicture) {
    context.save().catch(console.warn);
  }
}

/** ipywidgets notices a restart, but neither a crash nor a shutdown. */
function markDead(panel: NotebookPanel): void {
  for (const { node } of outputAreas(panel)) {
    for (const dashboard of Array.from(node.querySelectorAll(".cmpi-dashboard"))) {
      dashboard.classList.add(DEAD);
    }
  }
}
