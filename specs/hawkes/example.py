"""A simulated pneumonia ward with a known graph."""

from functools import cache

import numpy as np
import pandas as pd

from whyboard.engines.hawkes.simulate import Process, simulate

# Cause, effect, extra effects per cause, mean lag in hours.
LINKS = [
    ("Fever", "Blood culture", 0.55, 1.0),
    ("Fever", "Paracetamol", 0.65, 0.5),
    ("Fever", "CRP high", 0.35, 8.0),
    ("CRP high", "Chest X-ray", 0.35, 3.0),
    ("CRP high", "Antibiotics", 0.40, 2.0),
    ("Blood culture", "Antibiotics", 0.45, 1.5),
    ("Antibiotics", "Diarrhoea", 0.20, 14.0),
    ("Antibiotics", "Creatinine high", 0.08, 12.0),
    ("Diarrhoea", "IV fluids", 0.40, 3.0),
    ("Creatinine high", "IV fluids", 0.55, 2.0),
    ("IV fluids", "Low oxygen", 0.22, 5.0),
    ("Low oxygen", "Oxygen therapy", 0.80, 0.3),
    ("Low oxygen", "Chest X-ray", 0.30, 2.0),
    ("Low oxygen", "Diuretic", 0.30, 2.5),
    ("Diuretic", "Creatinine high", 0.35, 10.0),
]
PER_DAY = {"Fever": 0.7, "Low oxygen": 0.3, "CRP high": 0.15}
OTHERS_PER_DAY = 0.07
OLD_AGE = 70
# In older patients, antibiotics strain the kidneys far more.
IN_OLD_AGE = ("Antibiotics", "Creatinine high", 0.38)
PATIENTS = 600


@cache
def ward(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    names = sorted({name for link in LINKS for name in link[:2]})
    strength, lag = np.zeros((2, len(names), len(names)))
    for cause, effect, extra, hours in LINKS:
        pair = names.index(cause), names.index(effect)
        strength[pair], lag[pair] = extra, hours
    old_strength = strength.copy()
    old_strength[names.index(IN_OLD_AGE[0]), names.index(IN_OLD_AGE[1])] = IN_OLD_AGE[2]
    base_rate = np.array([PER_DAY.get(name, OTHERS_PER_DAY) / 24 for name in names])

    minute = pd.Timedelta(minutes=1)
    stay = rng.integers(5 * 1440, 16 * 1440, PATIENTS)
    admitted = pd.Timestamp("2024-01-01") + rng.integers(0, 365 * 1440, PATIENTS) * minute
    patients = pd.DataFrame(
        {
            "patient": [f"P{number:03}" for number in range(1, PATIENTS + 1)],
            "sex": rng.choice(["female", "male"], PATIENTS),
            "age": rng.integers(45, 95, PATIENTS),
            "admitted": admitted,
            "discharged": admitted + stay * minute,
        }
    )
    parts = []
    for old, group in patients.groupby(patients.age >= OLD_AGE):
        process = Process(base_rate, old_strength if old else strength, lag)
        sample = simulate(process, stay[group.index] / 60, rng, rng.gamma(8, 1 / 8, len(group)))
        rows = group.iloc[sample.sequence]
        time = rows.admitted + (sample.time * 60).astype(int) * minute
        parts.append(rows.assign(time=time, event=np.array(names)[sample.type]))
    events = pd.concat(parts).sort_values(["patient", "time", "event"], ignore_index=True)
    return events[["patient", "time", "event", "sex", "age", "admitted", "discharged"]]
