"""Why a Bayesian network predicts what it does: the parameters."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pandas as pd

from whyboard.specs.base import Spec
from whyboard.specs.bayes import example
from whyboard.specs.bayes.comparison import comparison
from whyboard.specs.bayes.inputs import NO_CASE
from whyboard.specs.bayes.predictor import Predictor
from whyboard.specs.bayes.text import pipeline
from whyboard.specs.settings import Choice, Integer, Lookup, Name, Number, wrong
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.guessing import named_like
from whyboard.specs.sources.networks.source import NetworkInput, read_network, write_bif
from whyboard.specs.sources.table_options import TableInput
from whyboard.specs.values import Entries, FilePath, freeze


def _as_state(value: Any) -> str:
    """`True` and `1` will do for "True" and "1"."""
    if not isinstance(value, str | int | float):
        raise wrong("a state", value)
    return cell_text(value)


class State(Name):
    def convert(self, value: Any, folder: Path | None) -> Any:
        return _as_state(freeze(value))


class States(Lookup):
    """Variables to states. An empty value means unobserved, so that a row of a table will do."""

    def convert(self, value: Any, folder: Path | None) -> Any:
        value = value.dropna().to_dict() if isinstance(value, pd.Series) else value
        given = super().convert(value, folder).items()
        return Entries(
            {name: self.one(each) for name, each in given if each not in (None, "") and each == each}
        )

    def one(self, value: Any) -> Any:
        return _as_state(value)


class Evidence(States):
    def one(self, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return super().one(value)
        weights = list(value.values())
        if not all(isinstance(w, int | float) and 0 <= w < 1e300 for w in weights) or not math.fsum(weights):
            raise wrong("likelihoods from 0 up, not all 0, for a soft finding", dict(value))
        return Entries({state: float(weight) for state, weight in value.items()})


class BayesSpec(Spec):
    """A prediction of a Bayesian network, explained in three levels."""

    kind = "bayes"
    pipeline = pipeline
    comparison = comparison

    network = NetworkInput(
        label="Network",
        doc="A BIF, XMLBIF, Hugin, GeNIe, Netica or AgenaRisk file; a pgmpy model; or { edges, data } to learn it.",
    )
    target = Name(label="Target", doc="The variable to explain.", choices="variable_choices")
    state = State(label="State", doc="The one to speak of. Unset: the likeliest.", choices="state_choices")
    evidence = Evidence(
        label="Evidence",
        doc="Variables to a state, or to { state = likelihood } for a soft finding. It goes before `cases`.",
        hidden=True,
    )
    do = States(label="Interventions", doc="Variables to the state that is forced on them.", hidden=True)
    cases = TableInput(label="Cases", doc="A table with one row a case. An empty cell means unobserved.")
    case_states = Choice(
        "name",
        {"name": "State names", "index": "State numbers, from 0"},
        label="Cells of the cases",
        doc="`index` if `cases` holds state numbers from 0.",
        advanced=True,
    )
    case = Integer(
        0,
        bounds=(NO_CASE, None),
        label="Case",
        doc="The row of `cases`, from 0, that the dashboard explains while `evidence` is empty; -1 for none.",
        hidden=True,
    )
    alpha = Number(
        above=0,
        bounds=(None, 1),
        label="Alpha",
        doc="Sets the threshold of significance. Unset: the largest that lets half of the findings pass.",
        advanced=True,
    )

    def predictor(self) -> Predictor:
        """The target's posterior for any table of cases, without the explanations."""
        return Predictor(self.results.get("model"), self.case_states == "index")

    def export_bif(self, path: str | Path) -> None:
        """Write the network as it was read or learned, without interventions."""
        write_bif(self.results.get("original"), Path(FilePath.of(path)))

    @classmethod
    def example(cls) -> Self:
        return cls(
            title="Is it lung cancer? (the Asia network, with simulated patients)",
            network={"example": "asia"},
            target="lung",
            state="yes",
            evidence={"smoke": "no", "xray": "yes", "dysp": "yes", "asia": "yes"},
            cases={"example": "bayes"},
        )

    @classmethod
    def larger_example(cls) -> Self:
        return cls(
            title="Is it cirrhosis? (the Hepar II network, with simulated patients)",
            network={"example": "hepar2"},
            target="Cirrhosis",
            state="decompensate",
            cases={"example": "bayes.hepar2"},
        )

    @classmethod
    def example_table(cls, name: str) -> pd.DataFrame:
        return example.patients(name) if name in example.CLINICS else super().example_table(name)

    @classmethod
    def guess(cls, path: Path) -> dict[str, Any]:
        network = read_network(path)
        structure = network.structure
        central_first = sorted(
            range(len(network)), key=lambda variable: -structure.blanket(variable).bit_count()
        )
        names = [network.names[variable] for variable in central_first]
        return {
            "network": path,
            "target": named_like(names, "disease|diagnos|fault|^class$|outcome|target|cancer", ""),
        }
