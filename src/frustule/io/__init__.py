"""Users' files: one module a format, and the archive that holds models and galleries."""
