"""The ``frustule`` command: one module a sub-command."""
