"""Morphological scale spaces and clustering: plain signals in, features out."""
