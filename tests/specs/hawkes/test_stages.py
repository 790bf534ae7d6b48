"""A change recomputes only the stages, and the effects, that read it."""

from dataclasses import replace

import pandas as pd
import pytest

import whyboard as wb
from whyboard.specs.cache import cache
from whyboard.specs.hawkes import model

FEVER, KIDNEY = ("Fever", "Paracetamol"), ("Antibiotics", "Creatinine high")
READING = {"data_table", "attribute_table", "owners", "log"}
FIRST_FIT = {"cohort", "design", "free_fits", "split", "free_training_fits"}


@pytest.fixture
def stages_run(monkeypatch):
    """Computes every result of a spec, and gives the stages that had to run."""
    cache.clear()
    ran = set()
    for name, stage in wb.HawkesSpec.pipeline.stages.items():

        def spy(name=name, function=stage.function, **arguments):
            ran.add(name)
            return function(**arguments)

        monkeypatch.setitem(wb.HawkesSpec.pipeline.stages, name, replace(stage, function=spy))

    def run(spec):
        ran.clear()
        results = spec.results
        assert results.text and [results.table(name) for name in results.tables]
        return set(ran)

    return run


@pytest.mark.parametrize(
    ("change", "rerun"),
    [
        ({"deleted": [FEVER]}, {"fits"}),
        ({"reference": [FEVER]}, set()),
        ({"seed": 1}, {"split", "free_training_fits"}),
        ({"penalty": 2}, {"free_fits", "free_training_fits", "fits"}),
        ({"window": 90_000}, FIRST_FIT - {"cohort"} | {"fits"}),
        ({"where": {"sex": "male"}}, FIRST_FIT | {"fits"}),
    ],
)
def test_a_change_reruns_only_the_stages_that_read_it(stages_run, change, rerun):
    spec, costly = wb.example("hawkes"), READING | FIRST_FIT | {"fits"}
    assert stages_run(spec) >= costly
    assert stages_run(spec.clone(**change)) & costly == rerun
    assert stages_run(spec.clone(title="Another")) == set()


def test_feedback_solves_only_its_own_effect_again(monkeypatch):
    cache.clear()
    solved, fit_effect = [], model.fit_effect

    def spy(request, *shared):
        solved.append(request.effect)
        return fit_effect(request, *shared)

    monkeypatch.setattr(model, "fit_effect", spy)
    spec = wb.example("hawkes")
    types, before = spec.results.get("cohort").types, spec.results.edges
    for change, effects in [
        ({"deleted": [FEVER]}, ["Paracetamol"]),
        ({"confirmed": [KIDNEY]}, ["Creatinine high"]),
        ({"deleted": []}, []),
    ]:
        solved.clear()
        spec.update(**change)
        edges = spec.results.edges.set_index(["cause", "effect"])
        assert [types[effect] for effect in solved] == effects
        assert (FEVER in edges.index) == (not spec.deleted)
    assert edges.status[KIDNEY] == "confirmed"
    pd.testing.assert_series_equal(spec.results.edges.strength, before.strength, atol=1e-4)
