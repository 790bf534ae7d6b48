from whyboard.specs.rnn.spec import RNNSpec

__all__ = ["RNNSpec"]
