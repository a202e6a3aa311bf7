"""Figures and HTML text."""
