"""The noise experiment (Figs. 4 and 5): do the stacked peaks survive a shaken outline?"""

import numpy as np
from matplotlib.figure import Figure

from frustule.descriptors.mcss import MCSS, mcss_distances
from frustule.outline.rings import faults, pack
from frustule.outline.sampling import resample
from frustule.plots.explain import draw_stack
from frustule.scalespace.hats import PEAKS, stack_features
from frustule.synthetic.valves import TAXA, draw_outlines

AMPLITUDES = (5, 20)
# The paper gives no size. This is that of a larger MPEG-7 silhouette, in pixels.
_SPAN = 500
_POINTS = 150


def stability(outlines: list[np.ndarray], labels: np.ndarray) -> list[list[str]]:
    """A row for each amplitude, and one for unlike shapes to show what chance gives."""
    random = np.random.default_rng(0)
    clean = _sampled(outlines)
    stacks, vectors = _stacks(clean), MCSS().transform(clean)
    rows = []
    for amplitude in AMPLITUDES:
        noisy = clean + random.uniform(-amplitude, amplitude, clean.shape)
        sound = np.delete(np.arange(len(clean)), list(faults(noisy)))
        likeness = _correlations(stacks[sound], _stacks(noisy[sound]))
        nearest = mcss_distances(MCSS().transform(noisy[sound]), vectors).argmin(axis=1)
        named = np.mean(labels[nearest] == labels[sound])
        rows.append(
            [
                f"±{amplitude} px",
                f"{len(sound)}",
                f"{np.median(likeness):.2f}",
                f"{100 * named:.1f}",
            ]
        )
    others = random.permutation(len(clean))
    unlike = labels != labels[others]
    chance = np.median(_correlations(stacks[unlike], stacks[others[unlike]]))
    return [*rows, ["none; against another class", f"{unlike.sum()}", f"{chance:.2f}", ""]]


def noise_figure() -> Figure:
    """A drawn valve with and without noise, and the stacked peaks of each."""
    taxon = next(taxon for taxon in TAXA if taxon.name == "Lunella dorsalis")
    clean = _sampled([draw_outlines(1, [taxon])[0].outline])[0]
    random = np.random.default_rng(0)
    figure = Figure(figsize=(9, 6), layout="constrained")
    rows = figure.subplots(3, 2, width_ratios=(1, 2))
    original = _stacks(clean[None])
    for (shape, stack), amplitude in zip(rows, (0, *AMPLITUDES), strict=True):
        points = clean + random.uniform(-amplitude, amplitude, clean.shape)
        shape.fill(*points.T, facecolor="0.93", edgecolor="black", linewidth=0.8)
        shape.set(title=f"±{amplitude} px" if amplitude else "No noise", aspect="equal")
        shape.set_axis_off()
        space = MCSS().scale_spaces(points)[0]
        draw_stack(stack, space.curvature, space.peaks, PEAKS, "extremum")
        likeness = _correlations(original, _stacks(points[None]))[0]
        stack.set_title(f"Stacked peaks at σ = 3; correlation with the first: {likeness:.2f}")
    return figure


def _sampled(outlines: list[np.ndarray]) -> np.ndarray:
    samples = resample(pack(outlines), _POINTS)
    spans = np.linalg.norm(samples - samples[:, :1], axis=2).max(axis=1)
    return samples * (_SPAN / spans)[:, None, None]


def _stacks(outlines: np.ndarray) -> np.ndarray:
    finest = MCSS(sigmas=[3], n_peaks=[0], n_valleys=[0])
    return np.array(
        [stack_features(finest.scale_spaces(each)[0].peaks, _POINTS) for each in outlines]
    )


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r between matching rows, at the best start point."""
    a, b = (np.fft.rfft(rows - rows.mean(axis=1, keepdims=True)) for rows in (first, second))
    products = np.fft.irfft(a * b.conj(), _POINTS).max(axis=1) / _POINTS
    return products / (first.std(axis=1) * second.std(axis=1))
