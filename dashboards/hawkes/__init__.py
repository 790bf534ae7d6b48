from whyboard.dashboards.hawkes.board import HawkesBoard

__all__ = ["HawkesBoard"]
