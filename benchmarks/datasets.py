"""The real data sets, which are not part of the project: FRUSTULE_DATA says where they are."""

import os
from pathlib import Path

import numpy as np

import frustule

DATA = Path(os.environ.get("FRUSTULE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def load_outlines(name: str, seed: int = 0) -> tuple[list[np.ndarray], np.ndarray]:
    """A set's bare outlines, each in a random pose, and their labels."""
    specimens = frustule.read(DATA / name)
    random = np.random.default_rng(seed)
    outlines = [random_pose(specimen.true_outline, random) for specimen in specimens]
    return outlines, np.array([specimen.label for specimen in specimens])


def random_pose(outline: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Give `outline` a random place, angle, scale, start and direction."""
    factor = random.uniform(0.5, 2) * np.exp(2j * np.pi * random.random())
    points = (outline[:, 0] + 1j * outline[:, 1]) * factor
    points = np.roll(points, random.integers(len(points)))[:: random.choice([-1, 1])]
    return np.column_stack([points.real, points.imag]) + random.uniform(-500, 500, 2)
