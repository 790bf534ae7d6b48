from whyboard.specs.hawkes.spec import HawkesSpec

__all__ = ["HawkesSpec"]
