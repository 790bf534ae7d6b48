"""The peers, with their graphs as our marks."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from whyboard.engines.discovery.graph import ARROW, CIRCLE, NONE, TAIL

TETRAD_PYTHON = os.environ.get("WHYBOARD_TETRAD_PYTHON")
ENDS = {"-": TAIL, "<": ARROW, ">": ARROW, "o": CIRCLE}


def tetrad(
    algorithm: str, tables: Sequence[np.ndarray], cap: float, **settings: float
) -> tuple[float, list[np.ndarray]]:
    """The seconds for all the tables, and their graphs; none if it was stopped at `cap`."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "tables.npy"), tables)
        command = [
            TETRAD_PYTHON,
            Path(__file__).with_name("tetrad_worker.py"),
            algorithm,
            path,
            json.dumps(settings),
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as worker:
            worker.stdout.readline()
            try:
                seconds, graphs = json.loads(worker.communicate(timeout=cap)[0])
            except subprocess.TimeoutExpired:
                worker.kill()
                return cap, []
    return seconds, [_marks(edges, tables[0].shape[1]) for edges in graphs]


def _marks(edges: list[str], variables: int) -> np.ndarray:
    marks = np.zeros((variables, variables), int)
    for edge in edges:
        left, mark, right = edge.split()[:3]
        a, b = int(left[1:]), int(right[1:])
        marks[b, a], marks[a, b] = ENDS[mark[0]], ENDS[mark[2]]
    return marks


def causal_learn(algorithm: str, rows: np.ndarray) -> Callable[[], np.ndarray]:
    """At our penalty of 2, which is its lambda of 1, and at our alpha and depth."""
    from causallearn.search.ConstraintBased.FCI import fci
    from causallearn.search.PermutationBased.BOSS import boss
    from causallearn.search.ScoreBased.GES import ges

    searches = {
        "fges": lambda: ges(rows, lambda_value=1)["G"],
        "boss": lambda: boss(rows, parameters={"lambda_value": 1}, verbose=False),
        "fci": lambda: fci(rows, alpha=0.01, depth=4, show_progress=False)[0],
    }

    def run() -> np.ndarray:
        with open(os.devnull, "w") as quiet, redirect_stdout(quiet):
            theirs = searches[algorithm]().graph.T
        return np.select([theirs == -1, theirs == 1, theirs == 2], [TAIL, ARROW, CIRCLE], NONE)

    return run
