import subprocess
import sys

import pytest

from tests.shared import ROOT

SCRIPT = """
import sys
from benchmarks.discovery.workload import one_search, workload
from whyboard.engines.discovery import boss, ges, sem, separation

one_search(workload(6, 2, 0)[0], sys.argv[1])
kernels = {"boss": boss.relocate, "fges": ges.climb, "fci": separation.separate, "sem": sem.score_tests}
print(*(name for name, kernel in kernels.items() if kernel.signatures))
"""


@pytest.mark.parametrize(
    ("algorithm", "loaded"), [("boss", "boss fges"), ("fges", "fges"), ("fci", "fci"), ("sem", "sem")]
)
def test_an_algorithm_needs_only_its_own_kernels(algorithm, loaded):
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, algorithm], cwd=ROOT, text=True)
    assert printed.strip() == loaded
