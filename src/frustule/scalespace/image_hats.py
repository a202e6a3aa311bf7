"""The top-hat scale space of a grey-scale image, from one pass over its max-tree.

Jalba, Wilkinson and Roerdink (2006, Eqs. 5-9) shave an image again and again, each time cutting
every peak down to the first level at which it widens abruptly: by more than one pixel at once, or
by merging with another. Shaving does not move those levels, so each feature of the scale space is
a stretch of the max-tree between two of them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from frustule._compiled import kernel
from frustule._types import Bytes, Floats32, Integers


class ImageScaleSpace(NamedTuple):
    """The nested peaks of an image; each comes after the one that it stands on.

    Feature 0 is the floor of the image, which has no height and stands on itself.
    """

    parent: Integers
    """The feature that each one stands on."""
    summit: Integers
    """Its highest grey level, once the features on it are cut off."""
    area: Integers
    """The number of pixels in its base."""
    scale: Integers
    """The iteration ``s`` of Eq. 9 whose residual holds it."""
    labels: Integers
    """For each pixel, the highest feature that covers it."""

    @property
    def height(self) -> Integers:
        """How far each feature rises above the one that it stands on."""
        return self.summit - self.summit[self.parent]


def image_scale_space(image: Bytes) -> ImageScaleSpace:
    """Split an 8-bit image into its nested peaks; for the valleys, pass ``255 - image``.

    Pixels are neighbours when they share a side.

    Examples
    --------
    Two small peaks stand on a wide one:

    >>> peaks = image_scale_space(np.array([[0, 1, 5, 2, 4, 1]], np.uint8))
    >>> peaks.labels.tolist(), peaks.height.tolist(), peaks.area.tolist()
    ([[0, 1, 3, 1, 2, 1]], [0, 2, 2, 3], [6, 5, 1, 1])
    """
    if image.ndim != 2 or image.dtype != np.uint8 or not 0 < image.size < 2**30:
        raise ValueError("image must be a 2-D array of type uint8, with 1 to 2**30 pixels")
    levels = image.flatten()
    order = np.argsort(levels, kind="stable")
    labels = np.empty(image.size, np.int64)
    table = np.zeros((4, image.size + 1), np.int64)
    count = _find_features(levels, image.shape[1], order, labels, table)
    parent, summit, area, scale = table[:, :count]
    return ImageScaleSpace(parent, summit, area, scale, labels.reshape(image.shape))


def pile_up(space: ImageScaleSpace, image: Bytes, classes: Integers, count: int) -> Floats32:
    """Share out each pixel's height above the floor among the classes of the features under it.

    Parameters
    ----------
    space : ImageScaleSpace
        Of `image`.
    classes : ndarray of shape (features,)
        A number below `count` for each feature. With ``space.scale``, the result is the sequence
        of residuals of Eq. 9.

    Returns
    -------
    ndarray of shape (rows, columns, count)
    """
    piles = np.zeros((len(classes), count), np.float32)
    layers = np.empty((image.size, count), np.float32)
    _pile_up(
        space.parent, space.summit, classes, space.labels.ravel(), image.flatten(), piles, layers
    )
    return layers.reshape(*image.shape, count)


@kernel
def _pile_up(
    parent: Integers,
    summit: Integers,
    classes: Integers,
    labels: Integers,
    levels: Bytes,
    piles: Floats32,
    layers: Floats32,
) -> None:
    for feature in range(1, len(parent)):
        for layer in range(piles.shape[1]):
            piles[feature, layer] = piles[parent[feature], layer]
        piles[feature, classes[feature]] += summit[feature] - summit[parent[feature]]
    for pixel, feature in enumerate(labels):
        for layer in range(piles.shape[1]):
            layers[pixel, layer] = piles[feature, layer]
        layers[pixel, classes[feature]] -= summit[feature] - levels[pixel]


@kernel
def _find_features(
    levels: Bytes, width: int, order: Integers, labels: Integers, table: Integers
) -> int:
    size = len(levels)
    below = np.empty(size, np.int32)
    roots = np.full(size, -1, np.int32)
    areas = np.full(size, 1, np.int32)
    # Two or more at a node: it widens abruptly. One comes from each child, two from each pixel
    # that touches no higher one.
    breaks = np.full(size, 2, np.int32)

    # The max-tree by union-find, from the highest pixel down (Berger et al. 2007).
    for rank in range(size - 1, -1, -1):
        pixel = order[rank]
        below[pixel] = roots[pixel] = pixel
        column = pixel % width
        left = pixel - 1 if column > 0 else -1
        right = pixel + 1 if column + 1 < width else -1
        for root in (left, right, pixel - width, pixel + width):
            if root < 0 or root >= size or roots[root] < 0:
                continue
            if levels[root] > levels[pixel]:
                breaks[pixel] = 0
            while roots[root] != root:
                roots[root] = roots[roots[root]]
                root = roots[root]
            if root != pixel:
                below[root] = roots[root] = pixel
                areas[pixel] += areas[root]

    # A node is known by its last pixel, to which the others at its level lead.
    for pixel in order[:0:-1]:
        breaks[below[pixel]] += breaks[pixel] if levels[below[pixel]] == levels[pixel] else 1

    parent, summit, area, scale = table[0], table[1], table[2], table[3]
    labels[order[0]], summit[0], area[0] = 0, levels[order[0]], size
    breaks[order[0]] = 2
    count = 1
    for pixel in order[1:]:
        lower = below[pixel]
        labels[pixel] = labels[lower]
        if levels[lower] == levels[pixel]:
            breaks[pixel] = breaks[lower]
            continue
        if breaks[lower] >= 2:
            labels[pixel], parent[count], area[count] = count, labels[lower], areas[pixel]
            count += 1
        summit[labels[pixel]] = levels[pixel]
    for feature in range(count - 1, 0, -1):
        scale[parent[feature]] = max(scale[parent[feature]], scale[feature] + 1)
    return count
