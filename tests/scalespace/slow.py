"""The papers' scale spaces as they are printed: slow, and easy to check by eye."""

import numpy as np
from scipy.ndimage import grey_opening


def runs(mask):
    """Return the connected components of a ring's true samples, each in ring order."""
    size = len(mask)
    if np.all(mask):
        return [list(range(size))]
    components = []
    for start in np.flatnonzero(mask & ~np.roll(mask, 1)):
        extent = np.argmin(np.roll(mask, -start))
        components.append([int(start + step) % size for step in range(extent)])
    return components


def samples_of(feature, size):
    return (feature["start"] + np.arange(feature["extent"])) % size


def regional_maxima(signal):
    return [
        component
        for level in np.unique(signal)
        for component in runs(signal >= level)
        if np.all(signal[component] == level)
    ]


def abruptness(signal, component):
    """Eq. 5: the farthest that a sample of a peak component lies from a child."""
    inside = np.isin(np.arange(len(signal)), component)
    farthest = 0
    for child in runs(inside & (signal > signal[component].min())):
        reached, distance = np.isin(np.arange(len(signal)), child), 0
        while not reached[inside].all():
            reached = inside & (reached | np.roll(reached, 1) | np.roll(reached, -1))
            distance += 1
        farthest = max(farthest, distance)
    return farthest


def thin(signal):
    """Eqs. 6-8 with λ = 1: keep the peak components that are or hold an abrupt one."""
    components = [
        component
        for level in np.unique(signal)
        for component in runs(signal >= level)
        if signal[component].min() == level
    ]
    abrupt = [set(each) for each in components if abruptness(signal, each) > 1]
    thinned = np.full(len(signal), signal.min())
    for component in components:
        if any(each <= set(component) for each in abrupt):
            thinned[component] = signal[component].min()
    return thinned


def literal_scale_space(signal):
    """Eq. 9: yield (scale, start, extent, extremum, base, mean) for every residual."""
    scale = 0
    while signal.max() > signal.min():
        thinned = thin(signal)
        for residual in runs(signal > thinned):
            values = signal[residual]
            base = thinned[residual[0]]
            yield scale, residual[0], len(residual), values.max(), base, values.mean()
        signal, scale = thinned, scale + 1


def literal_openings(signal, step):
    """Section 2.3 of the 2005 paper: yield (level, start, extent, extremum, base, mean)."""
    size, level = len(signal), 0
    while signal.max() > signal.min():
        level += 1
        now, later = (
            grey_opening(np.tile(signal, 3), min(n * step + 1, size))[size:-size]
            for n in (level, level + 1)
        )
        for peak in runs(signal > now):
            if np.array_equal(now[peak], later[peak]):
                values, base = signal[peak], now[peak[0]]
                yield level, peak[0], len(peak), values.max(), base, values.mean()
                signal = np.where(np.isin(np.arange(size), peak), base, signal)


def literal_mean_shift(points, width):
    """Section 3.2 of the 2005 paper: return where each point ends."""
    while True:
        near = np.linalg.norm(points[:, None] - points, axis=2) <= width
        moved = near @ points / near.sum(axis=1, keepdims=True)
        if np.allclose(moved, points, rtol=0, atol=1e-12):
            return moved
        points = moved


def rows_of(features, sign=1):
    """A fast scale space in the form, and the order, of the slow ones."""
    return sorted(
        (scale, start, extent, sign * extremum, sign * base, sign * mean)
        for scale, start, extent, extremum, base, mean in features[
            ["scale", "start", "extent", "extremum", "base", "mean"]
        ].tolist()
    )
