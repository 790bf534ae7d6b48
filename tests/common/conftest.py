import pytest

from tests.common import toy
from whyboard.specs.cache import cache


@pytest.fixture
def ran():
    """The toy stages that have run, from an empty cache."""
    for record in (cache, toy.ran, toy.entered, toy.gates):
        record.clear()
    yield toy.ran
    for gate in toy.gates.values():
        gate.set()
