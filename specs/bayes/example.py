"""Cases simulated from the example networks."""

from functools import cache

import numpy as np
import pandas as pd

from whyboard.engines.bayes.simulate import sample
from whyboard.specs.sources.networks.source import read_network

PATIENTS = 500
UNRECORDED = 0.15
# The network, its target, and what is recorded of a patient.
CLINICS = {
    "bayes": ("asia", "lung", "asia smoke bronc xray dysp"),
    "bayes.hepar2": (
        "hepar2",
        "Cirrhosis",
        "sex age alcoholism obesity vh_amn transfusion hbsag fatigue jaundice itching ascites edema spiders "
        "spleen edge irregular_liver bilirubin albumin platelet inr alt ast ggtp encephalopathy",
    ),
}


@cache
def patients(name: str) -> pd.DataFrame:
    example, target, recorded = CLINICS[name]
    network, rng = read_network({"example": example}), np.random.default_rng(0)
    states = sample(network, PATIENTS, rng)
    table = pd.DataFrame({"patient": [f"P{number:03}" for number in range(1, PATIENTS + 1)]})
    for column in [*recorded.split(), target]:
        variable = network.names.index(column)
        cells = pd.Series(np.array(network.states[variable])[states[:, variable]], dtype="str")
        table[column] = cells.mask((rng.random(PATIENTS) < UNRECORDED) & (column != target))
    return table
