"""The command line, as a user runs it."""

import io
import json
import socket
import subprocess
import sys
import time
from urllib.request import urlopen

import pandas as pd
import pytest

import whyboard as wb


def whyboard(*arguments, folder):
    command = [sys.executable, "-m", "whyboard", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("cli")
    wb.HawkesSpec.example_table("hawkes").head(4000).to_csv(made / "ward.csv", sep=";", index=False)
    assert whyboard("new", "hawkes", "ward.csv", folder=made).returncode == 0
    return made


def test_help_loads_no_heavy_library():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from whyboard.cli import main; main()"
    printed = subprocess.run(
        [sys.executable, "-c", script, "--help"], capture_output=True, text=True
    ).stdout.split()
    assert "serve" in printed
    assert not {"numpy", "pandas", "param", "panel", "numba", "torch"} & set(printed)


def test_new_guesses_the_columns_and_overwrites_nothing(folder):
    spec = wb.load(folder / "ward.toml")
    assert (spec.sequence, spec.time, spec.event) == ("patient", "time", "event")
    assert "exists already" in whyboard("new", "hawkes", "ward.csv", folder=folder).stderr


def test_run_gives_what_python_gives(folder):
    results = wb.load(folder / "ward.toml").clone(where={"age": {"min": 60}}).results
    run = ["run", "ward.toml", "--set", "where={ age = { min = 60 } }"]
    assert whyboard(*run, "--out", "tables", folder=folder).stdout.strip() == results.text
    assert {path.stem for path in (folder / "tables").iterdir()} == set(results.tables)
    edges = pd.read_csv(io.StringIO(whyboard(*run, "--table", "edges", folder=folder).stdout))
    pd.testing.assert_frame_equal(edges, results.edges)
    records = json.loads(whyboard(*run, "--json", folder=folder).stdout)
    assert records["summary"] == [pytest.approx(results.summary.iloc[0].to_dict())]


def test_no_table_is_written_over_an_input(folder, tmp_path):
    (known := tmp_path / "edges.csv").write_text("cause,effect\nFever,Paracetamol\n")
    done = whyboard("run", "ward.toml", "--set", f"reference='{known}'", "--out", tmp_path, folder=folder)
    assert (done.returncode, known.read_text()) == (2, "cause,effect\nFever,Paracetamol\n")
    assert "which the spec reads" in done.stderr


def test_a_report_withholds_identifiers_unless_asked(folder):
    cohort = json.dumps([f"P{number:03}" for number in range(1, 16)])
    report = ["report", "ward.toml", "--set", f"where={{ patient = {cohort} }}", "-o", "ward.html"]
    for asked in (False, True):
        assert whyboard(*report, *["--rows"] * asked, folder=folder).returncode == 0
        page = (folder / "ward.html").read_text(encoding="utf-8")
        assert ("P001" in page) == asked
        assert str(folder) not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.toml"], "There is no file"),
        (["run", "ward.toml", "--set", "event=evnt"], "Did you mean 'event'?"),
        (["run", "ward.toml", "--table", "egdes"], "Did you mean 'edges'?"),
        (["report", "ward.toml", "-o", "ward.csv"], "must end in .html"),
        (["serve", "--oauth", "github"], "--oauth and --allow go together"),
    ],
)
def test_a_mistake_prints_its_message_alone(folder, arguments, message):
    done = whyboard(*arguments, folder=folder)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_an_unreachable_scheduler_is_a_clear_error(folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = whyboard(
            "run", "ward.toml", "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}", folder=folder
        )
    assert done.returncode == 2
    assert done.stderr.startswith("No Dask scheduler answers at")


def test_stopping_the_server_in_mid_training_is_a_clean_exit():
    command = [sys.executable, "-m", "whyboard", "serve", "--port", "0", "--no-warm"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            urlopen(f"{server.stdout.readline().split()[2]}?spec=rnn").read()
            time.sleep(1)
        finally:
            server.terminate()
    assert server.returncode == 0
