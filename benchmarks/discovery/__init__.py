"""Causal discovery beside tetrad-port and causal-learn.

tetrad-port needs Python 3.12: install it in an environment of its own, and set WHYBOARD_TETRAD_PYTHON to that
environment's interpreter.
"""

from benchmarks.discovery.product import QUICK_CHANGE, first_use, in_the_browser, memory, spec_file
from benchmarks.discovery.searches import against_causal_learn, against_tetrad, resamples

PARTS = [against_tetrad, resamples, against_causal_learn, memory, in_the_browser, first_use]

__all__ = ["PARTS", "QUICK_CHANGE", "spec_file"]
