"""The manual's code and the notebooks run, and its links and reference are current."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

import whyboard as wb
from docs.make_reference import reference
from tests.shared import ROOT
from whyboard.registry import ANALYSES
from whyboard.specs.base import Spec

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_in_the_docs_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert any(isinstance(value, Spec) for value in names.values())


def test_spec_files_in_the_docs_load(tmp_path):
    whole = [block for page in PAGES for block in blocks(page, "toml") if re.search("^kind = ", block, re.M)]
    assert whole
    for block in whole:
        (tmp_path / "spec.toml").write_text(block, encoding="utf-8")
        assert f'"{wb.load(tmp_path / "spec.toml").kind}"' in block


def test_links_lead_somewhere():
    for page in PAGES.values():
        targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page.name


def test_the_reference_is_current():
    assert PAGES["reference.md"].read_text(encoding="utf-8") == reference(), (
        "run: python -m docs.make_reference"
    )


@pytest.mark.parametrize("name", ["tour", *ANALYSES])
def test_notebooks_are_stored_bare_and_run(name, tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, kernel_name="python3", resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    ]
    assert "application/vnd.holoviews_exec.v0+json" in shown
