"""A map is unique only up to rotation, reflection and shift. These choose among the equals."""

import numpy as np

from mdskit.arrays import Array

Motion = tuple[Array, Array]
"""A rotation and a shift: coords @ rotation + shift."""


def positive_signs(coords: Array) -> Array:
    """Signs that make the largest entry of each axis positive. The first wins a tie."""
    sizes = np.abs(coords)
    largest = np.argmax(sizes >= sizes.max(axis=0) * (1 - 1e-7), axis=0)
    return np.where(coords[largest, np.arange(coords.shape[1])] < 0, -1.0, 1.0)


def to_principal_axes(coords: Array, weights: Array | None = None) -> Motion:
    centre = np.average(coords, axis=0, weights=weights)
    centred = (coords - centre) / (np.abs(coords).max() or 1)
    weighted = centred if weights is None else centred * weights[:, None]
    rotation = np.linalg.eigh(weighted.T @ centred)[1][:, ::-1]
    rotation = rotation * positive_signs(centred @ rotation)
    return rotation, -centre @ rotation


def onto(target: Array, coords: Array) -> Motion:
    """The rigid motion that takes coords closest to the target."""
    rotation = turned_onto(target - target.mean(axis=0), coords - coords.mean(axis=0))
    return rotation, target.mean(axis=0) - coords.mean(axis=0) @ rotation


def turned_onto(target: Array, coords: Array) -> Array:
    """The rotation about the origin that takes coords closest to the target."""
    left, _, right = np.linalg.svd(coords.T @ target)
    return left @ right


def facing(coords: Array) -> Array:
    """For a sphere: the rotation to principal axes about its centre, with most samples in front."""
    rotation, _ = to_principal_axes(np.vstack([coords, -coords]))
    rotation[:, 0] *= -1 if np.sum(coords @ rotation[:, 0]) < 0 else 1
    return rotation
