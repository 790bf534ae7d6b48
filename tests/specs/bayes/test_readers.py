"""One small network, written by hand in every format."""

import gzip
import json
import re
from contextlib import suppress

import numpy as np
import pytest

from tests.shared import AWKWARD_NAMES
from whyboard import WhyboardError
from whyboard.specs.sources.networks.bif import bif_text
from whyboard.specs.sources.networks.nodes import Node, assemble
from whyboard.specs.sources.networks.source import read_network

WET = [0.9, 0.1, 0.8, 0.2, 0.7, 0.3, 0.6, 0.4, 0.5, 0.5, 0, 1]
FLAT = " ".join(map(str, WET))


def agena_node(name, states, rows):
    return {
        "id": name,
        "configuration": {
            "type": "Labelled",
            "states": states,
            "table": {"type": "Manual", "probabilities": rows},
        },
    }


FILES = {
    "rows.bif": """network "a lawn" { property note = "a; b { c"; }
        variable rain { type discrete [ 2 ] { yes, no }; } // a comment
        variable hose { type discrete[3] { full, half, zéro }; property position = (1, 2); }
        variable wet { type discrete [ 2 ] { yes, no }; } /* another
        comment */ probability ( rain ) { table 0.2, 0.8; }
        probability ( hose ) { table 0.1, 0.3, 0.6; }
        probability ( wet | rain, hose ) { (no, zéro) 0, 1; (yes, full) 0.9, 0.1; (yes, half) .8, 2e-1;
        (yes, zéro) 0.7, 0.3; (no, full) 0.6, 0.4; default 0.5, 0.5; }""",
    "table.bif": """network "lawn" { }
        variable "rain" { type discrete[2] { "yes" "no" }; }
        variable "hose" { type discrete[3] { "full" "half" "zéro" }; }
        variable "wet" { type discrete[2] { "yes" "no" }; }
        probability ( "rain" ) { table 0.2 0.8 ; } probability ( "hose" ) { table 0.1 0.3 0.6 ; }
        probability ( "wet" "rain" "hose" ) { table 0.9 0.8 0.7 0.6 0.5 0 0.1 0.2 0.3 0.4 0.5 1 ; }""",
    "lawn.net": """class lawn { HR_Desc = "100% { made up";
        discrete node rain { states = ("yes" "no"); } node hose { states = ("full" "half" "zéro"); }
        node wet { states = ("yes" "no"); }
        potential (rain) { data = (0.2 0.8); } potential (hose |) { data = (0.1 0.3 0.6); }
        potential (wet | rain hose) { data = (((0.9 0.1)(0.8 0.2)(0.7 0.3)) % rain = yes
        ((0.6 0.4)(0.5 0.5)(0 1))); } }""",
    "lawn.dne": """// ~->[DNET-1]->~
        bnet lawn { visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
        node rain { kind = NATURE; discrete = TRUE; states = (yes, no); parents = (); probs = (0.2, 0.8); };
        node hose { kind = NATURE; statetitles = ("full", "half", "zéro"); probs = (0.1, 0.3, 0.6); };
        node NOTE1 { kind = CONSTANT; discrete = FALSE; title = "A caption"; };
        node wet { kind = NATURE; states = (yes, no); parents = (rain, hose); probs = // yes no
        (((0.9, 0.1), (0.8, 0.2), (0.7, 0.3)), ((0.6, 0.4), (0.5, 0.5), (0, 1))); }; };""",
    "lawn.xml": f"""<?xml version="1.0"?><!DOCTYPE BIF [<!ELEMENT BIF ( NETWORK )*>]><BIF VERSION="0.3"><NETWORK>
        <VARIABLE TYPE="nature"><NAME>rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
        <VARIABLE><NAME>hose</NAME><OUTCOME>full</OUTCOME><OUTCOME>half</OUTCOME><OUTCOME>zéro</OUTCOME></VARIABLE>
        <VARIABLE><NAME>wet</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
        <DEFINITION><FOR>rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
        <DEFINITION><FOR>hose</FOR><TABLE>0.1 0.3 0.6</TABLE></DEFINITION>
        <DEFINITION><FOR>wet</FOR><GIVEN>rain</GIVEN><GIVEN>hose</GIVEN><TABLE>{FLAT}</TABLE></DEFINITION>
        </NETWORK></BIF>""",
    "lawn.xdsl": f"""<?xml version="1.0" encoding="ISO-8859-1"?><smile><nodes>
        <cpt id="rain"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
        <cpt id="hose"><state id="full"/><state id="half"/><state id="zéro"/>
        <probabilities>0.1 0.3 0.6</probabilities></cpt>
        <cpt id="wet"><state id="yes"/><state id="no"/><parents>rain hose</parents>
        <probabilities>{FLAT}</probabilities></cpt></nodes></smile>""",
    "lawn.cmpx": json.dumps({"model": {"networks": [{
        "id": "lawn",
        "nodes": [
            agena_node("rain", ["yes", "no"], [[0.2], [0.8]]),
            agena_node("hose", ["full", "half", "zéro"], [[0.1], [0.3], [0.6]]),
            agena_node("wet", ["yes", "no"], [WET[::2], WET[1::2]]),
        ],
        "links": [{"parent": "rain", "child": "wet"}, {"parent": "hose", "child": "wet"}],
    }]}}),
}  # fmt: skip


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network(tmp_path / name)

    return read


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_network_however_it_is_saved(name, read):
    text = FILES[name]
    forms = {
        name: text,
        "accents.txt": text.replace("é", "e\u0301", 1),
        "renamed.txt": text.replace("\n", "\r\n").encode("cp1252"),
        f"{name}.gz": gzip.compress(text.encode("utf-16")),
    }
    for network in map(read, forms, forms.values()):
        assert (network.names, network.parents) == (("rain", "hose", "wet"), ((), (), (0, 1)))
        assert network.states[1] == ("full", "half", "zéro")
        assert network.entries == pytest.approx([0.2, 0.8, 0.1, 0.3, 0.6, *WET])


def changed(name, *pairs):
    text = FILES[name]
    for old, new in zip(pairs[::2], pairs[1::2]):
        assert old in text
        text = text.replace(old, new)
    return name, text


def test_a_full_table_is_read_in_any_order_and_spacing(read):
    rows = changed("rows.bif", "default 0.5, 0.5", "( no,half ) 0.5,\n 0.5")
    assert read(*rows).tables[2].ravel() == pytest.approx(WET)


def test_deterministic_and_ranged_nodes(read):
    outcomes = "<resultingstates>yes yes yes yes no no</resultingstates></deterministic>"
    genie = changed(
        "lawn.xdsl",
        '<cpt id="wet"',
        '<deterministic id="wet"',
        f"<probabilities>{FLAT}</probabilities></cpt>",
        outcomes,
    )
    table = re.search(r"probs = //.*\)\)\)", FILES["lawn.dne"], re.DOTALL)[0]
    netica = changed("lawn.dne", table, "functable = ((yes, yes, #0), (yes, no, no))")
    ranged = changed(
        "lawn.dne",
        table,
        "functable = (0, 1, 4.9, 2, 5, 9)",
        "states = (yes, no); parents = (rain",
        "discrete = FALSE; levels = (0, 5, INFINITY); parents = (rain",
    )
    for file in (genie, netica, ranged):
        assert read(*file).tables[2][..., 0].tolist() == [[1, 1, 1], [1, 0, 0]]
    assert read(*ranged).states[2] == ("0 to 5", "5 to INFINITY")
    intervals = changed(
        "lawn.net", '("full" "half" "zéro")', '("" "" ""); subtype = interval; state_values = (0 1 2 4)'
    )
    assert read(*intervals).states[1] == ("0 to 1", "1 to 2", "2 to 4")


def test_what_is_rescaled_or_left_out_is_noted(read):
    network = read(*changed("rows.bif", "0.1, 0.3, 0.6", "0.33, 0.33, 0.33"))
    assert network.tables[1] == pytest.approx([1 / 3] * 3) and "'hose'" in network.notes[0]
    assert "'NOTE1'" in read("lawn.dne", FILES["lawn.dne"]).notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("rows.bif", "default 0.5, 0.5;", ""), "'wet', the row for rain = no, hose = half is missing"),
        (("rows.bif", "0.9, 0.1", "0.9, 0.3"), "rain = yes, hose = full sums to 1.2"),
        (("rows.bif", "0.9, 0.1", "1.1, -0.1"), "negative"),
        (("rows.bif", "0.9, 0.1", "0.9, x"), "not a number"),
        (("rows.bif", "0.9, 0.1", "0,9, 0,1"), "2 numbers"),
        (("rows.bif", "0.9, 0.1", "0.9", ".8,", "0.1, .8,"), r"row \(yes, full\) needs 2 numbers"),
        (("rows.bif", "(no, full)", "(no)"), "needs 2 states"),
        (("lawn.net", "HR_Desc", "{" * 60), "limit of 50 nested"),
        (("lawn.xml", "<NETWORK>", "<" * 1_000_001), "limit of 1,000,000 tags"),
        (("rows.bif", "(no, full)", "(yes, full)"), "two differing rows"),
        (("rows.bif", "(no, full)", "(no, ful)"), "Did you mean 'full'"),
        (("rows.bif", "( rain ) { table", "( rain | wet ) { default"), "cycle: .*rain → wet"),
        (("rows.bif", "probability ( hose ) { table 0.1, 0.3, 0.6; }", ""), "'hose' has no table"),
        (("rows.bif", "discrete[3] { full, half, zéro }", "continuous"), "continuous node 'hose'"),
        (("rows.bif", "0.5, 0.5; }", "0.5"), "Line 7"),
        (("lawn.net", "discrete node", "continuous node"), "continuous node 'rain'"),
        (("lawn.net", "node hose", "decision hose"), "decision node 'hose'"),
        (("lawn.net", "(0 1)", ""), "has 10 numbers, but needs 6 rows of 2"),
        (("lawn.dne", "node wet", "nod wet"), "Cannot read 'nod wet'"),
        (("lawn.dne", "(0, 1)", "(*, *)"), "is missing"),
        (("lawn.dne", "discrete = TRUE", "discrete = FALSE"), "continuous node 'rain'"),
        (("lawn.xml", '"nature"', '"decision"'), "decision node 'rain'"),
        (
            ("lawn.xml", "<!ELEMENT BIF ( NETWORK )*>", '<!ENTITY e "rain">', "<FOR>rain", "<FOR>&e;"),
            "entities",
        ),
        (("lawn.xdsl", "</nodes>", '<equation id="mm"/></nodes>'), "continuous node 'mm'"),
        (("lawn.xdsl", 'id="wet"', 'id="wet" dynamic="plate"'), "temporal node 'wet'"),
        (("lawn.cmpx", '{"networks"', '{"links": [1], "networks"'), "links several networks"),
    ],
)
def test_faults_are_named(change, message, read):
    with pytest.raises(WhyboardError, match=f"^{change[0]}: .*{message}"):
        read(*changed(*change))


def test_a_huge_table_is_refused_before_it_is_made(read):
    names = [f"v{n}" for n in range(29)]
    variables = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}\n" for name in names)
    with pytest.raises(WhyboardError, match="past the limit"):
        read("huge.bif", f"{variables} probability ( v0 | {', '.join(names[1:])} ) {{ default 0.5, 0.5; }}")


def test_any_name_survives_export(read):
    names = [*AWKWARD_NAMES, "A B", "a,b", "a|b", "(a)", "a;b", 'a"b', "a\\", "http://a", "/*", "table", "é"]
    nodes = [
        Node(
            name,
            [name, "other"],
            names[n - 1 : n] if n else [],
            np.array([0.25, 0.75] * (2 if n else 1)),
            f"{name}?",
        )
        for n, name in enumerate(names)
    ]
    network = assemble(nodes)
    again = read("again.bif", bif_text(network))
    assert (again.names, again.states, again.parents, again.labels) == (
        network.names,
        network.states,
        network.parents,
        network.labels,
    )


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_network_or_a_message(name, read):
    rng, tokens = np.random.default_rng(0), re.findall(r"\s+|[\w.]+|.", FILES[name])
    strangers = [*tokens, "", "", "nan", "1e999", "-1", "9" * 30, "null", "[]", "{}", "\\", "\0", "²"]
    for _ in range(500):
        damaged = list(tokens)
        for place in rng.integers(len(tokens), size=rng.integers(1, 3)):
            damaged[place : place + rng.choice([1, 1, 1, 3, 12])] = [strangers[rng.integers(len(strangers))]]
        with suppress(WhyboardError):
            assert all(np.allclose(table.sum(axis=-1), 1) for table in read(name, "".join(damaged)).tables)
