"""The papers' figures, as printed."""

from typing import NamedTuple


class Errors(NamedTuple):
    """Wrong names among the test specimens of a repeat, and the percentage right."""

    mean: float
    deviation: float
    least: int
    most: int
    percent: float


# "Automatic diatom identification using contour analysis by morphological curvature scale spaces"

#: By data set and feature type.
TABLE_1 = {
    ("sellaphora", 1): Errors(6.4, 0.8, 5, 7, 78.6),
    ("sellaphora", 2): Errors(5.2, 1.1, 4, 8, 82.6),
    ("adiac-outlines", 1): Errors(62.5, 4.9, 50, 66, 65.9),
    ("adiac-outlines", 2): Errors(29.5, 4.9, 23, 39, 84.0),
}

#: By data set, nested and split.
TABLE_2 = {
    ("sellaphora", False, False): Errors(6.9, 2.0, 2, 10, 77.0),
    ("sellaphora", True, True): Errors(7.8, 2.3, 3, 11, 74.0),
    ("sellaphora", False, True): Errors(9.0, 1.5, 7, 11, 70.0),
    ("sellaphora", True, False): Errors(5.2, 1.1, 4, 8, 82.6),
    ("adiac-outlines", False, False): Errors(42.2, 7.6, 32, 54, 77.1),
    ("adiac-outlines", True, True): Errors(36.2, 4.5, 30, 43, 80.4),
    ("adiac-outlines", False, True): Errors(53.3, 7.2, 43, 64, 71.1),
    ("adiac-outlines", True, False): Errors(29.5, 4.9, 23, 39, 84.0),
}

#: By descriptor and its size, on the mixed genera.
TABLE_3 = {
    ("moments", 11): Errors(59.4, 4.9, 50, 66, 67.9),
    ("simple-shape", 7): Errors(46.3, 3.8, 40, 53, 75.0),
    ("fourier", 128): Errors(29.5, 4.1, 23, 34, 84.1),
    ("gabor", 99): Errors(84.2, 5.8, 77, 94, 54.5),
    ("profile", 40): Errors(46.2, 4.6, 41, 57, 75.0),
}

# "Shape representation and recognition through morphological curvature scale spaces"

#: By data set and descriptor.
TABLE_I = {
    ("adiac-outlines", "mcss"): Errors(17.9, 1.3, 11, 26, 91.3),
    ("adiac-outlines", "css"): Errors(45.8, 2.4, 30, 58, 75.4),
    ("adiac-outlines", "fourier"): Errors(37.6, 1.8, 31, 43, 79.6),
    ("adiac-outlines", "wavelet"): Errors(38.7, 2.6, 28, 47, 79.0),
    ("mpeg7", "mcss"): Errors(31.5, 1.6, 22, 41, 91.9),
    ("mpeg7", "css"): Errors(76.4, 1.4, 51, 91, 85.2),
    ("mpeg7", "fourier"): Errors(114.9, 1.6, 108, 122, 67.2),
    ("mpeg7", "wavelet"): Errors(98.6, 1.8, 83, 115, 71.8),
    ("coil20", "mcss"): Errors(3.4, 0.5, 1, 8, 98.0),
    ("coil20", "css"): Errors(10.9, 0.4, 8, 15, 89.1),
    ("coil20", "fourier"): Errors(16.6, 0.8, 10, 22, 83.4),
    ("coil20", "wavelet"): Errors(12.3, 0.9, 7, 18, 87.7),
}

#: Bull's-eye percentages, by data set and descriptor.
TABLE_II = {
    "adiac-outlines": {"mcss": 82.2, "css": 66.0, "fourier": 73.7, "wavelet": 74.2},
    "mpeg7": {"mcss": 78.8, "css": 73.4, "fourier": 55.2, "wavelet": 58.5},
    "coil20": {"mcss": 81.5, "css": 71.4, "fourier": 62.7, "wavelet": 64.3},
}
