"""From image arrays to outlines, measurements and valve-face features."""
