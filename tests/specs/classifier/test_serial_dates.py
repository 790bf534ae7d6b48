"""Dates that a spreadsheet wrote as numbers are still not learned from."""

import numpy as np
import pandas as pd

import whyboard as wb


def test_serial_dates_are_left_out_and_salaries_are_not(tmp_path):
    rng = np.random.default_rng(0)
    numbers = {name: rng.integers(44_000, 46_000, 200) for name in ("visit_date", "salary")}
    pd.DataFrame(numbers | {"y": rng.integers(0, 2, 200)}).to_csv(tmp_path / "a.csv", index=False)
    text = wb.ClassifierSpec(data=tmp_path / "a.csv", label="y", learner="logistic").results.text
    assert "identifiers or dates: 'visit_date'." in text
