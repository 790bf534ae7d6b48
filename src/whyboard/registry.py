"""The analyses, named by import strings so that each loads only when it is used."""

from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from whyboard.engines.common.errors import WhyboardError, unknown


@dataclass(frozen=True)
class Analysis:
    kind: str
    stem: str  # of the class names: HawkesSpec, HawkesBoard
    title: str
    question: str
    needs: tuple[str, ...] = ()  # modules that come with the extra named after the kind

    @property
    def obstacle(self) -> str:
        """What must be installed first; empty if nothing."""
        if all(find_spec(module) for module in self.needs):
            return ""
        command = f'pip install ".[{self.kind}]"'
        return f"This analysis needs {' and '.join(self.needs)}. In the whyboard folder, run: {command}"

    def spec_class(self) -> Any:
        return resolve_name(f"whyboard.specs.{self.kind}:{self.stem}Spec")

    def board_class(self) -> Any:
        return resolve_name(f"whyboard.dashboards.{self.kind}:{self.stem}Board")

    def check_installed(self) -> None:
        if self.obstacle:
            raise WhyboardError(self.obstacle)


ANALYSES = {
    analysis.kind: analysis
    for analysis in [
        Analysis("hawkes", "Hawkes", "Causes in event logs", "Which events bring on which, and how soon?"),
        Analysis(
            "discovery", "Discovery", "Causes in tables", "Which measurements drive which, and how surely?"
        ),
        Analysis("bayes", "Bayes", "Bayesian networks", "Why does the network predict this for this case?"),
        Analysis(
            "classifier", "Classifier", "Classifier diagnostics", "Where does a model go wrong, and why?"
        ),
        Analysis(
            "rnn",
            "RNN",
            "Recurrent forecasters",
            "What does an RNN respond to, and use?",
            ("torch", "captum"),
        ),
    ]
}


@dataclass(frozen=True)
class Example:
    kind: str
    title: str
    question: str
    maker: str = "example"  # a class method of the spec

    def spec(self) -> Any:
        return getattr(ANALYSES[self.kind].spec_class(), self.maker)()


EXAMPLES = {kind: Example(kind, each.title, each.question) for kind, each in ANALYSES.items()} | {
    "bayes.hepar2": Example(
        "bayes", "A larger Bayesian network", "Why cirrhosis, among 70 variables?", "larger_example"
    )
}


def analysis(kind: object) -> Analysis:
    if not isinstance(kind, str) or kind.strip().lower() not in ANALYSES:
        raise unknown("kind of analysis", kind, ANALYSES)
    return ANALYSES[kind.strip().lower()]
