"""Public data sets, which lie beside the project and are never committed."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("WHYBOARD_DATA", ROOT.parent / "shared" / "data"))

# Names that some layer of a page could take for markup, a format field, TeX, a path or a formula.
AWKWARD_NAMES = ["a.b", "{x}", "<b>y</b>", "$$z$$", "=1+1"]


def data_file(relative):
    if not (DATA / relative).exists():
        pytest.skip(f"{relative} is absent")
    return DATA / relative
