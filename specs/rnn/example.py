"""A simulated network of stations, where the wind carries pollution to the centre from the north-west."""

from functools import cache

import numpy as np
import pandas as pd

from whyboard.engines.rnn.rings import DIRECTIONS, EARTH_RADIUS
from whyboard.engines.rnn.simulate import MEASURES, simulate

HOURS, UPWIND, DELAY = 2400, "NW", 4
NAMES = ["Centre", *(f"Inner {side}" for side in DIRECTIONS[::2]), *(f"Outer {side}" for side in DIRECTIONS)]
LATITUDE, LONGITUDE = 45.0, 10.0


@cache
def network(seed: int = 0, upwind: str = UPWIND, delay: int = DELAY) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The hourly readings, and the stations' places."""
    stations = simulate(HOURS, DIRECTIONS.index(upwind), delay, np.random.default_rng(seed))
    times = pd.date_range("2024-01-01", periods=HOURS, freq="h")
    readings = pd.DataFrame(
        stations.values.reshape(-1, len(MEASURES)),
        pd.MultiIndex.from_product([times, NAMES], names=["time", "station"]),
        list(MEASURES),
    )
    places = {
        "station": NAMES,
        "latitude": LATITUDE + np.degrees(stations.north / EARTH_RADIUS),
        "longitude": LONGITUDE + np.degrees(stations.east / EARTH_RADIUS / np.cos(np.radians(LATITUDE))),
    }
    return readings.reset_index(), pd.DataFrame(places).round(4)
