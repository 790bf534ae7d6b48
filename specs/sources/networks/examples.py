"""Networks that need no file of the user's."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import unknown
from whyboard.specs.sources.networks.nodes import Node, assemble

# The chest clinic of Lauritzen and Spiegelhalter (1988): label, parents, and P(yes) for each row.
ASIA: dict[str, tuple[str, list[str], list[float]]] = {
    "asia": ("Visit to Asia", [], [0.01]),
    "tub": ("Tuberculosis", ["asia"], [0.05, 0.01]),
    "smoke": ("Smoker", [], [0.5]),
    "lung": ("Lung cancer", ["smoke"], [0.1, 0.01]),
    "bronc": ("Bronchitis", ["smoke"], [0.6, 0.3]),
    "either": ("Cancer or TB", ["lung", "tub"], [1, 1, 1, 0]),
    "xray": ("Abnormal X-ray", ["either"], [0.98, 0.05]),
    "dysp": ("Short of breath", ["bronc", "either"], [0.9, 0.8, 0.7, 0.1]),
}


def asia() -> Network:
    return assemble(
        [
            Node(
                name,
                ["yes", "no"],
                parents,
                np.array([(p, round(1 - p, 2)) for p in yes], float).ravel(),
                label,
            )
            for name, (label, parents, yes) in ASIA.items()
        ]
    )


def shipped_file(name: str) -> Path:
    """One of the networks among pgmpy's installed files, found without the seconds that importing it takes."""
    package = find_spec("pgmpy")
    assert package and package.origin
    files = (Path(package.origin).parent / "utils" / "example_models").glob("*.bif.gz")
    paths = {file.name.removesuffix(".bif.gz"): file for file in sorted(files)}
    if name not in paths:
        raise unknown("example network", name, paths)
    return paths[name]
