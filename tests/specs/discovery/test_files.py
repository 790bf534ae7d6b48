"""Knowledge files and covariance matrices."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyboard as wb
from tests.specs.discovery.helpers import COLLIDER, collider, lines, once
from whyboard.specs.sources.covariance import read_covariance
from whyboard.specs.sources.knowledge import KnowledgeFile, read_knowledge

KNOWLEDGE = "/knowledge\naddtemporal\n\n1* A B\n2 C\n3 D\n\nforbiddirect\nA D\n\nrequiredirect\nC D\n"
COVARIANCE = "1500\nA B C\n1.0\n.25 2.0\n-.5 0.3 1.5\n"
MATRIX = [[1, 0.25, -0.5], [0.25, 2, 0.3], [-0.5, 0.3, 1.5]]


def written(folder, text, encoding="utf-8"):
    path = folder / "file.txt"
    path.write_bytes(text.encode(encoding, "replace"))
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (KNOWLEDGE, "utf-8-sig"),
        (KNOWLEDGE.replace("\n", "\r\n").replace(" ", "\t"), "utf-16"),
        (KNOWLEDGE.replace(" ", ", ").replace("addtemporal", "AddTemporal  "), "utf-8"),
        ("What we know so far\n// a remark\n" + KNOWLEDGE.replace("/knowledge\n", ""), "cp1252"),
        (KNOWLEDGE.replace("1* A B\n2 C\n3 D", '2 D\n0* A\n1 "C"\n0 B'), "utf-8"),
    ],
)
def test_knowledge_as_people_save_it(tmp_path, text, encoding):
    expected = KnowledgeFile((("A", "B"), ("C",), ("D",)), (0,), (("A", "D"),), (("C", "D"),))
    assert read_knowledge(written(tmp_path, text, encoding)) == expected


def test_groups_wildcards_and_a_tier_that_causes_only_the_next(tmp_path):
    text = "addtemporal\n1- x*\n2 C\n3 D\nrequiredgroup\nx1 x2\nC\n"
    table = collider().rename(columns={"A": "x1", "B": "x2"})
    prior = once(table, knowledge=written(tmp_path, text)).get("prior")
    assert prior.tiers == (("x1", "x2"), ("C",), ("D",))
    assert np.argwhere(prior.knowledge.forbidden).tolist() == [[2, 1], [3, 1]]
    assert np.argwhere(prior.knowledge.required).tolist() == [[2, 0], [3, 0]]


def test_the_columns_tell_names_from_comments_and_from_each_other(tmp_path):
    text = "addtemporal\n1 MR delay A B # the first\n2 %fat\nforbiddirect\n% a remark\n%fat --> A\n#kids MR delay\n"
    columns = ["MR Delay", "A", "B", "AB", "%fat", "#kids"]
    assert read_knowledge(written(tmp_path, text), columns) == KnowledgeFile(
        (("MR delay", "A", "B"), ("%fat",)), (), (("%fat", "A"), ("#kids", "MR delay"))
    )


def test_only_the_star_is_special_in_a_pattern_and_letter_case_is_forgiven():
    table = collider().rename(columns={"A": "Ab[1]", "B": "Ab[2]"})
    assert once(table, tiers=[["ab[*]"], ["C"]]).get("prior").tiers == (("Ab[1]", "Ab[2]"), ("C",))


def test_tiers_replace_those_of_the_file_and_edges_add_to_its(tmp_path):
    results = once(
        collider(), knowledge=written(tmp_path, KNOWLEDGE), tiers=[["C"], ["A"]], required=[("B", "A")]
    )
    assert {"C --> A", "C --> D", "B --> A"} <= lines(results.edges)
    assert "takes the place" in results.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B\n1,2\n", "not a Tetrad knowledge file"),
        ("addtemporal\nA B\n", "Line 2"),
        ("forbiddirect\nA B C\n", "in quotes"),
        ("addtemporl\n1 A\nforbiddirect\n", "Line 2"),
        pytest.param("addtemporal\n" + "".join(f"{n}- A\n" for n in range(1001)), "1,001 tiers", id="tiers"),
        ("forbiddengroup\nA B\n", "no line of effects"),
    ],
)
def test_broken_knowledge_says_where(tmp_path, text, message):
    with pytest.raises(wb.WhyboardError, match=message):
        read_knowledge(written(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        COVARIANCE,
        "/covariance\n" + COVARIANCE.replace(" ", "\t").replace("\n", "\r\n"),
        "From the second study\n\n" + COVARIANCE.replace("1500", "1,500").replace("-", "−"),
        "1500;;\nA;B;C\n1,0;;\n0,25;2,0;\n-0,5;0,3;1,5\n",
        '1500,,\n"A","B","C"\n1,.25,-.5\n.25,2,.3\n-.5,.3,1.5\n',
    ],
)
def test_tetrads_covariance_as_people_save_it(tmp_path, text):
    path = written(tmp_path, text)
    read = read_covariance(str(path))
    assert (read.names, read.rows, read.matrix.tolist()) == (("A", "B", "C"), 1500, MATRIX)
    assert wb.DiscoverySpec.guess(path) == {"covariance": path}


def test_a_table_under_a_year_or_too_large_for_a_matrix_is_taken_for_data(tmp_path, monkeypatch):
    path = written(tmp_path, "2024\n" + collider(30).to_csv(index=False))
    assert wb.DiscoverySpec.guess(path) == {"data": path}
    monkeypatch.setattr("whyboard.specs.sources.covariance.LARGEST_FILE", 100)
    assert wb.DiscoverySpec.guess(path) == {"data": path}


def test_a_matrix_gives_the_graph_of_its_rows(tmp_path):
    table = collider()
    table.cov().iloc[::-1].to_csv(tmp_path / "labelled.csv")
    table.corr().where(np.tri(4, dtype=bool)).to_excel(tmp_path / "triangle.xlsx", index=False)
    table.cov().iloc[::-1].assign(name=list("dcba"), remark="fine").to_csv(
        tmp_path / "aside.csv", index=False
    )
    for source in (
        table.cov(),
        *(tmp_path / name for name in ("labelled.csv", "aside.csv", "triangle.xlsx")),
    ):
        results = once(covariance=source, sample_size=2000, resamples=10)
        assert lines(results.edges) == COLLIDER
        pd.testing.assert_frame_equal(results.effects, once(table).effects)
    wb.DiscoverySpec(covariance=table.cov(), sample_size=2000).save(tmp_path / "spec.toml")
    assert lines(wb.load(tmp_path / "spec.toml").results.whole) == COLLIDER
    assert (
        "'S' is collinear with 'A', 'D'"
        in once(covariance=table.assign(S=table.A + table.D).cov(), sample_size=99).text
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("50\nA B\n1\n", "names 2 variables"),
        ("50\nA B\n1\nx 1\n", "'x' in line 4"),
        ("50\nA B\n1\n2 1\n", "beyond 1"),
        ("50\nA B\n1 .2\n.5 1\n", "differs above and below"),
        ("50\nA B C\n1\n.9 1\n-.9 .9 1\n", "No data can have"),
        ("50\nA A\n1\n0 1\n", "more than once"),
        ("A,B\n1,0\n0,1\n", "set `sample_size`"),
        ("A,B\n1,0\n0,1\n2,2\n", "as `data`"),
        pytest.param("50\n" + " ".join(f"x{n}" for n in range(3001)) + "\n1\n", "limit is 3,000", id="wide"),
        ("3\nA B\n1\n0 1\n", "at least 10"),
    ],
)
def test_a_broken_matrix_says_why(tmp_path, text, message):
    with pytest.raises(wb.WhyboardError, match=message):
        once(covariance=written(tmp_path, text)).edges  # noqa: B018


@pytest.mark.parametrize(
    ("parameter", "clean"),
    [("knowledge", KNOWLEDGE), ("covariance", COVARIANCE)],
    ids=["knowledge", "covariance"],
)
@settings(max_examples=150)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 80), st.integers(0, 4), st.text('\n\t ,;"*-.0129eAD[é\x00', max_size=4)),
        max_size=4,
    )
)
def test_any_damage_gives_a_result_or_a_message(tmp_path, parameter, clean, edits):
    text = clean
    for place, length, insertion in edits:
        text = text[: place % len(clean)] + insertion + text[place % len(clean) + length :]
    with suppress(wb.WhyboardError):
        results = once(
            collider(50) if parameter == "knowledge" else None, **{parameter: written(tmp_path, text)}
        )
        assert results.text
