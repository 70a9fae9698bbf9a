"""The site. `make docs` builds it from the top folder, so links work as they do on disk."""

import re
import shutil
from importlib.metadata import version as installed_version
from pathlib import Path

from sphinx.util.inspect import signature, stringify_signature

project = "cmpi_widget"
release = installed_version(project)

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/reference/*.rst"]
exclude_patterns = [".*", "build", "js"]
myst_heading_anchors = 3
myst_enable_extensions = ["html_image"]
smartquotes = False  # it would turn --option into a dash

default_role = "literal"  # docstrings put code between single backticks
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # the docstrings give the types, in users' words
autosummary_generate = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_copy_source = False
html_show_copyright = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]


def add_sidebar(app, page, source):
    """The README's table of pages is the sidebar too: a row is a section."""
    if page != root_doc:
        return
    for section, links in re.findall(r"^\| (.+?) \| (.+) \|$", source[0], re.MULTILINE):
        if pages := re.findall(r"\]\(([^)#]+)\.(?:md|rst)\)", links):
            lines = ["", "```{toctree}", ":hidden:", f":caption: {section}", *pages, "```", ""]
            source[0] += "\n".join(lines)


def widget_signature(app, kind, name, value, options, shown, returns):
    """Traitlets' `__new__` would make every widget's signature `(*args, **kwargs)`."""
    if kind == "class" and shown == "(*args, **kwargs)":
        own = signature(value.__init__, bound_method=True)
        return stringify_signature(own, show_annotation=False, show_return_annotation=False), None
    return None


def add_front_page(app, error):
    if not error:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", add_sidebar)
    app.connect("autodoc-process-signature", widget_signature)
    app.connect("build-finished", add_front_page)
