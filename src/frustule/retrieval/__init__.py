"""Distances between outlines, and search among them."""
