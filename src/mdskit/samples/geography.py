"""Columns of latitude and longitude."""

import re

import numpy as np

from mdskit.arrays import Array


def latitude_and_longitude(names: list[str] | None) -> Array | None:
    """The positions of the two columns that are named so, if there are such."""
    latitude, longitude = (
        [k for k, name in enumerate(names or ()) if words & _words(name)]
        for words in ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})
    )
    found = len(latitude) == len(longitude) == 1 and latitude != longitude
    return np.array(latitude + longitude) if found else None


def _words(name: str) -> set[str]:
    """The words in names such as site_lat, LAT and decimalLatitude."""
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)}


def east_and_north(latitude: Array, longitude: Array) -> Array:
    """Places on a flat map that is true to shape at their middle, and unbroken at the date line."""
    middle = np.degrees(np.angle(np.nanmean(np.exp(1j * np.radians(longitude)))))
    east = (longitude - middle + 180) % 360 - 180
    return np.column_stack([middle + east * np.cos(np.radians(np.nanmean(latitude))), latitude])


def directions_at(latitude: Array, longitude: Array) -> Array:
    """Unit vectors. The first axis points to 0° north and 0° east, and the third to the pole."""
    north, east = np.radians(latitude), np.radians(longitude)
    ring = np.cos(north)
    return np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])


def degrees_of(points: Array) -> tuple[Array, Array]:
    """The latitudes and longitudes of vectors on those axes."""
    x, y, z = points.T
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))
