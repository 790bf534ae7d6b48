from whyboard.specs.discovery.spec import DiscoverySpec

__all__ = ["DiscoverySpec"]
