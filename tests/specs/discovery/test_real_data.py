import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.shared import data_file
from tests.specs.discovery.helpers import joined, lines, once

both_scores = pytest.mark.parametrize("algorithm", ["boss", "fges"])


def file(name):
    return data_file(f"discovery/{name}")


def arrows(text):
    return {pair.replace(">", " --> ") for pair in text.split()}


@both_scores
@pytest.mark.parametrize("resamples", [0, 100])
def test_airfoil(algorithm, resamples):
    files = {
        "data": file("airfoil-self-noise.continuous.txt"),
        "knowledge": file("airfoil-self-noise.knowledge.txt"),
    }
    assert lines(once(**files, algorithm=algorithm, resamples=resamples).edges) == arrows(
        "Attack>Displacement Chord>Displacement Attack>Frequency Chord>Frequency Velocity>Frequency "
        "Attack>Pressure Chord>Pressure Velocity>Pressure Frequency>Pressure Displacement>Pressure"
    )


@both_scores
def test_cites(algorithm):
    files = {"covariance": file("cites.cov.txt"), "knowledge": file("cites.knowledge.txt")}
    expected = arrows(
        "ABILITY>GPQ ABILITY>PREPROD GPQ>QFJ PREPROD>CITES QFJ>CITES QFJ>PUBS SEX>PUBS CITES>PUBS"
    )
    assert lines(once(**files, algorithm=algorithm).edges) == expected
    assert lines(once(**files, algorithm=algorithm, penalty=1).edges) == expected | arrows("ABILITY>CITES")


def test_the_findings_on_cites_name_what_the_consensus_lacks_and_its_doubtful_arrow():
    text = wb.DiscoverySpec(
        covariance=file("cites.cov.txt"), knowledge=file("cites.knowledge.txt")
    ).results.text
    assert "also finds 5 edges that too few resamples have: QFJ --> PUBS (54%)" in text
    assert "CITES, but the resamples disagree" in text
    assert text.count("disagree") == 1


@pytest.mark.parametrize(
    ("algorithm", "counts"),
    [("boss", [6, 0, 13]), ("fges", [5, 0, 15]), ("fci", [1, 1, 12]), ("sem", [5, 0, 16])],
)
def test_sachs_comes_out_as_the_docs_say(algorithm, counts):
    files = {
        "data": file("sachs.2005.continuous.txt"),
        "reference": file("sachs.2005.ground.truth.graph.txt"),
    }
    assert wb.DiscoverySpec(**files, algorithm=algorithm).results.evaluation.iloc[0, 1:4].tolist() == counts


def test_sachs_with_its_interventions_and_with_its_graph_required():
    mixed = once(
        file("sachs.2005.continuous.discrete.experimental.mixed.maximum.2.txt"),
        knowledge=file("tiers.knowledge.txt"),
    )
    assert "'cd3_cd28' is collinear with 'b2camp', 'pma'" in mixed.text
    assert "u0126 --> mek" in lines(mixed.edges)
    files = {
        "knowledge": file("sachs.2005.knowledge.txt"),
        "reference": file("sachs.2005.ground.truth.graph.txt"),
    }
    assert once(file("sachs.2005.continuous.txt"), **files).evaluation.correct[0] == 20


def test_ad_data_is_one_chain():
    table = pd.read_csv(file("ad_data.csv")).copy().assign(APOE4=lambda t: t.Genotype.str.count("4"))
    variables = ["age", "male", "APOE4", "Ab_42", "p_tau", "tau", "Class"]
    chain = {"APOE4 --- Ab_42", "Ab_42 --- Class", "Class --- tau", "p_tau --- tau", "age --- tau"}
    assert lines(once(table, variables=variables, algorithm="fges").edges) == chain
    assert frozenset(["tau", "p_tau"]) in joined(once(file("ad_data.csv")).edges)


def test_pbcseq_at_two_visits():
    assays = ["bili", "ast", "platelet", "albumin", "protime"]
    table = pd.read_csv(file("pbcseq.csv"))
    table[assays] = np.log(table[assays])
    visits = {"start": {"at": 0}, "later": {"at": 730, "within": 90}}
    spec = wb.DiscoverySpec(
        data=table,
        subject="id",
        visit="day",
        visits=visits,
        variables=[*assays, "trt", "age", "sex"],
        complete=True,
    )
    assert spec.results.summary.rows[0] == 186
    assert {f"{name}@start --> {name}@later" for name in assays[:3]} <= lines(spec.results.edges)
    assert not any("trt" in pair for pair in joined(spec.results.edges))
    as_published = once(**wb.DiscoverySpec.guess(file("pbcseq.csv")) | {"visits": visits}, resamples=10)
    assert "bili@start --> bili@later" in lines(as_published.edges)


def test_oasis_and_its_traps():
    results = once(
        **wb.DiscoverySpec.guess(file("oasis_longitudinal.csv")) | {"visits": {"first": 1}},
        variables=["M/F", "Hand", "Age", "EDUC", "SES", "MMSE", "CDR", "eTIV", "nWBV", "ASF"],
        resamples=100,
    )
    assert "constant: 'Hand'" in results.text
    assert "'eTIV' is collinear with 'ASF'" in results.text
    assert joined(results.edges) >= set(
        map(frozenset, [("M/F", "ASF"), ("Age", "nWBV"), ("MMSE", "CDR"), ("EDUC", "SES")])
    )


def test_college_plans_and_auto_mpg():
    assert {"sex --> pe", "ses --> pe", "pe --> cp"} <= lines(
        wb.DiscoverySpec(data=file("college-plans.discrete.txt")).results.edges
    )
    cars = wb.DiscoverySpec(
        data=file("auto-mpg.data.mixed.max.3.categories.txt"), knowledge=file("auto-mpg.knowledge.txt")
    )
    assert arrows("weight>mpg modelyear>mpg cylinders>displacement horsepower>acceleration") <= lines(
        cars.results.edges
    )
    assert "whole numbers: 'origin'." in cars.results.text


def test_abalones_unknown_names_are_all_reported():
    with pytest.raises(wb.WhyboardError, match="'ShkW', 'ShlW', 'VisW', 'WhW', 'Len', 'Hei'"):
        once(file("abalone.mixed.maximum.3.txt"), knowledge=file("abalone.knowledge.txt")).edges  # noqa: B018


def test_a_table_of_low_rank_and_one_without_a_complete_row():
    buildings = once(file("residential-building.continuous.txt"))
    assert buildings.summary.variables[0] <= 77
    assert "Left out as collinear" in buildings.text
    patients = file("myocarcial-infaraction-complications.continuous.txt")
    assert "identifiers or free text: 'C1'" in once(patients).text
    assert len(once(patients).edges) > 30
    with pytest.raises(wb.WhyboardError, match="`complete` kept 0 of 1,700"):
        once(patients, complete=True, variables=[f"C{n}" for n in range(2, 125)]).edges  # noqa: B018
