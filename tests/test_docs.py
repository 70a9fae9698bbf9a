"""The manual's examples run, its links have targets, and its reference is complete."""

import inspect
import re
import tomllib
from pathlib import Path
from types import ModuleType

import pytest

import cmpi_widget as cw
from docs.tutorials import words

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/reference/*.rst"))
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
WITH_OUTPUT = re.compile(BLOCK.pattern + r"(?:\n\n```text\n(.*?)^```)?", BLOCK.flags)


def text(page):
    return page.read_text(encoding="utf-8")


# The tutorials run as notebooks.
EXAMPLES = [p for p in PAGES if BLOCK.search(text(p)) and not p.name.startswith("tutorial-")]


@pytest.mark.slow
@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block, shown in WITH_OUTPUT.findall(text(page)):
        exec(compile(block, page.name, "exec"), namespace)
        printed = capsys.readouterr().out
        if shown:
            assert words(printed) == words(shown)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_have_targets():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("notebooks/*.ipynb")]:
        links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", text(page)))
        for name, anchor in links:
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name} links to {name}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    names = [page.relative_to(ROOT).as_posix() for page in [*PAGES[1:], *REFERENCE]]
    assert [name for name in names if name not in text(PAGES[0])] == []


def public(module):
    for name in getattr(module, "__all__", ()):
        if isinstance(value := getattr(module, name), ModuleType):
            yield from public(value)
        elif callable(value):
            yield module.__name__, name, value


def test_the_reference_has_every_public_name():
    listed = set(re.findall(r"^\.\. auto\w+:: ([\w.]+)", "".join(map(text, REFERENCE)), re.M))
    assert [n for module, n, _ in public(cw) if not {module, f"{module}.{n}"} & listed] == []


def test_public_functions_describe_their_parameters():
    lacking = []
    for _, name, value in public(cw):
        if inspect.isfunction(value):
            section = (
                inspect.getdoc(value).partition("\nParameters\n")[2].partition("\nReturns\n")[0]
            )
            described = re.findall(r"\w+", " ".join(re.findall(r"^\S[^:\n]*", section, re.M)))
            lacking += [
                (name, p) for p in inspect.signature(value).parameters if p not in described
            ]
    assert lacking == []


def test_the_citation_and_the_changelog_are_of_this_version():
    version = tomllib.loads(text(ROOT / "pyproject.toml"))["project"]["version"]
    assert f"\nversion: {version}\n" in text(ROOT / "CITATION.cff")
    assert f"\n## {version}\n" in text(ROOT / "CHANGELOG.md")
