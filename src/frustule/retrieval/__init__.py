"""Distances between outlines, and searching collections of them."""
