from whyboard.dashboards.rnn.board import RNNBoard

__all__ = ["RNNBoard"]
