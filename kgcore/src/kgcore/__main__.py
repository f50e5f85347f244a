"""`python -m kgcore` is `kgrun`."""

from .cli.main import kgrun

if __name__ == "__main__":
    kgrun()
