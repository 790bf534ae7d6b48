import pickle

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.shared import ROOT
from whyboard.specs.sources.networks.nodes import Node, assemble
from whyboard.specs.sources.networks.source import read_network

CAR = ROOT / "tests" / "fixtures" / "bayes.bif"


def asia(target, **evidence):
    return wb.BayesSpec(network={"example": "asia"}, target=target, state="yes", evidence=evidence)


def chance(spec, variable=None):
    rows = spec.results.posterior.query("state == 'yes'").set_index("variable")
    return tuple(rows.loc[variable or spec.target, ["prior", "probability"]])


def test_the_three_level_case():
    spec = asia("lung", smoke="no", xray="yes", dysp="yes", asia="yes")
    findings, summary = spec.results.findings, spec.results.summary.iloc[0]
    assert chance(spec) == pytest.approx((0.055, 0.126466), abs=1e-6)
    assert (summary.impact, summary.alpha, summary.threshold) == pytest.approx(
        (0.089638, 0.5, 0.040729), abs=1e-6
    )
    assert findings.variable.tolist() == ["smoke", "xray", "asia", "dysp"]
    assert findings.impact.tolist() == pytest.approx([0.257341, 0.150177, 0.109597, 0.037910], abs=1e-6)
    assert findings[findings.significant].role.tolist() == ["conflicting", "dominant", "conflicting"]
    assert chance(spec, "either") == pytest.approx((0.064828, 0.752472), abs=1e-6)
    assert chance(spec, "tub") == pytest.approx((0.0104, 0.632329), abs=1e-6)
    roles = spec.results.intermediates.set_index(["intermediate", "variable"]).role.to_dict()
    consistent = {
        (middle, v): "consistent" for middle in ("either", "tub") for v in ("smoke", "xray", "asia")
    }
    assert roles == consistent | {("either", "smoke"): "conflicting"}


def test_a_fixed_alpha():
    results = asia("lung", smoke="no", xray="yes", dysp="yes", asia="yes").clone(alpha=0.1).results
    assert results.summary.alpha.item() == 0.1 and results.findings.significant.all()


def test_findings_that_back_each_other_up():
    spec = asia("xray", tub="yes", lung="yes")
    assert chance(spec) == pytest.approx((0.11029, 0.98), abs=1e-6)
    assert spec.results.findings.impact.tolist() == [0, 0]
    assert spec.results.findings.alone.tolist() == pytest.approx([0.733378] * 2, abs=1e-6)
    assert "Tuberculosis = yes and Lung cancer = yes back each other up" in spec.results.text
    assert "back each other" not in asia("lung", smoke="yes", xray="yes").results.text


def test_three_that_back_each_other_up():
    causes = [Node(name, ["yes", "no"], [], np.array([0.1, 0.9])) for name in "abc"]
    network = assemble([*causes, Node("any", ["yes", "no"], "abc", np.array([1.0, 0] * 7 + [0, 1]))])
    spec = wb.BayesSpec(network=network, target="any", evidence=dict.fromkeys("abc", "yes"))
    assert "a = yes, b = yes and c = yes back each other up" in spec.results.text


def test_screened_findings_have_no_role_and_their_screen_is_named():
    results = asia("xray", either="yes", smoke="yes", asia="yes", tub="no").results
    assert results.findings.role.tolist() == ["consistent", "none", "none", "none"]
    assert results.findings.significant.tolist() == [True, False, False, False]
    assert "add nothing, given Cancer or TB = yes" in results.text


def test_an_irrelevant_finding_is_not_significant():
    results = asia("smoke", asia="yes").results
    assert not results.findings.significant.any()
    assert "the same as for an average case" in results.text and "no open path to Smoker" in results.text


def test_dominance_comes_with_the_net_change():
    spec = asia("bronc", smoke="no", asia="yes", xray="yes", dysp="yes")
    assert chance(spec) == pytest.approx((0.45, 0.45896), abs=1e-5)
    assert spec.results.findings.set_index("variable").role["dysp"] == "dominant"
    assert "45.9%: 2% above the 45.0%" in spec.results.text


def test_being_connected_to_both_is_not_being_on_the_path():
    results = asia("lung", smoke="yes").results
    assert results.intermediates.empty and set(results.posterior.variable) == {"lung"}


def test_impossible_findings_are_named_without_the_innocent():
    with pytest.raises(wb.WhyboardError, match=r"together: tub = no, lung = no, either = yes\. "):
        asia("dysp", either="yes", lung="no", tub="no", smoke="yes", xray="no").results.posterior  # noqa: B018


def test_surprise_is_warned_of():
    results = asia("smoke", either="yes", xray="no").results
    assert results.summary.conflict.item() == pytest.approx(np.log2((1 - 0.11029) / 0.02), abs=1e-5)
    assert "surprising together: 44 times rarer" in results.text
    assert "surprising" not in asia("smoke", either="yes", xray="yes").results.text


def test_setting_is_not_seeing():
    setting = asia("smoke").clone(do={"lung": "yes"})
    assert chance(setting)[1] == pytest.approx(0.5) and chance(asia("smoke", lung="yes"))[1] == pytest.approx(
        10 / 11
    )
    assert "takes the prior from 11.0% to 98.0%" in setting.clone(target="xray").results.text


def test_soft_findings_count_by_their_ratio():
    for weights in ({"yes": 0.8, "no": 0.2}, {"NO": 10, "yes": 40}):
        assert chance(asia("lung", smoke=weights))[1] == pytest.approx(0.8 * 0.1 + 0.2 * 0.01)
    hard, soft = (
        asia("lung", xray=value, dysp="yes").results.findings for value in ("yes", {"yes": 1, "no": 0})
    )
    pd.testing.assert_frame_equal(hard.drop(columns="state"), soft.drop(columns="state"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": "lungs"}, "Did you mean 'lung'"),
        ({"target": None}, "`target` is not set"),
        ({"state": "maybe"}, "no state 'maybe' in 'lung'"),
        ({"evidence": {"smokes": "yes"}}, "Did you mean 'smoke'"),
        ({"evidence": {"lung": "yes"}}, "fixes the target"),
        ({"evidence": {"smoke": "yes", "Smoker": "no"}}, "twice"),
        ({"evidence": {"smoke": {"yes": 0.5}}}, "one likelihood for each"),
        ({"evidence": {"smoke": {"yes": 0, "no": 0}}}, "not all 0"),
        ({"evidence": {"smoke": {"yes": -1, "no": 2}}}, "from 0 up"),
        ({"evidence": {"smoke": ["yes"]}}, "must be a state"),
        ({"evidence": {"smoke": "yes"}, "do": {"smoke": "no"}}, "both `evidence` and `do`"),
        (
            {"evidence": {"either": "no"}, "do": {"tub": "yes"}},
            "either = no is impossible in this network under",
        ),
        ({"do": {"lung": "yes"}}, "sets the target"),
        ({"network": 7}, "must be a file's path"),
        ({"network": {"example": "../alarm"}}, "no example network"),
        ({"cases": pd.DataFrame({"id": [1]})}, "No column of `cases` is a variable"),
        ({"cases": pd.DataFrame({"smoke": ["yes", "?"]})}, "Row 1 .* 'smoke'.*`missing`"),
        ({"cases": pd.DataFrame({"smoke": [0]})}, 'case_states = "index"'),
        ({"cases": pd.DataFrame({"smoke": [2]}), "case_states": "index"}, "state number from 0 to 1"),
        ({"cases": pd.DataFrame({"smoke": ["yes"], "Smoker": ["no"]})}, "both stand for"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(wb.WhyboardError, match=message):
        asia("lung").clone(**changes).results.text  # noqa: B018


def test_a_file_of_cases(tmp_path):
    (tmp_path / "cases.csv").write_text(
        "id,fuel,Cranks,Fuel gauge,Lihgts,Battery,Starts\n"
        "SECRET-1, none ,TRUE,1.0,dim,weak,\n"
        "SECRET-2,,,,,,\n"
        "SECRET-3,None,,0,,good,yes\n"
        "SECRET-4,,False,,,,\n"
    )
    spec = wb.BayesSpec(network=CAR, target="Battery", state="flat", cases=tmp_path / "cases.csv")
    results = spec.results
    assert results.summary.error.notna().tolist() == [False, False, True, False]
    assert "Fuel = None, Starts = yes." in results.summary.error[2]
    for case, evidence in {
        0: {"Fuel": "None", "Cranks": True, "Gauge": 1},
        1: {},
        3: {"Cranks": False},
    }.items():
        single = spec.clone(cases=None, evidence=evidence).results
        for name in ("posterior", "findings", "intermediates", "summary"):
            own = results.table(name).query(f"case == {case}").assign(case=0).reset_index(drop=True)
            pd.testing.assert_frame_equal(own, single.table(name), atol=1e-12)
    assert results.cases.probability[1] == pytest.approx(0.05)
    assert results.cases.outcome.fillna("").tolist() == ["weak", "", "good", ""]
    assert results.cases.id[3] == "SECRET-4"
    assert "'id', 'Lihgts'" in results.text and "impossible together: 1 case" in results.text
    assert "next" not in results.tables and "Across the 3 possible of 4 cases" in results.text
    wb.report(spec, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "SECRET" not in page and "Cranks = True" not in page


def test_evidence_goes_before_cases_and_says_so():
    spec = wb.example("bayes")
    assert len(spec.results.summary) == 1 and "Since `evidence` is set" in spec.results.text
    assert len(spec.clone(evidence={}).results.summary) == len(spec.results.cases) == 500


def test_the_predictor_leaves_missing_cells_unobserved():
    spec, patients = wb.example("bayes"), wb.BayesSpec.example_table("bayes")
    predictor = pickle.loads(pickle.dumps(spec.predictor()))
    assert predictor.classes_.tolist() == ["yes", "no"]
    assert predictor.predict_proba(patients)[:, 0] == pytest.approx(spec.results.cases.probability)
    some = pd.DataFrame(
        {"smoke": ["yes", None, None], "either": [None, None, "no"], "tub": [None, None, "yes"]}
    )
    assert predictor.predict_proba(some)[:, 0] == pytest.approx([0.1, 0.055, np.nan], nan_ok=True)


def test_a_comparison_lines_up_the_findings():
    compared = wb.compare(
        asia("lung", smoke="yes", xray="no"), asia("lung", smoke="no", xray="no", dysp="no")
    )
    assert compared.get("headline") == "The findings differ in smoke and dysp."
    assert compared.posterior.state.tolist() == ["no", "yes"]
    assert compared.posterior.probability_first[1] > compared.posterior.probability_second[1]


def test_a_comparison_speaks_of_the_rows_that_its_tables_show():
    ward = asia("lung").clone(cases=pd.DataFrame({"smoke": ["yes", "no"]}))
    text = wb.compare(ward, ward.clone(case=1)).text
    assert "First, case 0: Given 1 finding" in text and "is 10.0%" in text and "is 1.0%" in text


EDGES = [("smoke", "lung"), ("lung", "xray"), ("lung", "dysp"), ("bronc", "dysp")]


@pytest.mark.parametrize("smoothing", [0, 1, 10])
def test_learning_equals_pgmpy(smoothing):
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator, DiscreteMLE

    data = wb.BayesSpec.example_table("bayes").drop(columns=["patient", "asia"]).dropna()
    estimator = (
        DiscreteBayesianEstimator(prior_type="BDeu", equivalent_sample_size=smoothing)
        if smoothing
        else DiscreteMLE()
    )
    theirs = DiscreteBayesianNetwork(EDGES).fit(data.astype(object), estimator=estimator)
    common = {"target": "lung", "state": "yes", "evidence": {"xray": "yes", "dysp": "no", "smoke": "yes"}}
    learned = wb.BayesSpec(network={"edges": EDGES, "data": data, "smoothing": smoothing}, **common)
    given = wb.BayesSpec(network=theirs, **common)
    ours, peers = (
        spec.results.findings.set_index("variable")[["impact", "without"]] for spec in (learned, given)
    )
    pd.testing.assert_frame_equal(ours, peers, atol=1e-12)


def test_a_learned_network_takes_lone_variables_and_is_saved(tmp_path):
    data = wb.BayesSpec.example_table("bayes").assign(visits=[10.0, 9.0, np.nan, 2.0, 2.0] * 100)
    data["smoke"] = pd.Categorical(data.smoke, ["yes", "no"])
    spec = wb.BayesSpec(network={"edges": EDGES, "data": data, "variables": ["visits"]}, target="visits")
    assert spec.results.posterior.state.tolist() == ["2", "9", "10"]
    assert spec.results.posterior.prior.tolist() == pytest.approx([0.5, 0.25, 0.25], abs=0.002)
    assert spec.clone(target="smoke").results.posterior.state.tolist() == ["yes", "no"]
    assert "not in the network: 'asia', 'patient'" in spec.results.text and "empty cells" in spec.results.text
    spec.save(tmp_path / "spec.toml")
    pd.testing.assert_frame_equal(wb.load(tmp_path / "spec.toml").results.posterior, spec.results.posterior)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("lung", "xray"), ("xray", "lung")], "cycle"),
        ([("weight", "lung")], "continuous"),
        ([("patient", "lung")], "500 values"),
        ([("typed", "lung")], "both 'no.' and 'no'"),
    ],
)
def test_what_cannot_be_learned_is_refused(edges, message):
    data = wb.BayesSpec.example_table("bayes").assign(
        weight=np.linspace(50, 90, 500), typed=["no", "no."] * 250
    )
    with pytest.raises(wb.WhyboardError, match=message):
        read_network(wb.BayesSpec(network={"edges": edges, "data": data}).network)


def test_a_pgmpy_model_is_copied_and_saved_beside_the_spec(tmp_path):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork([("A B", "c")])
    cause = TabularCPD("A B", 2, [[0.2], [0.8]], state_names={"A B": ["x, y", 'say "z"']})
    reversed_states = {"c": [True, False], "A B": ['say "z"', "x, y"]}
    model.add_cpds(cause, TabularCPD("c", 2, [[0.1, 0.6], [0.9, 0.4]], ["A B"], [2], reversed_states))
    spec = wb.BayesSpec(network=model, target="c", cases=pd.DataFrame({"A B": ["x, y", None]}), state=True)
    cause.values[:] = 0.5
    spec.save(tmp_path / "spec.toml")
    for each in (spec, wb.load(tmp_path / "spec.toml")):
        assert each.results.cases.probability.tolist() == pytest.approx([0.6, 0.2 * 0.6 + 0.8 * 0.1])


def test_empty_cases_at_either_end_keep_their_numbers(tmp_path):
    (tmp_path / "cases.csv").write_text("smoke,xray\n,\nyes,\n,\n\n")
    chances = asia("lung").clone(cases=tmp_path / "cases.csv").results.cases.probability
    assert chances.tolist() == pytest.approx([0.055, 0.1, 0.055])


def chances_of(tmp_path, text, network=None, target="lung", **more):
    (tmp_path / "cases.csv").write_text(text)
    network = network or {"example": "asia"}
    results = wb.BayesSpec(network=network, target=target, cases=tmp_path / "cases.csv", **more).results
    return results.cases.probability.tolist(), results.text


def cause_of(states):
    """`y` is "yes" with a probability of 0.1 in the first state, 0.2 in the second, and so on."""
    rows = [(n / 10, 1 - n / 10) for n in range(1, len(states) + 1)]
    cause = Node("x", states, [], np.full(len(states), 1 / len(states)))
    return {"network": assemble([cause, Node("y", ["yes", "no"], ["x"], np.ravel(rows))]), "target": "y"}


def test_empty_rows_between_identified_cases_are_no_cases(tmp_path):
    chances, text = chances_of(tmp_path, "id,smoke\nA,yes\n,\nB,\n,\n,\n")
    assert chances == pytest.approx([0.1, 0.055]) and "Left out 3 empty rows" in text


def test_what_r_and_netica_write_for_an_empty_cell_is_one(tmp_path):
    chances, text = chances_of(tmp_path, "smoke,xray,lung\nyes,NA,NA\n*,#N/A,no\n")
    assert chances == pytest.approx([0.1, 0.055]) and "cells that hold '#N/A', '*', 'NA'" in text
    assert chances_of(tmp_path, "smoke\n1\nNA\n", case_states="index")[0] == pytest.approx([0.01, 0.055])


def test_a_marker_that_is_also_a_state_is_never_an_empty_cell(tmp_path):
    assert chances_of(tmp_path, "x\nNA\n", **cause_of(["low", "NA"]))[0] == pytest.approx([0.2])
    with pytest.raises(wb.WhyboardError, match="no state 'NA' in 'y'"):
        chances_of(tmp_path, "x,y\nNA,NA\n", **cause_of(["low", "NA"]))


def test_states_that_differ_only_in_case_stay_apart(tmp_path):
    chances, _ = chances_of(tmp_path, "x\nAaBb\nAaBb\naabb\n", **cause_of(["AaBb", "aabb"]))
    assert chances == pytest.approx([0.1, 0.1, 0.2])


def test_a_thousand_is_not_taken_for_one(tmp_path):
    assert chances_of(tmp_path, 'x,id\n"2,000",a\n', **cause_of(["1", "2000"]))[0] == pytest.approx([0.2])
    with pytest.raises(wb.WhyboardError, match="no state '1,000'"):
        chances_of(tmp_path, 'x,id\n"1,000",a\n', **cause_of(["1", "1000"]))


def test_declared_states_are_matched_as_findings_are():
    data = pd.DataFrame({"x": ["1.0", "1", "NA", "2", "2"], "y": ["YES", "yes", "No", "no", "yes"]})
    options = {"edges": [("x", "y")], "data": data, "smoothing": 0}
    spec = wb.BayesSpec(network=options | {"states": {"x": [2, 1], "y": ["yes", "no"]}})
    assert read_network(spec.network).tables[1].tolist() == [[0.5, 0.5], [1, 0]]
    labels = wb.BayesSpec(network=options | {"data": data.assign(x=["a", "a", "NA", "b", "b"])}, target="y")
    assert "NA is a state of 'x'" in labels.results.text


def test_a_learned_state_that_occurs_once_is_pointed_out():
    data = pd.DataFrame({"x": ["1", "2"] * 15 + ["#DIV/0!"], "y": ["a", "b"] * 15 + ["a"]})
    text = wb.BayesSpec(network={"edges": [("x", "y")], "data": data}, target="y").results.text
    assert "may be a slip, is in 'x'." in text


def test_a_packed_export_reads_back(tmp_path):
    asia("lung").export_bif(tmp_path / "asia.bif.gz")
    assert chance(asia("lung").clone(network=tmp_path / "asia.bif.gz")) == pytest.approx((0.055, 0.055))


def test_the_text_does_not_wait_for_costly_advice(monkeypatch):
    assert "Most informative" in asia("lung", dysp="no").results.text
    monkeypatch.setattr("whyboard.specs.bayes.text.MOST_WORK_UNASKED", 1)
    results = asia("lung", dysp="no").clone(seed=1).results
    assert "ask for the table `next`" in results.text and results.next.variable[0] == "either"
