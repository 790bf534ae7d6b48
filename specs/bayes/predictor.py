"""A network as a classifier, for which a missing cell is an unobserved variable."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyboard.engines.bayes.inference import posteriors
from whyboard.engines.common.job import Job
from whyboard.specs.bayes.cases import read_cases
from whyboard.specs.bayes.inputs import Model
from whyboard.specs.sources.tables import read_table


@dataclass(frozen=True, eq=False)
class Predictor:
    """Made by `BayesSpec.predictor`. It follows scikit-learn's names, and can be pickled."""

    model: Model
    by_index: bool = False

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.model.network.states[self.model.target], object)

    def predict_proba(self, cases: pd.DataFrame) -> np.ndarray:
        """The target's posterior by row and state; NaN for a row whose findings are impossible.

        The target's own column, and columns that are no variable, are passed over.
        """
        network, target = self.model.network, self.model.target
        read = read_cases(
            read_table(cases, "cases"), network, target, self.model.interventions, self.by_index
        )
        return posteriors(network, read.findings, [target], Job()).posteriors
