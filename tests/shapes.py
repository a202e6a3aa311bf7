"""Small outlines with known properties."""

import numpy as np


def polar(radius, count=200):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return (radius(angles) * np.array([np.cos(angles), np.sin(angles)])).T.copy()


def circle(radius=50.0, count=200):
    return polar(lambda angles: radius, count)


def ellipse(half_length=100.0, half_width=30.0, count=200):
    return circle(1.0, count) * (half_length, half_width)


def egg(count=120):
    """Lopsided: it has no symmetry at all."""
    outline = polar(
        lambda t: 1 + 0.15 * np.cos(t) + 0.06 * np.sin(2 * t) + 0.04 * np.sin(3 * t), count
    )
    return outline * (80, 45)


def rectangle(length=10.0, width=10.0, points_per_side=1):
    corners = np.array([(0, 0), (length, 0), (length, width), (0, width)], float)
    steps = np.linspace(0, 1, points_per_side, endpoint=False)[:, None]
    sides = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    return np.concatenate([start + steps * (end - start) for start, end in sides])


def star(arms=5, depth=0.3, count=200):
    return polar(lambda angles: 50 * (1 + depth * np.cos(arms * angles)), count)


def figure_of_eight(count=100):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([50 * np.cos(angles), 20 * np.sin(2 * angles)])


def rotated(outline, angle):
    cosine, sine = np.cos(angle), np.sin(angle)
    return outline @ np.array([[cosine, sine], [-sine, cosine]])


def three_classes(per_class=8, seed=0):
    """Ellipses, triangles and stars, each a little different, with their labels."""
    random = np.random.default_rng(seed)
    kinds = {"ellipse": ellipse(count=90), "triangle": star(3, 0.2, 120), "star": star(5, 0.3, 150)}
    labels = np.repeat(list(kinds), per_class)
    stretched = [kinds[label] * random.uniform(0.92, 1.08, 2) for label in labels]
    return [outline + random.normal(0, 0.1, outline.shape) for outline in stretched], labels
