"""``python -m frustule`` is the ``frustule`` command."""

from frustule.cli.app import start

if __name__ == "__main__":
    raise SystemExit(start())
