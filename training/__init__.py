"""Remakes the outlining networks from drawn scenes: ``python -m training.train``."""
