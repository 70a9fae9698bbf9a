"""Drives a real Jupyter server on loopback with Chromium, for tests and benchmarks."""

import ast
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat

PATIENCE = 120  # seconds; the first run of a kernel may have to compile
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# No host name resolves, so a page that needed the internet would fail on any machine.
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]
_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/apputils-extension/themes": {"adaptive-theme": True},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


def chromium_path():
    names = filter(None, (os.environ.get("CMPI_BROWSER"), *_BROWSERS))
    return next(filter(None, map(shutil.which, names)), None)


def until(condition, what, timeout=PATIENCE):
    """Poll for something outside the page, and return the first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return value


def saved_notebook(path):
    """The server empties a notebook's file before it writes it, so a read may have to wait."""

    def whole():
        with suppress(nbformat.reader.NotJSONError):
            return nbformat.read(path, 4)

    return until(whole, "a whole notebook")


class Lab:
    """`root` is the folder the server shows; `errors` collects the pages' uncaught exceptions."""

    def __init__(self, root, url, token, browser):
        self.root, self.url, self.token, self.browser = root, url, token, browser
        self.errors = []
        # One context keeps JupyterLab's scripts cached from test to test.
        self._context = browser.new_context()
        self._context.set_default_timeout(PATIENCE * 1000)

    def visit(self, path, **window):
        """A new page at a path of the server, such as "lab"."""
        query = f"{'&' if '?' in path else '?'}token={self.token}"
        return self._page(f"{self.url}{path}{query}", **window)

    def _page(self, address, *, width=1300, height=1300, dark=False):
        page = self._context.new_page()
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme="dark" if dark else "light")
        page.goto(address)
        return page

    @contextmanager
    def served_by_voila(self, *cells):
        """A page on which Voilà shows a new notebook of these cells."""
        port, token, notebook = _free_port(), secrets.token_hex(16), self.write_notebook(*cells)
        command = [sys.executable, "-m", "voila", notebook, "--no-browser", f"--token={token}"]
        command += ["--Voila.ip=127.0.0.1", f"--port={port}"]
        server = subprocess.Popen(command, cwd=self.root, stderr=subprocess.DEVNULL)
        try:
            until(lambda: _accepts(port), "Voilà")
            yield self._page(f"http://127.0.0.1:{port}/?token={token}")
        finally:
            server.terminate()
            server.wait(PATIENCE)

    def write_notebook(self, *cells):
        name = f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.root / name)
        return name

    def open(self, name, interface=None, **window):
        """A page with only that notebook open and its kernel ready. "notebooks" is Notebook 7."""
        interface = interface or f"lab/workspaces/{secrets.token_hex(4)}/tree"
        page = self.visit(f"{interface}/{name}", **window)
        page.wait_for_function(f"{_KERNEL}?.status === 'idle'")
        page.evaluate("jupyterapp.shell.collapseLeft()")
        return page

    def reload(self, page):
        """Reload a notebook's page, dropping what is unsaved, and wait for its kernel."""
        page.once("dialog", lambda dialog: dialog.accept())
        page.reload()
        page.wait_for_function(f"{_KERNEL}?.status === 'idle'")

    def run(self, *cells, **window):
        """Open a new notebook of these cells, run them all, and return its page."""
        page = self.open(self.write_notebook(*cells), **window)
        self.command(page, "notebook:run-all-cells")
        for error in page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all():
            assert "Traceback" not in error.inner_text(), error.inner_text()
        return page

    def command(self, page, name, **arguments):
        """Run a JupyterLab command to its end."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        page.evaluate(script, [name, arguments])

    def evaluate(self, page, expression):
        """The JSON value of a Python expression in the page's kernel."""
        code = f"__import__('json').dumps({expression})"
        script = f"""async code => {{
            const request = {{code: '', silent: true, user_expressions: {{code}}}};
            return (await {_KERNEL}.requestExecute(request).done).content.user_expressions.code;
        }}"""
        reply = page.evaluate(script, code)
        assert reply["status"] == "ok", reply
        return json.loads(ast.literal_eval(reply["data"]["text/plain"]))

    def restart_kernel(self, page):
        page.evaluate(f"async () => {{ await {_KERNEL}.restart() }}")

    def shut_down_kernel(self, page):
        page.evaluate(f"async () => {{ await {_SESSION}.shutdown() }}")

    def reset(self):
        """Close every page and shut down every kernel."""
        for page in self._context.pages:
            page.close()
        api = self._context.request
        headers = {"Authorization": f"token {self.token}"}
        for session in api.get(f"{self.url}api/sessions", headers=headers).json():
            api.delete(f"{self.url}api/sessions/{session['id']}", headers=headers)
        self.errors.clear()


_SESSION = "window.jupyterapp?.shell.currentWidget?.sessionContext"
_KERNEL = f"{_SESSION}?.session?.kernel"


@contextmanager
def running_lab(folder: Path):
    """Start a server and a browser that keep all their files in `folder`."""
    from playwright.sync_api import sync_playwright

    with running_server(folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=[*_OFFLINE, "--disable-gpu"]
        )
        yield Lab(*server, browser)
        browser.close()


def as_ordinary_user():
    """What to put before a command so that permissions bind it, or None if nothing will do.

    Root ignores them, so it becomes user 1000 in a namespace, where it still owns its files.
    """
    if os.name != "posix":
        return None
    if os.geteuid():
        return []
    prefix = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    works = shutil.which("unshare") and not subprocess.run([*prefix, "true"]).returncode
    return prefix if works else None


@contextmanager
def running_server(folder: Path, prefix=()):
    """Gives the top folder, address and token of a new server."""
    root, runtime = folder / "files", folder / "runtime"
    root.mkdir()
    for plugin, values in _SETTINGS.items():
        path = folder / "settings" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token = secrets.token_hex(16)
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(folder / "config"),
        "JUPYTER_DATA_DIR": str(folder / "data"),
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder / "workspaces"),
        "IPYTHONDIR": str(folder / "ipython"),
    }
    command = [*prefix, sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", f"--port={_free_port()}", f"--ServerApp.root_dir={root}"]
    command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += ["--JupyterNotebookApp.expose_app_in_browser=True"]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        url = until(lambda: _announced_url(runtime, server, folder), "the Jupyter server")
        yield root, url, token
    finally:
        server.terminate()
        server.wait(PATIENCE)


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _announced_url(runtime, server, folder):
    """The server's address, once it accepts connections."""
    assert server.poll() is None, (folder / "server.log").read_text()
    for path in runtime.glob("jpserver-*.json"):
        with suppress(OSError, ValueError):
            facts = json.loads(path.read_text())
            if _accepts(facts["port"]):
                return facts["url"]
    return None
