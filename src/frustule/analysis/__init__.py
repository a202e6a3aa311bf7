"""Evaluation protocols, morphometrics, counts and indices."""
