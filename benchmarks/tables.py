"""Markdown tables, printed as publish.py takes them."""

from collections.abc import Iterable, Mapping


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def show(rows: Iterable[Mapping[str, object]]) -> None:
    """The first row's keys are the heading."""
    for number, cells in enumerate(rows):
        if number == 0:
            header(*cells)
        row(*cells.values())
