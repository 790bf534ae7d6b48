from whyboard.dashboards.discovery.board import DiscoveryBoard

__all__ = ["DiscoveryBoard"]
