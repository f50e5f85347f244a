"""Draws one of the manual's pictures from the run folder that its page makes.

kgrun demo && python docs/images/draw.py demo kgrun-demo
"""

import sys
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from PIL import Image

import kgcore

DOTS_PER_INCH = 125
COLOURS = 128
"""Enough for these flat figures, at a third of the file's size."""


class Picture(NamedTuple):
    """Some of a report's figures, side by side."""

    height: float
    widths: dict[str, float]
    """Each figure's name and width. Both sizes are in inches."""


PICTURES = {
    "demo": Picture(4.2, {"signature-1": 4.8, "signature-2": 4.8}),  # README.md: kgrun-demo
    "demo-forest": Picture(3.8, {"forest": 8}),  # tutorial.md: kgrun-demo
    "markers": Picture(4.2, {"signature-1": 4.8, "signature-2": 4.8}),  # markers.md: tcga
    "markers-validated": Picture(2.2, {"replication": 8}),  # markers.md: beat
    "trials": Picture(4.2, {"trial-arms": 6}),  # trials.md: oak
    "trials-subgroups": Picture(8, {"trial-subgroups": 8}),  # trials.md: oak
    "subtypes": Picture(6.2, {"subtypes-map": 4.8, "subtypes-groups": 5.2}),  # subtypes.md: aml
    "cohorts": Picture(2.2, {"cohorts-RUNX1_mut": 8}),  # cohorts.md: pooled
    "scores": Picture(4.4, {"score-tiers": 4.8, "score-decision-curve": 4.8}),  # scores.md: breast-validated
    "plugin": Picture(4.2, {"excess-scores": 5.4, "excess-risk": 4.8}),  # writing-a-plugin.md: excess-run
}


def main() -> None:
    """Write `NAME.png` beside this file."""
    if len(sys.argv) != 3 or sys.argv[1] not in PICTURES:
        sys.exit(f"Usage: draw.py NAME RUN, where NAME is one of {', '.join(PICTURES)}.")
    (height, widths), run = PICTURES[sys.argv[1]], kgcore.load(sys.argv[2])
    figure = Figure((sum(widths.values()), height), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.15, h_pad=0.15)
    panels = figure.subfigures(1, len(widths), squeeze=False, width_ratios=list(widths.values()))[0]
    for name, panel in zip(widths, panels, strict=True):
        run.plot(name, panel.add_subplot())
    path = Path(__file__).with_name(f"{sys.argv[1]}.png")
    figure.savefig(path, dpi=DOTS_PER_INCH)
    Image.open(path).convert("RGB").quantize(COLOURS, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    main()
