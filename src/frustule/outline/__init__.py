"""Closed curves: checks, sampling, tracing, pose, curvature and geometric measures."""
