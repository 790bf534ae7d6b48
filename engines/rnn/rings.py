"""Stations as cells of (distance ring, direction) around a target site."""

import numpy as np

EARTH_RADIUS = 6371.0088  # km
DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def distance_and_bearing(
    latitude: np.ndarray, longitude: np.ndarray, centre: int
) -> tuple[np.ndarray, np.ndarray]:
    """Along great circles from one of the sites: km, and degrees clockwise from north."""
    north, east = np.radians(latitude), np.radians(longitude - longitude[centre])
    here = north[centre]
    haversine = np.sin((north - here) / 2) ** 2 + np.cos(here) * np.cos(north) * np.sin(east / 2) ** 2
    bearing = np.arctan2(
        np.sin(east) * np.cos(north),
        np.cos(here) * np.sin(north) - np.sin(here) * np.cos(north) * np.cos(east),
    )
    return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.minimum(haversine, 1))), np.degrees(bearing) % 360


def cells_of(distance: np.ndarray, bearing: np.ndarray, rings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each site's ring and direction. A ring includes its outer edge; `len(rings)` lies beyond the last."""
    return np.searchsorted(rings, distance), ((bearing + 22.5) // 45).astype(int) % len(DIRECTIONS)
