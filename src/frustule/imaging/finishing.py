"""The last step of outlining: a smooth, evenly sampled curve on the valve's margin."""

from __future__ import annotations

import numpy as np

from frustule._types import Bytes, Floats
from frustule.imaging.margins import Margin
from frustule.outline.rings import Rings
from frustule.outline.sampling import resample, smooth

_POINT_COUNT = 256


def finish(margin: Margin, levels: list[Bytes]) -> Floats:
    """Return a margin as a smooth ring of evenly spaced points."""
    ring = Rings(margin.outline, np.array([0, len(margin.outline)]))
    return smooth(resample(ring, 4 * _POINT_COUNT)[0], 3)[::4]
