"""Classifiers: the default Identifier, and the papers' C4.5 decision tree."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
