"""Puts a benchmark's table into the manual, between the lines `<!-- table NAME -->` and `<!-- end -->`.

python benchmarks/calibration.py | python benchmarks/publish.py calibration

For a benchmark that prints several tables, name each in turn, with `-` for one that the manual does not show.
"""

import re
import sys
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def publish(name: str, table: str) -> None:
    opening = f"<!-- table {name} -->\n"
    pages = [page for page in DOCS.rglob("*.md") if opening in page.read_text()]
    if len(pages) != 1:
        sys.exit(f"{len(pages)} pages have the line {opening.strip()}; one must.")
    region = re.compile(re.escape(opening) + ".*?<!-- end -->", re.DOTALL)
    pages[0].write_text(region.sub(lambda _: f"{opening}\n{table}\n<!-- end -->", pages[0].read_text()))


def main() -> None:
    if not (names := sys.argv[1:]):
        sys.exit(__doc__)
    rows = "".join(line for line in sys.stdin if line.startswith("|"))
    tables = re.split(r"^(?=\|.*\n\|--)", rows, flags=re.MULTILINE)[1:]  # each starts at its heading
    if len(tables) != len(names):
        sys.exit(f"The benchmark printed {len(tables)} tables, and {len(names)} were named.")
    for name, table in zip(names, tables, strict=True):
        if name != "-":
            publish(name, table)


if __name__ == "__main__":
    main()
