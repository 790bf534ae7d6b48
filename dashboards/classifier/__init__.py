from whyboard.dashboards.classifier.board import ClassifierBoard

__all__ = ["ClassifierBoard"]
