"""A simulated emergency department. A saline drip is common, and says nothing of admission; age does."""

from functools import cache

import numpy as np
import pandas as pd

from whyboard.engines.classifier.simulate import Mixture, simulate

# The share of visits, the chance of admission at the middle age, and the chance of each treatment.
COMPLAINTS = {
    "dehydration": (0.25, 0.52, {"saline": 0.97, "ondansetron": 0.08}),
    "pneumonia": (0.11, 0.92, {"ceftriaxone": 0.9, "oxygen": 0.55, "paracetamol": 0.4, "saline": 0.3}),
    "sepsis": (0.06, 0.98, {"vancomycin": 0.9, "ceftriaxone": 0.4, "oxygen": 0.3, "saline": 0.6}),
    "heart failure": (0.09, 0.94, {"furosemide": 0.92, "oxygen": 0.5, "nitroglycerin": 0.3}),
    "chest pain": (0.11, 0.85, {"aspirin": 0.9, "heparin": 0.5, "nitroglycerin": 0.5, "morphine": 0.2}),
    "ketoacidosis": (0.04, 0.95, {"insulin": 0.95, "saline": 0.7, "ondansetron": 0.3}),
    "asthma": (0.06, 0.22, {"salbutamol": 0.95, "prednisone": 0.7, "oxygen": 0.15, "saline": 0.2}),
    "migraine": (0.05, 0.06, {"metoclopramide": 0.9, "ketorolac": 0.6, "saline": 0.7}),
    "kidney stone": (0.04, 0.15, {"ketorolac": 0.9, "morphine": 0.5, "ondansetron": 0.4, "saline": 0.7}),
    "sprain": (0.08, 0.03, {"ibuprofen": 0.7, "paracetamol": 0.35}),
    "cut": (0.05, 0.04, {"lidocaine": 0.85, "tetanus vaccine": 0.6}),
    "observation": (0.06, 0.2, {"paracetamol": 0.2}),
}
TREATMENTS = sorted({name for *_, given in COMPLAINTS.values() for name in given})
STRAY = 0.004  # the chance of a treatment that has nothing to do with the complaint
AGE_EFFECT = {"dehydration": 2.4, "observation": 1.0}  # log odds for 20 years; 0.3 for the others
VISITS = 12_000


@cache
def emergency(visits: int = VISITS, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    share, admitted, given = zip(*COMPLAINTS.values())
    present = np.array([[each.get(name, STRAY) for name in TREATMENTS] for each in given])
    slope = np.array([AGE_EFFECT.get(name, 0.3) for name in COMPLAINTS])
    age = rng.integers(18, 95, visits)
    mixture = Mixture(np.array(share), present, np.array(admitted), slope)
    treated, stays = simulate(mixture, (age - 56) / 20 + 0.25, rng)
    return pd.DataFrame(treated.astype(np.int8), columns=TREATMENTS).assign(
        age=age,
        sex=pd.array(["female", "male"], "str")[rng.integers(2, size=visits)],
        outcome=pd.array(["discharged", "admitted"], "str")[stays.astype(int)],
    )
