import networkx as nx
import pytest

import whyboard as wb
from tests.specs.discovery.helpers import collider, lines, once
from whyboard.specs.discovery import export
from whyboard.specs.sources.graphs import read_edges


def test_edges_are_classed_as_in_the_paper():
    results = once(collider(), reference=[("A", "B"), ("B", "C"), ("D", "C")])
    found = {(e.source, e.target): (e.verdict, e.indirect) for e in results.edges.itertuples()}
    assert found == {
        ("A", "C"): ("incorrect", True),
        ("B", "C"): ("correct", False),
        ("C", "D"): ("incorrect", False),
    }
    assert results.evaluation.iloc[0, 1:].tolist() == pytest.approx([1, 0, 2, 1 / 3, 1 / 3])
    occurrence = results.occurrence.set_index(["source", "target"])
    assert occurrence.occurrence.to_dict() == {("A", "B"): 0, ("B", "C"): 1, ("D", "C"): 1, ("A", "C"): 1}
    assert occurrence.indirect["A", "C"]


def test_open_marks_are_semi_correct_unless_they_contradict():
    results = once(collider(), algorithm="fci", reference=[("A", "C"), ("C", "B"), ("C", "D"), ("A", "D")])
    assert dict(zip(results.edges.source, results.edges.verdict)) == {
        "A": "semi-correct",
        "B": "incorrect",
        "C": "correct",
    }
    assert results.evaluation.iloc[0, 1:].tolist() == pytest.approx([1, 1, 1, 2 / 3, 2 / 4])


def test_the_mean_over_resamples_agrees_with_each_edges_occurrence():
    results = once(collider(40), reference=[("A", "C"), ("B", "C"), ("C", "D")], resamples=50)
    mean, occurrence = results.evaluation.set_index("graph").loc["resamples"], results.occurrence
    assert 0 < mean.recall < 1
    for name in ("correct", "semi_correct", "incorrect"):
        assert mean[name] == pytest.approx(occurrence[name].sum())
    assert occurrence.occurrence.sum() == pytest.approx(results.pairs.frequency.sum())


def test_sem_recovers_edges_deleted_from_a_true_model():
    recovery = once(collider(), reference=[("A", "C"), ("B", "C"), ("C", "D")]).recovery
    assert recovery.deleted.tolist() == [1, 1, 1, 2, 2, 2]
    assert recovery.additions[:3].tolist() == [1, 1, 1]
    assert once(collider(), reference=[("A", "C"), ("C", "A")]).recovery.empty


def test_the_example_shows_what_knowledge_and_the_second_visit_add():
    results = wb.example("discovery").results
    assert "1,008 at 'm0', 266 at 'm24'" in results.text
    study = results.study.set_index(["knowledge", "algorithm"])
    assert (study.precision["spec"] > study.precision["none"]).all()
    assert (study.recall["visits"] > study.recall["spec"])[["boss", "fges", "sem"]].all()
    assert study.correct["none"].idxmin() in ("fci", "sem")
    assert study.loc["visits", "boss"][["correct", "incorrect"]].tolist() == [7, 0]
    assert study.mean_recall["visits", "boss"] == results.evaluation.recall[1]


def test_two_analyses_are_compared_edge_by_edge():
    first = wb.DiscoverySpec(data=collider(), resamples=0)
    compared = wb.compare(first, first.clone(algorithm="fci", variables=["A", "C", "D"]))
    assert compared.edges.change.tolist() == ["only first", "other marks", "other marks"]
    assert "B --> C becomes no edge" in compared.text


def test_exports(tmp_path):
    spec = wb.DiscoverySpec(
        data=collider().rename(columns={"A": "age at entry"}).assign(Z=collider(seed=1).A), resamples=5
    )
    arrows = {("age at entry", "C"), ("B", "C"), ("C", "D")}
    (tmp_path / "graph.txt").write_text(spec.export("tetrad"))
    assert set(read_edges(str(tmp_path / "graph.txt"), spec.results.get("dataset").names, "column")) == arrows
    graph = spec.export("networkx", graph="whole")
    assert (set(graph.edges), list(nx.isolates(graph))) == (arrows, ["Z"])
    assert spec.export("dagitty").startswith("dag {")
    with pytest.raises(wb.WhyboardError, match="Did you mean 'dot'"):
        spec.export("DOT")
    edges = spec.clone(algorithm="fci").results.edges.replace({"B": 'say "b"'})
    assert "C --> D" in lines(edges)
    assert '"say \\"b\\"" -> "C" [dir=both, arrowtail=odot, arrowhead=normal];' in export.dot([], edges)
    assert '"age at entry" @-> "C"' in export.dagitty([], edges)
