"""Each way into the Explorer, by the clicks that a user makes."""

import json
import os
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

import cmpi_widget as cw
from tests.browser.lab import Lab, as_ordinary_user, running_server, saved_notebook, until

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=window.ran=1>"
# Quotes, braces, a line separator and other scripts, within what Windows allows too.
AWKWARD = "it's {a} 数据\u2028 #1 50%" + ('"); ran=1; ("' if os.name == "posix" else "")
CIRCLE = pd.DataFrame(cw.datasets.circle(300), columns=["x", MARKUP]).assign(kind=MARKUP)


def open_folder(lab, name):
    (lab.root / name).mkdir()
    return lab.root / name


def item(page, text):
    return page.locator(".jp-DirListing-item", has_text=text)


def answer(page):
    page.wait_for_selector(".cmpi-final, .cmpi-failed, .jp-RenderedText:has-text('Traceback')")
    return page.locator(".jp-NotebookPanel").inner_text()


def explore_by_menu(page, text):
    item(page, text).click(button="right")
    page.locator(".lm-Menu-item:not(.lm-mod-hidden)", has_text="Explore with CMPI").click()


def wait_for_answer(page, words):
    page.locator(".cmpi-headline:has(.cmpi-final):visible", has_text=words).wait_for()


def test_the_launcher_card_and_the_palette_open_the_starter(lab):
    folder = open_folder(lab, "start")
    page = lab.visit("lab/workspaces/start/tree/start")
    page.locator(".jp-BreadCrumbs", has_text="start").wait_for()
    page.locator(".jp-LauncherCard", has_text="CMPI Explorer").click()
    assert "The data has 1 loop" in answer(page)
    page.get_by_text("Choose data to explore").wait_for(state="attached")

    # A starter that the user has changed is kept, and a new one is made.
    mine = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("mine")])
    nbformat.write(mine, folder / "cmpi-starter.ipynb")
    lab.command(page, "apputils:activate-command-palette")
    page.locator(".lm-CommandPalette-input").fill("CMPI")
    page.locator(".lm-CommandPalette-item", has_text="Open the CMPI Explorer").click()
    page.locator(".lm-TabBar-tab.jp-mod-current", has_text="cmpi-starter-2.ipynb").wait_for()
    assert saved_notebook(folder / "cmpi-starter.ipynb").cells[0].source == "mine"
    assert not lab.errors


def test_the_context_menu_explores_a_data_file(lab):
    folder = open_folder(lab, "menu")
    CIRCLE.to_csv(folder / f"{AWKWARD}.CSV")
    (folder / "notes.md").touch()
    page = lab.visit("lab/workspaces/menu/tree/menu")
    entry = page.locator(".lm-Menu-item:not(.lm-mod-hidden)", has_text="Explore with CMPI")
    item(page, "notes.md").click(button="right")
    page.locator(".lm-Menu").wait_for()
    assert entry.count() == 0
    page.keyboard.press("Escape")

    item(page, ".CSV").click(button="right")
    entry.click()
    text = answer(page)
    assert "The data has 1 loop" in text
    assert f"Coordinates: x, {MARKUP}." in text
    assert lab.evaluate(page, "explorer.model.cloud.source.name") == f"{AWKWARD}.CSV"
    assert lab.evaluate(page, "'ran' in globals()") is False
    assert page.evaluate("window.ran") is None
    assert not lab.errors


def test_a_double_click_opens_a_saved_result(lab):
    folder = open_folder(lab, "saved")
    cw.cmpi(CIRCLE, sample_size=60, n_samples=12, n_jobs=1).save(folder / "it's ок.cmpi")
    page = lab.visit("lab/workspaces/saved/tree/saved")
    item(page, ".cmpi").dblclick()
    assert "A saved result of 300 rows" in answer(page)
    assert page.locator(".lm-TabBar-tab", has_text="ок.cmpi").count() == 0

    # A second time, it brings the same notebook back.
    lab.command(page, "launcher:create")
    item(page, "ок.cmpi").dblclick()
    page.locator(".lm-TabBar-tab.jp-mod-current", has_text="-cmpi.ipynb").wait_for()
    assert [path.name for path in folder.glob("*.ipynb")] == ["it_s ок-cmpi.ipynb"]
    assert not lab.errors


@pytest.mark.slow
def test_opening_a_file_again_never_shows_an_old_answer(lab):
    folder = open_folder(lab, "again")
    CIRCLE.to_csv(folder / "another.csv")
    CIRCLE.to_csv(cells := folder / "cells.csv")
    page = lab.visit("lab/workspaces/again/tree/again")
    item(page, "another.csv").click()
    item(page, "cells.csv").click(modifiers=["ControlOrMeta"])
    explore_by_menu(page, "cells.csv")
    wait_for_answer(page, "300 rows")
    assert [path.name for path in folder.glob("*.ipynb")] == ["cells-cmpi.ipynb"]

    # An unchanged file's Explorer only comes to the front.
    first = lab.evaluate(page, "explorer.model_id")
    lab.command(page, "launcher:create")
    page.evaluate("jupyterapp.commands.execute('cmpi:explore')")
    assert lab.evaluate(page, "explorer.model_id") == first

    CIRCLE[:280].to_csv(cells)
    page.locator(".cmpi-doubt", has_text="cells.csv has changed").wait_for()
    explore_by_menu(page, "cells.csv")
    wait_for_answer(page, "280 rows")

    lab.shut_down_kernel(page)
    page.locator(".cmpi-dashboard").wait_for(state="hidden")
    explore_by_menu(page, "cells.csv")
    wait_for_answer(page, "280 rows")
    assert lab.evaluate(page, "explorer.result.n_rows") == 280

    # Edits that are not saved yet are neither run nor lost.
    edited = "jupyterapp.shell.currentWidget.model.sharedModel.cells[0].source = 'mine = 1'"
    page.evaluate(edited)
    explore_by_menu(page, "cells.csv")
    page.locator(".lm-TabBar-tab.jp-mod-current", has_text="cells-cmpi-2.ipynb").wait_for()
    page.locator(".lm-DockPanel .lm-TabBar-tab", has_text="cells-cmpi.ipynb").click()
    assert "mine = 1" in page.get_by_role("tabpanel", name="cells-cmpi.ipynb").inner_text()
    assert lab.evaluate(page, "'mine' in globals()") is False
    assert not lab.errors


def test_a_refused_file_is_mended_on_screen(lab):
    folder = open_folder(lab, "mend")
    table = CIRCLE.set_axis(["x", "y", "kind"], axis=1).assign(dose=CIRCLE["x"] / 100)
    table.iloc[3, 0] = None
    table.to_csv(folder / "gaps.csv", index=False)
    page = lab.visit("lab/workspaces/mend/tree/mend")
    explore_by_menu(page, "gaps.csv")
    assert "missing" in page.locator(".cmpi-failed").inner_text()
    panel = page.locator(".cmpi-read-as")
    panel.get_by_text(MARKUP).first.wait_for()
    panel.get_by_label("Missing cells").select_option("drop their rows")
    wait_for_answer(page, "299 rows of 3 columns")
    panel.locator(".cmpi-column", has_text="dose").locator("select").select_option("ignored")
    wait_for_answer(page, "299 rows of 2 columns")
    assert "1 loop" in page.locator(".cmpi-answer").inner_text()
    page.get_by_role("button", name="Export").click()
    line = page.locator(".cmpi code", has_text="cw.").inner_text()
    assert "cw.read('gaps.csv', missing='drop', ignore=['dose'])" in line
    assert page.evaluate("window.ran") is None
    assert not lab.errors


@pytest.mark.slow
def test_a_file_in_a_read_only_folder_gets_its_notebook_at_the_top(lab, tmp_path):
    if (prefix := as_ordinary_user()) is None:
        pytest.skip("permissions do not bind this user, and unshare gives no other")
    with running_server(tmp_path, prefix) as server:
        other = Lab(*server, lab.browser)
        folder = open_folder(other, "archive")
        CIRCLE.to_csv(folder / "cells.csv")
        folder.chmod(0o555)
        page = other.visit("lab/tree/archive")
        explore_by_menu(page, "cells.csv")
        wait_for_answer(page, "1 loop")
        assert other.evaluate(page, "__import__('os').geteuid()") != 0
        assert [path.name for path in other.root.rglob("*cmpi.ipynb")] == ["cells-cmpi.ipynb"]
        assert (other.root / "cells-cmpi.ipynb").exists()

        other.root.chmod(0o555)
        page.evaluate("void jupyterapp.commands.execute('cmpi:starter')")
        page.locator(".jp-Dialog", has_text="a folder that you may write to").wait_for()
        other.reset()


def test_cmpi_lab_opens_a_file_from_elsewhere(lab, tmp_path):
    CIRCLE.to_csv(data := tmp_path / "my data.csv")
    (work := tmp_path / "work").mkdir()
    command = [sys.executable, "-m", "cmpi_widget", "lab", str(data), "--allow-root"]
    # The "browser" only writes down the address that it is given.
    browser = tmp_path / "browser.py"
    browser.write_text(f"import sys; open({str(tmp_path / 'address')!r}, 'w').write(sys.argv[1])")
    command += ["--port=0", "--ip=127.0.0.1", f"--browser={sys.executable} {browser} %s"]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=work, env=environment, stdout=log, stderr=log)
    page = lab.browser.new_page()
    try:
        address = tmp_path / "address"
        page.goto(until(lambda: address.exists() and address.read_text(), "the browser's call"))
        page.set_default_timeout(120_000)
        assert "The data has 1 loop" in answer(page)
        (notebook,) = work.glob("*.ipynb")
        assert json.dumps(str(data)) in saved_notebook(notebook).cells[0].source
    finally:
        page.close()
        server.terminate()
        server.wait()
