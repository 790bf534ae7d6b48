"""A discovered graph becomes a network, and a network a classifier."""

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from whyboard.specs.handover import _discretised


@pytest.fixture(scope="module")
def chain():
    """dose -> level -> ill, and an idle column."""
    rng = np.random.default_rng(0)
    dose = rng.normal(size=3000)
    level = dose + rng.normal(size=3000)
    ill = np.where(level + rng.normal(size=3000) > 1, "yes", "no")
    return pd.DataFrame({"dose": dose, "level": level, "ill": ill, "idle": rng.normal(size=3000)})


def test_the_network_gives_the_frequencies_of_the_data(chain, tmp_path):
    network = wb.to_bayes(wb.DiscoverySpec(data=chain, tiers=[["dose"], ["level", "idle"], ["ill"]]), "ill")
    assert {("dose", "level"), ("level", "ill")} <= set(network.network["edges"])
    assert "'dose', 'idle', 'level'" in network.results.text
    top = network.network["states"]["level"][-1]
    high = chain.level >= float(top.split()[0])
    assert high.mean() == pytest.approx(1 / 3, abs=0.01)
    network.evidence = {"level": top}
    network.save(tmp_path / "network.toml")
    posterior = wb.load(tmp_path / "network.toml").results.posterior.query(
        "variable == 'ill' and state == 'yes'"
    )
    assert posterior.probability.item() == pytest.approx((chain.ill[high] == "yes").mean(), abs=0.01)


def test_directions_that_were_chosen_are_shown(chain):
    network = wb.to_bayes(wb.DiscoverySpec(data=chain[["dose", "level"]], resamples=0), "level")
    assert "their direction is a choice" in network.results.text


@pytest.mark.parametrize(
    "values", [[0] * 90 + [1.5, 2.5] * 5, 1000 + np.arange(100) / 1e4, [5] * 90 + [1] * 10]
)
def test_no_state_is_empty(values):
    states = _discretised(pd.Series([*values, np.nan], dtype=float), 3)
    assert states.value_counts().min() > 0
    assert (len(states.cat.categories) > 1, states.isna().sum()) == (True, 1)


def test_removing_a_feature_leaves_it_unobserved():
    network = wb.example("bayes")
    classifier = wb.to_classifier(network)
    cases, items = classifier.data["path"].value, classifier.results.items

    def probability(findings):
        evidence = findings.drop("lung").dropna().to_dict()
        posterior = network.clone(evidence=evidence, cases=None).results.posterior
        return posterior.query("variable == 'lung' and state == 'yes'").probability.item()

    explained = items[items.explanation.map(len) > 0].drop_duplicates("explanation")
    assert len(explained)
    for item in explained.itertuples():
        findings = cases.loc[item.row, [*classifier.features, "lung"]]
        assert item.score == pytest.approx(probability(findings))
        assert item.label == (findings["lung"] == "yes")
        assert (probability(findings.drop(list(item.explanation))) >= 0.5) != item.prediction


def test_what_cannot_be_handed_over_is_explained():
    with pytest.raises(wb.WhyboardError, match="needs `cases`"):
        wb.to_classifier(wb.example("bayes").clone(cases=None))
    with pytest.raises(wb.WhyboardError, match="needs a discovery spec"):
        wb.to_bayes(wb.example("bayes"), "lung")
