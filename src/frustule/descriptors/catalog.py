"""The descriptors by the names that commands take. Importing this loads none of them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from frustule.errors import FrustuleError

if TYPE_CHECKING:
    from frustule.descriptors.base import OutlineTransformer


class _Entry(NamedTuple):
    module: str
    transformer: str


_CATALOG = {
    "mcss": _Entry("mcss", "MCSS"),
    "adaptive-mcss": _Entry("adaptive_mcss", "AdaptiveMCSS"),
    "css": _Entry("css", "CurvatureScaleSpace"),
    "fourier": _Entry("fourier", "FourierDescriptors"),
    "elliptic-fourier": _Entry("fourier", "EllipticFourier"),
    "wavelet": _Entry("filter_banks", "WaveletDescriptors"),
    "gabor": _Entry("filter_banks", "GaborFeatures"),
    "moments": _Entry("moments", "MomentInvariants"),
    "simple-shape": _Entry("proportions", "SimpleShape"),
    "profile": _Entry("proportions", "CharacteristicProfile"),
}

DESCRIPTOR_NAMES = tuple(_CATALOG)


def make_descriptor(name: str, n_jobs: int | None = None) -> OutlineTransformer:
    """Return the transformer called `name`, one of `DESCRIPTOR_NAMES`, with its defaults.

    >>> make_descriptor("elliptic-fourier")
    EllipticFourier()
    """
    if name not in _CATALOG:
        raise FrustuleError(f"no descriptor is called {name!r}: choose from {', '.join(_CATALOG)}")
    entry = _CATALOG[name]
    transformer = getattr(import_module(f"frustule.descriptors.{entry.module}"), entry.transformer)
    descriptor: OutlineTransformer = transformer(n_jobs=n_jobs)
    return descriptor
