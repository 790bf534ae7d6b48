"""The three top-level folders install as `whyboard.*`, and the import rules bite."""

import os
import shutil
import site
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.browser.driver import serving
from tests.shared import ROOT

BIN = Path(sys.executable).parent


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, **options
    ).stdout


@pytest.fixture
def clone(tmp_path):
    """The working tree as a repository of its own."""
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if os.path.lexists(ROOT / name):
            (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "clone" / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *arguments, cwd=tmp_path / "clone")
    return tmp_path / "clone"


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_serves_from_another_folder(clone, tmp_path, way):
    source = f"git+{clone.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, cwd=clone)
        [source] = tmp_path.glob("*.whl")
    target = tmp_path / "installed"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        target,
        source,
    )
    assert {path.name for path in target.iterdir() if not path.name.endswith("-info")} == {"whyboard", "bin"}
    for layer in ("engines", "specs", "dashboards"):
        files = {path.relative_to(clone) for path in (clone / layer).rglob("*") if path.is_file()}
        assert [path for path in files if not (target / "whyboard" / path).is_file()] == []

    shutil.rmtree(clone)
    # Without `site`, the dependencies are found but the editable install is not.
    elsewhere = {
        "cwd": tmp_path,
        "env": os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])},
    }
    assert str(target) in run(
        sys.executable, "-S", "-c", "import whyboard.specs as s; print(s.__file__)", **elsewhere
    )
    with serving(command=(sys.executable, "-S", target / "bin" / "whyboard"), **elsewhere) as address:
        assert b"<title>whyboard</title>" in urllib.request.urlopen(address).read()


@pytest.mark.parametrize(
    ("file", "line", "contract"),
    [
        ("engines/hawkes/fit.py", "import whyboard.specs.base", "Imports point one way BROKEN"),
        ("specs/hawkes/spec.py", "import whyboard.specs.bayes", "Specs meet only in the hand-overs BROKEN"),
    ],
)
def test_import_linter_fails_on_a_planted_import(clone, file, line, contract):
    (clone / file).write_text(f"{(clone / file).read_text()}\n{line}\n")
    environment = os.environ | {"PYTHONPATH": str(clone / "src")}
    done = subprocess.run(
        [BIN / "lint-imports", "--no-cache"], cwd=clone, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert contract in done.stdout
