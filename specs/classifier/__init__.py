from whyboard.specs.classifier.spec import ClassifierSpec

__all__ = ["ClassifierSpec"]
