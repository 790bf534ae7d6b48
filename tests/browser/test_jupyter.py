"""A dashboard in real JupyterLab, with the network off."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.driver import data, drag, edge_on_screen, press, sees, visiting

CELLS = [
    "import panel as pn, whyboard as wb\nspec = wb.example('hawkes')\nboard = wb.dashboard(spec)\nboard",
    "spec.where = {'sex': ['female']}",
    "print('Deleted:', *spec.deleted[0])",
    "pn.Column(board.views['sequences'], sizing_mode='stretch_width')",
    "print('Brushed:', board.selected.patient.nunique())",
]


@pytest.fixture
def lab(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python", "language": "python"}
    nbformat.write(notebook, tmp_path / "work.ipynb")
    folders = {
        f"JUPYTER{name}_DIR": str(tmp_path / name)
        for name in ("_CONFIG", "_DATA", "_RUNTIME", "LAB_SETTINGS")
    }
    token = secrets.token_hex(8)
    quiet = ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--IdentityProvider.token={token}",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options, *quiet, "--LabApp.extension_manager=readonly"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders) as server:
        try:
            while not (
                records := [path for path in tmp_path.glob("_RUNTIME/jpserver-*.json") if path.read_text()]
            ):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"{json.loads(records[0].read_text())['url']}lab/tree/work.ipynb?token={token}"
        finally:
            server.terminate()


def run_cell(page, number):
    cell = page.locator(".jp-CodeCell").nth(number)
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".jp-InputPrompt")).to_have_text(f"[{number + 1}]:")


def test_cells_and_clicks_reach_each_other(browser, lab):
    with visiting(browser, lab, width=1700, height=2400) as page:
        sees(page, "| Idle")
        run_cell(page, 0)
        sees(page, "in 600 sequences")
        before = data(page, "graph_nodes")["tip"]

        run_cell(page, 1)
        expect(page.get_by_text("in 600 sequences")).to_have_count(0)
        assert data(page, "graph_nodes", unlike={"tip": before})

        page.mouse.click(*edge_on_screen(page, "CRP high", "Antibiotics"))
        expect(page.get_by_role("combobox").get_by_text("CRP high")).to_be_visible()
        press(page, "Delete")
        sees(page, "Vanished")
        run_cell(page, 2)
        sees(page, "Deleted: CRP high Antibiotics")

        run_cell(page, 3)
        rows = data(page, "sequences")["y"]
        drag(page, "sequences", (0.2, 0.9), (0.3, 3.1))
        sees(page, "of 3 selected sequences")
        assert set(map(round, data(page, "sequences", unlike={"y": rows})["y"])) == {0, 1, 2}
        run_cell(page, 4)
        sees(page, "Brushed: 3")


def test_panel_serves_a_notebook(browser, tmp_path):
    cell = nbformat.v4.new_code_cell("import whyboard as wb\nwb.dashboard(wb.example('hawkes')).servable()")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "work.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--address=127.0.0.1", f"--port={port}", f"--allow-websocket-origin=127.0.0.1:{port}"]
    command = [sys.executable, "-m", "panel", "serve", "work.ipynb", *options]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            assert any(b"running at" in line for line in server.stdout)
            with visiting(browser, f"http://127.0.0.1:{port}/work") as page:
                assert "Fever" in data(page, "graph_nodes")["name"]
        finally:
            server.kill()
