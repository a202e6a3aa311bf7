"""Naming 165 species from about five pictures each, with controls.

Every picture is read and outlined by `frustule.read`; one that cannot be counts as wrong. The face
features were chosen on the even-numbered species, in alphabetical order, so the odd ones are also
reported apart. A picture is always named among all species.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import joblib
import numpy as np

import frustule
from benchmarks.datasets import DATA
from benchmarks.timing import report
from frustule import Identifier, Specimen
from frustule.analysis.evaluation import holdout_splits
from frustule.classify.described import Described
from frustule.imaging.crops import as_grey
from frustule.io.pictures import read_picture

#: For each picture, its specimen; None where it could not be outlined.
Outlined = list[Specimen | None]


class Views:
    """One version of every picture, described once for all splits and kinds of evidence."""

    def __init__(self, outlined: Outlined, model: Identifier, only: np.ndarray | None = None):
        wanted = range(len(outlined)) if only is None else np.sort(only)
        self.pictures = np.array([index for index in wanted if outlined[index] is not None])
        self.described = model.describe([outlined[index] for index in self.pictures])

    def among(self, pictures: np.ndarray) -> tuple[np.ndarray, Described]:
        rows = np.flatnonzero(np.isin(self.pictures, pictures))
        return self.pictures[rows], self.described.take(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deep", action="store_true", help="add DINOv2 embeddings")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cache", help="a folder that keeps outlines; empty it when they change")
    options = parser.parse_args()
    remembered = joblib.Memory(options.cache, verbose=0).cache

    paths = sorted((DATA / "species").glob("*/*"))
    labels = np.array([path.parent.name for path in paths])
    held_back = np.unique(labels, return_inverse=True)[1] % 2 == 1
    splits = holdout_splits(labels, repeats=options.repeats)
    upright, turned = remembered(read_all)(paths), remembered(read_turned)(paths)
    for what, outlined in (("Pictures", upright), ("Turned pictures", turned)):
        fallbacks = sum(one is not None and "fallback" in one.flags for one in outlined)
        report(
            f"{what}: all, skipped, fallback", f"{len(paths)}, {outlined.count(None)}, {fallbacks}"
        )

    def score(model: Identifier, taught: Views, *tested: Views, splits=splits) -> np.ndarray:
        """Whether each test was right, as (views, splits, pictures); NaN where there was none."""
        right = np.full((1 + len(tested), len(splits), len(paths)), np.nan)
        for repeat, (train, test) in enumerate(splits):
            pictures, described = taught.among(train)
            model.fit(described, labels[pictures])
            right[:, repeat, test] = 0
            for row, views in zip(right, (taught, *tested), strict=True):
                pictures, described = views.among(test)
                row[repeat, pictures] = model.predict(described) == labels[pictures]
        return right

    def show(what: str, right: np.ndarray, target: str = "") -> None:
        spread = np.nanmean(right, axis=1).std()
        figure = (
            f"{np.nanmean(right):.1%} ± {spread:.1%}; odd {np.nanmean(right[:, held_back]):.1%}"
        )
        report(what, figure, target)

    default, face = Identifier(), Identifier(evidence=["face"])
    views = Views(upright, default)
    plain, rotated = score(default, views, Views(turned, default))
    show("Outline and face", plain, "82%")
    show("  test pictures turned and rescaled", rotated, "at most 3 points lost")
    show("Outline alone", *score(Identifier(evidence=["shape"]), views))
    show("Face alone", *score(face, views))
    blank = changed(upright, blanked)
    show("Face alone, valve blanked out", *score(face, Views(blank, face)))
    background = changed(upright, background_only)
    show("The whole picture as a face, valve blanked out", *score(face, Views(background, face)))
    if not options.deep:
        return

    deep, deep_only = Identifier(deep=True), Identifier(evidence=[], deep=True)
    views = Views(upright, deep)
    show("Outline, face and deep", *score(deep, views), "91%")
    show("Deep alone", *score(deep_only, views))
    # Embeddings are slow, so their controls take a part of the set.
    plain, rotated = score(deep, views, Views(turned, deep, splits[0][1]), splits=splits[:1])
    show("Outline, face and deep, first split", plain)
    show("  test pictures turned and rescaled", rotated, "at most 3 points lost")
    odd_splits = [(train[held_back[train]], test[held_back[test]]) for train, test in splits]
    show("Deep alone, among the odd species", *score(deep_only, views, splits=odd_splits))
    views = Views(blank, deep_only, np.flatnonzero(held_back))
    show("  valve blanked out", *score(deep_only, views, splits=odd_splits))


def read_all(paths: list[Path]) -> Outlined:
    found = {Path(one.source): one for one in frustule.read(paths, on_skip=print)}
    return [found.get(path) for path in paths]


def read_turned(paths: list[Path]) -> Outlined:
    """Turn each picture by any angle and rescale it by 0.7 to 1.4, then outline it afresh."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"{index}.png") for index in range(len(paths))]
        for path, copy in zip(paths, copies, strict=True):
            grey = as_grey(read_picture(path).pixels)
            degrees, scale = random.uniform(0, 360), 2 ** random.uniform(-0.5, 0.5)
            transform = cv2.getRotationMatrix2D((0, 0), degrees, scale)
            corners = frame_of(grey) @ transform[:, :2].T
            transform[:, 2] = -corners.min(axis=0)
            size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
            fill = float(np.median(np.r_[grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
            cv2.imwrite(str(copy), cv2.warpAffine(grey, transform, size, borderValue=fill))
        return read_all(copies)


def changed(outlined: Outlined, change: Callable[[Specimen], Specimen]) -> Outlined:
    return [None if specimen is None else change(specimen) for specimen in outlined]


def blanked(specimen: Specimen) -> Specimen:
    """Paint over the valve and its rim with the picture's median level."""
    grey = as_grey(read_picture(Path(specimen.source)).pixels).copy()
    polygon, level = [np.rint(specimen.outline).astype(np.int32)], float(np.median(grey))
    cv2.fillPoly(grey, polygon, level)
    cv2.polylines(grey, polygon, True, level, 1 + round(0.1 * frustule.measure(specimen).width))
    return specimen.replace(image=grey, image_origin=(0, 0))


def background_only(specimen: Specimen) -> Specimen:
    blank = blanked(specimen)
    return blank.replace(outline=frame_of(blank.image))


def frame_of(grey: np.ndarray) -> np.ndarray:
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * grey.shape[::-1]


if __name__ == "__main__":
    main()
