"""Against pgmpy, and against figures that others have published."""

import json

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.shared import data_file
from whyboard.engines.bayes.simulate import sample
from whyboard.specs.sources.networks.source import read_network

SIZES = {
    "bif/asia.bif.gz": (8, 8), "bif/child.bif.gz": (20, 25), "bif/insurance.bif.gz": (27, 52),
    "bif/alarm.bif.gz": (37, 46), "bif/hailfinder.bif.gz": (56, 66), "bif/hepar2.bif.gz": (70, 123),
    "bif/win95pts.bif.gz": (76, 112), "bif/pathfinder.bif.gz": (109, 195), "bif/munin1.bif.gz": (186, 273),
    "bif/andes.bif.gz": (223, 338), "bif/pigs.bif.gz": (441, 592),
    "formats/chest_clinic.net": (8, 8), "formats/golf.net": (8, 9), "formats/benefits.xdsl": (14, 24),
    "formats/dog.bifxml": (5, 4), "formats/CancerOR2.xdsl": (5, 4), "formats/CancerOR2_CPT.xdsl": (5, 4),
    "formats/CancerMAX.xdsl": (5, 4), "formats/IRT5.dne": (6, 5), "formats/LangAss_4.dne": (12, 20),
    "formats/Asia.cmpx": (8, 8), "endorisk/endomcancerlast.bif": (18, 38), "endorisk/endomcancerlast.net": (18, 39),
}  # fmt: skip
TARGETS = {
    "asia": "lung", "child": "Disease", "insurance": "Accident", "alarm": "INTUBATION", "hailfinder": "Scenario",
    "hepar2": "Cirrhosis", "win95pts": "PrtData", "pathfinder": "Fault", "munin1": "DIFFN_SEV", "andes": "GOAL_99",
    "pigs": "p82140988",
}  # fmt: skip
SLOW_IN_PGMPY = ("hailfinder", "win95pts", "pathfinder", "munin1", "andes", "pigs")


def probability(file, target, state, **evidence):
    spec = wb.BayesSpec(network=data_file(f"bayes/{file}"), target=target, evidence=evidence)
    return spec.results.posterior.query("variable == @target and state == @state").probability.item()


def sampled(network, target, findings, cases, seed=0):
    rng = np.random.default_rng(seed)
    states = sample(network, cases, rng)
    chosen = [v for v in rng.permutation(len(network)) if network.names[v] != target][:findings]
    return pd.DataFrame({network.names[v]: np.array(network.states[v])[states[:, v]] for v in chosen})


@pytest.mark.parametrize("file", SIZES)
def test_every_network_opens_whole_and_survives_export(file, tmp_path):
    path = data_file(f"bayes/{file}")
    network, spec = read_network(path), wb.BayesSpec(**wb.BayesSpec.guess(path))
    assert (len(network), sum(map(len, network.parents))) == SIZES[file]
    spec.export_bif(tmp_path / "again.bif")
    again = read_network(tmp_path / "again.bif")
    assert (again.names, again.states, again.parents) == (network.names, network.states, network.parents)
    assert again.labels == network.labels and np.array_equal(again.entries, network.entries)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (
            "Pinball.xdsl",
            "decision nodes 'BusinessDecision', 'Location', 'Setting' and the utility node 'TotalRevenue'",
        ),
        ("CostOfTesting.dne", "decision nodes 'Test', 'Instruction' and the utility nodes 'Benefit'"),
        ("CarCosts.cmpx", "continuous nodes 'maintenance_cost', 'Fuel_price'"),
    ],
)
def test_other_kinds_of_node_are_refused_by_name(file, message):
    with pytest.raises(wb.WhyboardError, match=message):
        read_network(data_file(f"bayes/formats/{file}"))


@pytest.mark.parametrize(
    ("file", "target", "state", "expected"),
    [
        ("formats/chest_clinic.net", "D", "yes", 0.43597),
        ("formats/dog.bifxml", "hear-bark", "true", 0.28312),
        ("formats/CancerOR2.xdsl", "LungCancer", "True", 0.66789),
        ("formats/CancerOR2_CPT.xdsl", "LungCancer", "True", 0.66789),
        ("endorisk/endomcancerlast.bif", "LNM", "yes", 0.08544),
        ("endorisk/endomcancerlast.net", "LNM", "yes", 0.08544),
        (
            "formats/IRT5.dne",
            "Item_1",
            "Right",
            np.dot([0.1, 0.2, 0.4, 0.2, 0.1], [0.9707, 0.9241, 0.8176, 0.6255, 0.3775]),
        ),
    ],
)
def test_published_priors(file, target, state, expected):
    assert probability(file, target, state) == pytest.approx(expected, abs=1e-5)


def test_noisy_max():
    only_smoker = {"Smoker": True, "Genetic": False, "CoalWorker": False, "BadDiet": False}
    assert probability("formats/CancerOR2.xdsl", "LungCancer", "True", **only_smoker) == pytest.approx(0.6139)
    noisy, full = (read_network(data_file(f"bayes/formats/CancerOR2{end}.xdsl")) for end in ("", "_CPT"))
    assert noisy.entries == pytest.approx(full.entries, abs=1e-12)
    # The strengths make Medium the diet without effect, which leaves only the leak.
    for diet, healthy in {"Medium": 0.98, "Bad": 0.98 * 0.65, "Good": 0.98 * 0.33}.items():
        findings = only_smoker | {"Smoker": False, "BadDiet": diet}
        assert probability("formats/CancerMAX.xdsl", "LungCancer", "No", **findings) == pytest.approx(healthy)


def test_agenarisks_own_posteriors():
    scenarios = json.loads(data_file("bayes/formats/Asia.cmpx").read_text())["model"]["dataSets"]
    assert len(scenarios) == 2
    for scenario in scenarios:
        seen = {each["node"]: each["entries"][0]["value"] for each in scenario["observations"]}
        for result in (each for each in scenario["results"] if each["node"] not in seen):
            found = probability("formats/Asia.cmpx", result["node"], "yes", **seen)
            assert found == pytest.approx(result["resultValues"][0]["value"], abs=1e-6)


def test_our_asia_is_the_published_one():
    ours, theirs = read_network({"example": "asia"}), read_network(data_file("bayes/bif/asia.bif.gz"))
    assert (ours.names, ours.parents) == (theirs.names, theirs.parents)
    assert ours.entries == pytest.approx(theirs.entries)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.full] * (n in SLOW_IN_PGMPY)) for n in TARGETS]
)
def test_posteriors_and_impacts_equal_pgmpy(name):
    import gzip

    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    path, target = data_file(f"bayes/bif/{name}.bif.gz"), TARGETS[name]
    peer = VariableElimination(BIFReader(string=gzip.decompress(path.read_bytes()).decode()).get_model())
    seen = sampled(read_network(path), target, 6 if name == "munin1" else 15, 1).iloc[0].to_dict()
    results = wb.BayesSpec(network=path, target=target, evidence=seen).results

    def belief(variable, left_out=None):
        return peer.query(
            [variable], {v: s for v, s in seen.items() if v != left_out}, show_progress=False
        ).values

    for variable, rows in results.posterior.groupby("variable"):
        assert rows.probability.to_numpy() == pytest.approx(belief(variable), abs=1e-6)
    root = np.sqrt(belief(target))
    impacts = [
        np.linalg.norm(root - np.sqrt(belief(target, v))) / np.sqrt(2) for v in results.findings.variable
    ]
    assert results.findings.impact.to_numpy() == pytest.approx(impacts, abs=1e-6)
    assert len(impacts) == len(seen)


def test_the_endorisk_cases_match_the_published_explanations():
    folder = data_file("bayes/endorisk")
    impacts, meta = (
        pd.read_csv(folder / f"iei_{name}.csv.gz", keep_default_na=False) for name in ("impacts", "meta")
    )
    cases = folder / "x_enc_explained.csv.gz"
    results = wb.BayesSpec(
        network=folder / "endomcancerlast.bif", target="LNM", cases=cases, case_states="index"
    ).results
    names = impacts.columns[2:]
    ours = {
        c: results.findings.pivot(index="case", columns="variable", values=c)[names]
        for c in ("impact", "significant", "role")
    }
    assert ours["impact"].shape == (1000, 9)
    assert ours["impact"].to_numpy() == pytest.approx(impacts[names].to_numpy(), abs=1e-8)
    assert results.cases.probability.to_numpy() == pytest.approx(impacts.P_LNM_yes, abs=1e-6)
    assert results.summary.alpha.tolist() == meta.alpha.tolist()
    assert results.summary.threshold.to_numpy() == pytest.approx(meta.theta, abs=1e-6)
    assert ["|".join(names[row]) for row in ours["significant"].to_numpy()] == meta.e_sig_names.tolist()
    has_impact, roles = (
        ours["impact"].to_numpy() > 0,
        meta.conflict_str.str.split("|", expand=True).to_numpy(),
    )
    assert (ours["role"].to_numpy() == np.where(has_impact, roles, "none")).all()
    assert "'instance_id'" in results.text


@pytest.mark.parametrize("name", ["pathfinder", "hailfinder", "child", "andes", "alarm", "insurance", "pigs"])
def test_states_that_pandas_would_misread_stay_states(name, tmp_path):
    path = data_file(f"bayes/bif/{name}.bif.gz")
    cases = sampled(read_network(path), TARGETS[name], 500, 20)
    assert cases.isin(["None", "NA", "true", "TRUE", "1"]).any(axis=None)
    cases.to_csv(tmp_path / "cases.csv", index=False)
    results = wb.BayesSpec(network=path, target=TARGETS[name], cases=tmp_path / "cases.csv").results
    read = results.findings.pivot(index="case", columns="variable", values="state")
    assert (read[cases.columns].to_numpy() == cases.to_numpy()).all()


def test_trivial_findings_are_shown_with_their_size_and_a_missed_half_is_said():
    path = data_file("bayes/bif/alarm.bif.gz")
    cases = sampled(read_network(path), "INTUBATION", 30, 50)
    results = wb.BayesSpec(network=path, target="INTUBATION", cases=cases).results
    assert (results.summary.alpha == 0.001).all()
    assert "Fewer than half of the findings are significant in 50 cases" in results.text
    case = results.findings.query("significant").case.iloc[0]
    text = wb.BayesSpec(network=path, target="INTUBATION", evidence=cases.iloc[case]).results.text
    assert "none lets half of them pass" in text and "% without it" in text


@pytest.mark.full
@pytest.mark.parametrize("findings", [10, 30, 60])
def test_munin1_finishes_and_its_impacts_are_those_of_leaving_out(findings):
    path = data_file("bayes/bif/munin1.bif.gz")
    for seed in range(3):
        case = sampled(read_network(path), "DIFFN_SEV", findings, 1, seed)
        spec = wb.BayesSpec(network=path, target="DIFFN_SEV", evidence=case.iloc[0])
        strongest, whole = spec.results.findings.iloc[0], spec.predictor().predict_proba(case)
        without = spec.predictor().predict_proba(case.drop(columns=strongest.variable))
        assert strongest.impact == pytest.approx(
            np.linalg.norm(np.sqrt(whole) - np.sqrt(without)) / np.sqrt(2), abs=1e-9
        )
