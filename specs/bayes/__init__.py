from whyboard.specs.bayes.predictor import Predictor
from whyboard.specs.bayes.spec import BayesSpec

__all__ = ["BayesSpec", "Predictor"]
