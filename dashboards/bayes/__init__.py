from whyboard.dashboards.bayes.board import BayesBoard

__all__ = ["BayesBoard"]
