"""Outlines of the COIL-20 views, which are grey pictures on a black ground."""

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_gradient_magnitude, map_coordinates

from benchmarks.datasets import DATA, random_pose
from frustule.imaging.classical import canny_outline
from frustule.outline.sampling import smooth

# Brighter levels are clipped, or print on an object outshines its own dark rim and the contour
# leaks in.
_BRIGHTEST = 50
_MARGIN = 14


def load_coil(gap: int = 13) -> tuple[list[np.ndarray], np.ndarray]:
    """Each view's outline, in a random pose, and its object's name."""
    paths = sorted((DATA / "coil20").glob("*/*.png"))
    random = np.random.default_rng(0)
    views = (np.asarray(Image.open(path).convert("L")) for path in paths)
    outlines = [random_pose(canny_contour(view, gap), random) for view in views]
    return outlines, np.array([path.parent.name for path in paths])


def canny_contour(view: np.ndarray, gap: int) -> np.ndarray:
    """Follow the outer Canny edge, then move it to the gradient's ridge between the pixels.

    Dark parts under `gap` pixels wide, such as wheels, are filled in first: they come and go from
    one view to the next.
    """
    ground = min(view[0, 0], view[0, -1], view[-1, 0], view[-1, -1])
    padded = np.pad(np.minimum(view, _BRIGHTEST), _MARGIN, constant_values=ground)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (gap, gap))
    clipped = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, disc)
    contour = smooth(canny_outline(clipped, 6, 18), 2)
    tangents = np.roll(contour, -1, axis=0) - np.roll(contour, 1, axis=0)
    normals = tangents[:, ::-1] * (1, -1) / np.hypot(*tangents.T)[:, None]
    offsets = np.linspace(-2, 2, 9)
    across = contour + offsets[:, None, None] * normals - 0.5
    gradient = gaussian_gradient_magnitude(clipped.astype(float), 1)
    weights = map_coordinates(gradient, across.T[::-1], order=1) ** 4 + 1e-9
    return smooth(contour + normals * (weights @ offsets / weights.sum(axis=1))[:, None], 1)
