"""Small shapes and files for the tests of readers."""

import json

import numpy as np
from PIL import Image, ImageDraw

import frustule
from frustule.outline.geometry import area

#: Unlike its mirror image, however it is turned.
L_SHAPE = np.array([(10, 5), (20, 5), (20, 45), (40, 45), (40, 55), (10, 55)], dtype=float)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_bytes(text.encode())
    return path


def l_mask():
    mask = np.zeros((80, 60), np.uint8)
    mask[5:55, 10:20] = mask[45:55, 10:40] = 255
    return mask


def l_photograph():
    noise = np.random.default_rng(0).integers(0, 30, (80, 60))
    return (60 + l_mask() // 2 + noise).astype(np.uint8)


def smooth_disc():
    large = Image.new("L", (480, 400), 255)
    ImageDraw.Draw(large).ellipse((80, 80, 320, 320), fill=0)
    return np.asarray(large.reduce(4))


def read_with_skips(path, **options):
    skips = []
    return frustule.read(path, on_skip=skips.append, **options), " | ".join(map(str, skips))


def corners(outline):
    """An outline's points, whatever its start and direction."""
    return sorted(map(tuple, np.round(getattr(outline, "outline", outline), 4).tolist()))


def box(specimen):
    return [*specimen.outline.min(axis=0), *specimen.outline.max(axis=0)]


def areas(specimens):
    return [float(area(specimen.outline)) for specimen in specimens]
