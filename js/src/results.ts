/** A double click opens a document, so a saved result poses as one, and then makes way. */

import {
  ABCWidgetFactory,
  Base64ModelFactory,
  type DocumentRegistry,
  DocumentWidget,
} from "@jupyterlab/docregistry";
import { Widget } from "@lumino/widgets";

/** A model with no format is not downloaded: the kernel reads the file. */
class UnreadModelFactory extends Base64ModelFactory {
  get name() {
    return "cmpi";
  }

  get fileFormat() {
    return null;
  }
}

class ResultFactory extends ABCWidgetFactory<DocumentWidget> {
  constructor(private readonly open: (path: string) => void) {
    super({
      name: "CMPI Explorer",
      modelName: "cmpi",
      fileTypes: ["cmpi"],
      defaultFor: ["cmpi"],
      readOnly: true,
    });
  }

  protected createNewWidget(context: DocumentRegistry.Context) {
    const placeholder = new DocumentWidget({ context, content: new Widget() });
    void placeholder.revealed.then(() => {
      const { path } = context;
      placeholder.close();
      this.open(path);
    });
    return placeholder;
  }
}

export function registerResults(
  registry: DocumentRegistry,
  icon: DocumentRegistry.IFileType["icon"],
  open: (path: string) => void,
): void {
  registry.addFileType({ name: "cmpi", displayName: "CMPI result", extensions: [".cmpi"], icon });
  registry.addModelFactory(new UnreadModelFactory());
  registry.addWidgetFactory(new ResultFactory(open));
}
