"""Moment invariants of the area inside an outline."""

import math

import numpy as np

from frustule._compiled import kernel
from frustule._types import Floats, Integers
from frustule.descriptors.base import OutlineTransformer
from frustule.outline.rings import Rings


class MomentInvariants(OutlineTransformer):
    """Hu's seven invariants (1962) and Flusser and Suk's four affine ones (1993).

    They are exact for the polygon. Hu's seventh loses its sign, which only tells mirror images
    apart. The columns differ by many powers of ten: scale them before measuring distances.

    Parameters
    ----------
    n_jobs : int, optional
        Threads to use; -1 is every core.

    Examples
    --------
    >>> features = MomentInvariants().transform([[(0, 0), (7, 0), (2, 3)]])
    >>> round(1 / float(features[0, 7]))  # the same for every triangle
    108
    """

    def _describe(self, rings: Rings) -> Floats:
        moments = normalised_moments(rings)
        return np.column_stack([*_hu(moments), *_flusser_suk(moments)])

    def _feature_names(self) -> list[str]:
        return [f"hu_{i}" for i in range(1, 8)] + [f"flusser_suk_{i}" for i in range(1, 5)]


def normalised_moments(rings: Rings) -> Floats:
    """Return the central moments of each ring, scaled to unit area, as a (7, len(rings)) array.

    The rows are the means of xx, xy, yy, xxx, xxy, xyy and yyy.
    """
    moments = np.zeros((len(rings), 7))
    _moments(np.require(rings.points, np.float64, ["C", "W"]), rings.offsets, moments)
    return moments.T


def _hu(moments: Floats) -> list[Floats]:
    xx, xy, yy, xxx, xxy, xyy, yyy = moments
    # As complex moments, which a rotation only turns, Hu's long polynomials are short products.
    twofold = xx - yy + 2j * xy
    threefold = xxx - 3 * xyy + 1j * (3 * xxy - yyy)
    onefold = xxx + xyy + 1j * (xxy + yyy)
    skew = threefold * onefold.conj() ** 3
    return [
        xx + yy,
        abs(twofold) ** 2,
        abs(threefold) ** 2,
        abs(onefold) ** 2,
        skew.real,
        (twofold * onefold.conj() ** 2).real,
        abs(skew.imag),
    ]


def _flusser_suk(moments: Floats) -> list[Floats]:
    xx, xy, yy, xxx, xxy, xyy, yyy = moments
    # The Hessian of the cubic form, and the linear form left by contracting it with the quadratic.
    first, mixed, last = xxx * xyy - xxy**2, xxx * yyy - xxy * xyy, xxy * yyy - xyy**2
    along_x, along_y = yy * xxx - 2 * xy * xxy + xx * xyy, yy * xxy - 2 * xy * xyy + xx * yyy
    spread = xx * yy - xy**2
    joint = xx * last - xy * mixed + yy * first
    contracted = yy * along_x**2 - 2 * xy * along_x * along_y + xx * along_y**2
    return [spread, mixed**2 - 4 * first * last, joint, contracted - 4 * spread * joint]


@kernel
def _moments(points: Floats, offsets: Integers, moments: Floats) -> None:
    # A fan of triangles from the centroid; two Gauss nodes along an edge are exact for cubics.
    for index in range(len(moments)):
        ring, sums = points[offsets[index] : offsets[index + 1]], moments[index]
        area = centre_x = centre_y = 0.0
        for i in range(len(ring)):
            x0, y0 = ring[i - 1, 0] - ring[0, 0], ring[i - 1, 1] - ring[0, 1]
            x1, y1 = ring[i, 0] - ring[0, 0], ring[i, 1] - ring[0, 1]
            triangle = (x0 * y1 - x1 * y0) / 2
            area += triangle
            centre_x += triangle * (x0 + x1) / 3
            centre_y += triangle * (y0 + y1) / 3
        centre_x, centre_y = ring[0, 0] + centre_x / area, ring[0, 1] + centre_y / area
        scale = 1 / math.sqrt(area)
        for i in range(len(ring)):
            x0, y0 = (ring[i - 1, 0] - centre_x) * scale, (ring[i - 1, 1] - centre_y) * scale
            x1, y1 = (ring[i, 0] - centre_x) * scale, (ring[i, 1] - centre_y) * scale
            triangle = (x0 * y1 - x1 * y0) / 2
            for node in (0.5 - math.sqrt(1 / 12), 0.5 + math.sqrt(1 / 12)):
                x, y = x0 + node * (x1 - x0), y0 + node * (y1 - y0)
                sums[0] += triangle / 4 * x * x
                sums[1] += triangle / 4 * x * y
                sums[2] += triangle / 4 * y * y
                sums[3] += triangle / 5 * x * x * x
                sums[4] += triangle / 5 * x * x * y
                sums[5] += triangle / 5 * x * y * y
                sums[6] += triangle / 5 * y * y * y
