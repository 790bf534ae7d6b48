from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engines.hawkes.helpers import events_of, independent
from whyboard.engines.hawkes import bands
from whyboard.engines.hawkes.bands import EFFECT_ONLY, FOLLOWED, NEITHER, NOT_FOLLOWED

END = 7
# Eight possible times, so ties are the rule.
logs = st.lists(
    st.lists(st.tuples(st.integers(0, END), st.integers(0, 3)), max_size=10), min_size=1, max_size=6
)
pairs, windows = st.sampled_from([(0, 1), (1, 0), (0, 0)]), st.integers(1, END)


def times(sequence, type_):
    return sorted(time for time, each in sequence if each == type_)


def brute_band(sequence, cause, effect, window):
    """Also the time that settles it."""
    a, b = times(sequence, cause), times(sequence, effect)
    if following := [late for late in b if any(0 < late - early <= window for early in a)]:
        return FOLLOWED, following[0]
    return (NOT_FOLLOWED, a[0]) if a else (EFFECT_ONLY, b[0]) if b else (NEITHER, None)


@settings(max_examples=300)
@given(logs, pairs, windows, st.sampled_from([1, 0.1, 86_400]))
def test_bands_equal_a_brute_force_count(log, pair, window, unit):
    events = events_of([[(time * unit, type_) for time, type_ in each] for each in log], END * unit, 4)
    expected = [brute_band(sequence, *pair, window)[0] for sequence in log]
    assert list(bands.sequence_bands(events, *pair, window * unit)) == expected


@settings(max_examples=150)
@given(logs, pairs, windows)
def test_paths_equal_a_brute_force_count(log, pair, window):
    flow = bands.trace_flow(events_of(log, END, 4), *pair, np.array([2, 3]), window)
    expected = Counter()
    for sequence in log:
        band, anchor = brute_band(sequence, *pair, window)
        if band != NEITHER:
            sign = -1 if band == NOT_FOLLOWED else 1
            has = (
                any(0 < sign * (anchor - time) <= window for time in times(sequence, c)) for c in flow.others
            )
            expected[band, *has] += 1
    assert {
        (band, *has): n for band, has, n in zip(flow.path_band, flow.path_has, flow.path_count)
    } == expected
    assert list(flow.path_band) == sorted(flow.path_band)
    assert not flow.lead[0] < flow.lead[1]


@settings(max_examples=150)
@given(logs, windows)
def test_chance_on_a_grid_equals_the_mean_over_all_shifts(log, window):
    def shifted(sequence, by):
        return [((time + by * (type_ == 1)) % (END + 1), type_) for time, type_ in sequence]

    hits = sum(
        brute_band(shifted(each, by), 0, 1, window)[0] == FOLLOWED for each in log for by in range(END + 1)
    )
    assert bands.followed_by_chance(events_of(log, END, 4), 0, 1, window, 1.0) == hits / (END + 1)


@pytest.mark.parametrize("pair", [(0, 1), (2, 2)])
def test_on_independent_data_chance_explains_the_band(pair):
    events, window = independent(0, "rates", events=300_000), 3 * 86_400.0
    followed = np.sum(bands.sequence_bands(events, *pair, window) == FOLLOWED)
    assert followed > 500
    assert bands.followed_by_chance(events, *pair, window, 0.0) == pytest.approx(followed, rel=0.06)
