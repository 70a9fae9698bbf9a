"""The committed plugin must be the one that js/ builds, for this release."""

import json
import shutil
from importlib.metadata import version

from cmpi_widget.files.read import SUFFIXES
from js.stamp import JS, STAMP, source_hash


def test_the_bundle_is_not_stale():
    assert STAMP.read_text().strip() == source_hash(), "run `npm ci && npm run build` in js/"
    package = json.loads((STAMP.parent / "package.json").read_text())
    assert (STAMP.parent / package["jupyterlab"]["_build"]["load"]).is_file()
    assert package["version"] == version("cmpi_widget")


def test_an_edit_makes_it_stale(tmp_path):
    copy = shutil.copytree(JS, tmp_path / "js", ignore=shutil.ignore_patterns("node_modules"))
    assert source_hash(copy) == source_hash()
    with (copy / "src" / "index.ts").open("a") as file:
        file.write(" ")
    assert source_hash(copy) != source_hash()


def test_the_menu_offers_the_files_that_read_takes():
    assert json.loads((JS / "src" / "suffixes.json").read_text()) == sorted(SUFFIXES)
