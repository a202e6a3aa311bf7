"""Elliptic valves with striae of known density, drawn from a formula in any pose."""

import numpy as np

from frustule.specimen import Specimen


def striped_valve(
    density=14.0,
    *,
    length=30.0,
    width=8.0,
    pixel_size=0.1,
    pixel_aspect=1.0,
    degrees=0.0,
    slant=0.0,
    axial_area=0.6,
    central_area=0.0,
    depth=30.0,
    noise=0.0,
    wave=np.cos,
    fibulae=0.0,
):
    """Sizes are in µm. The striae of a valve as wide as it is long are radii."""
    side = 1.2 * length / pixel_size
    columns, rows = np.arange(round(side)) + 0.5, np.arange(round(side / pixel_aspect)) + 0.5
    turn = np.exp(1j * np.radians(degrees))
    middle = side / 2 * (1 + 1j)
    place = (columns + 1j * pixel_aspect * rows[:, None] - middle) * pixel_size / turn
    along, across = place.real, place.imag
    reach = np.hypot(2 * along / length, 2 * across / width)
    run = np.angle(place) * length / 2 if length == width else abs(along) - slant * abs(across)
    striated = (abs(across) > axial_area / 2) & (abs(along) > central_area / 2) & (reach < 1)
    grey = 140 + depth * wave(2 * np.pi * run * density / 10) * striated
    keel = (across > 0.6 * width / 2 * np.sqrt(abs(1 - (2 * along / length) ** 2))) & (reach < 1)
    grey += 70 * np.sin(2 * np.pi * along * fibulae / 10) * keel
    grey -= 60 * np.exp(-(((reach - 1) * width / 0.5) ** 2)) * (1 + 0.2 * np.tanh(along + across))
    grey += noise * np.random.default_rng(0).normal(size=grey.shape)

    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    margin = (
        length * np.cos(angles) + 1j * width * np.sin(angles)
    ) / 2 * turn / pixel_size + middle
    return Specimen(
        np.c_[margin.real, margin.imag / pixel_aspect] + (300, 70),
        image=np.rint(grey).clip(0, 255).astype(np.uint8),
        image_origin=(300, 70),
        pixel_size=pixel_size,
        pixel_aspect=pixel_aspect,
    )


def mirrored(specimen):
    """The same picture, seen from the other side."""
    far_edge = 2 * specimen.image_origin[0] + specimen.image.shape[1]
    outline = specimen.outline * (-1, 1) + (far_edge, 0)
    return specimen.replace(outline=outline, image=specimen.image[:, ::-1])
