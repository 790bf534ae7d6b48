"""A simulated Alzheimer's cohort on the graph after Shen and others (2020). The weights are our own."""

from functools import cache

import numpy as np
import pandas as pd

GOLD = [
    ("AGE", "ABETA"),
    ("APOE4", "ABETA"),
    ("ABETA", "PTAU"),
    ("ABETA", "FDG"),
    ("PTAU", "DX"),
    ("FDG", "DX"),
    ("EDU", "DX"),
]
DEMOGRAPHICS = ["AGE", "APOE4", "EDU", "SEX"]
MARKERS = ["ABETA", "DX", "FDG", "PTAU"]
PEOPLE, RETURNING = 1_008, 266
DIAGNOSES = np.array(["CN", "MCI", "AD"])


@cache
def cohort(seed: int = 0) -> pd.DataFrame:
    """One row a visit. Education matters little at first, and more for how the diagnosis moves on."""
    rng = np.random.default_rng(seed)

    def noise(spread: float = 1.0) -> np.ndarray:
        return rng.normal(0, spread, PEOPLE)

    apoe4, male = rng.choice(3, PEOPLE, p=[0.54, 0.36, 0.10]), rng.random(PEOPLE) < 0.55
    risk = (apoe4 - 0.56) / 0.67
    # Who enrols links the demographics: carriers are younger, and men had more schooling.
    age, education = -0.2 * risk + noise(0.97), 0.6 * (male - 0.55) + noise(0.97)
    amyloid = -0.4 * age - 0.5 * risk + noise(0.82)
    tau, glucose = -0.7 * amyloid + noise(0.71), 0.65 * amyloid + noise(0.76)
    diagnosis = np.digitize(0.35 * tau - 0.4 * glucose - 0.06 * education + noise(0.75), [-0.45, 0.85])
    first = amyloid, tau, glucose, diagnosis
    drift = 1.2 * (diagnosis - 0.8) + 0.35 * tau - 0.35 * glucose - 0.6 * education + noise(0.7)
    second = (
        0.8 * amyloid - 0.18 * age - 0.2 * risk + noise(0.42),
        0.75 * tau - 0.28 * amyloid + noise(0.45),
        0.75 * glucose + 0.28 * amyloid + noise(0.48),
        np.digitize(drift, [-0.9, 0.9]),
    )
    people = pd.DataFrame(
        {
            "person": [f"S{number:04}" for number in range(1, PEOPLE + 1)],
            "month": 0,
            "AGE": (73 + 7 * age).round(1),
            "SEX": np.where(male, "male", "female"),
            "EDU": (16 + 2.7 * education).round(),
            "APOE4": apoe4,
        }
    )
    visits = [
        people.assign(
            ABETA=(1000 + 220 * a).round(),
            PTAU=(30 + 7 * t).round(1),
            FDG=(1.22 + 0.13 * g).round(3),
            DX=DIAGNOSES[d],
        )
        for a, t, g, d in (first, second)
    ]
    later = visits[1].assign(month=rng.integers(22, 27, PEOPLE)).iloc[rng.permutation(PEOPLE)[:RETURNING]]
    return pd.concat([visits[0], later]).sort_values(["person", "month"], ignore_index=True)
