"""Outlines of the COIL-20 views, which are grey pictures on a black ground."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, gaussian_gradient_magnitude, map_coordinates

from benchmarks.datasets import DATA, random_pose
from frustule.imaging.classical import canny_outline
from frustule.outline.sampling import smooth
from frustule.outline.tracing import trace

# Brighter levels are clipped, or print on an object outshines its own dark rim and the contour
# leaks in.
_BRIGHTEST = 50
_MARGIN = 6


def load_coil(outliner: Callable[[np.ndarray], np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    """Each view's outline, in a random pose, and its object's name."""
    paths = sorted((DATA / "coil20").glob("*/*.png"))
    random = np.random.default_rng(0)
    views = (np.asarray(Image.open(path).convert("L")) for path in paths)
    outlines = [random_pose(outliner(view), random) for view in views]
    return outlines, np.array([path.parent.name for path in paths])


def by_canny(view: np.ndarray) -> np.ndarray:
    """Follow the outer Canny edge, then move it to the gradient's ridge between the pixels."""
    clipped = np.minimum(view, _BRIGHTEST)
    contour = smooth(canny_outline(clipped, 6, 18), 2)
    tangents = np.roll(contour, -1, axis=0) - np.roll(contour, 1, axis=0)
    normals = tangents[:, ::-1] * (1, -1) / np.hypot(*tangents.T)[:, None]
    offsets = np.linspace(-2, 2, 9)
    across = contour + offsets[:, None, None] * normals + _MARGIN - 0.5
    gradient = gaussian_gradient_magnitude(np.pad(clipped, _MARGIN).astype(float), 1)
    weights = map_coordinates(gradient, across.T[::-1], order=1) ** 4 + 1e-9
    return smooth(contour + normals * (weights @ offsets / weights.sum(axis=1))[:, None], 1)


def by_threshold(view: np.ndarray) -> np.ndarray:
    """Trace a grey level just above the ground's."""
    return trace(gaussian_filter(np.pad(view, _MARGIN).astype(float), 1), 20.5)
