"""Draws the README's picture from the demo's run folder.

kgrun demo && python docs/images/demo.py kgrun-demo
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import kgcore

run, picture = kgcore.load(sys.argv[1]), Path(__file__).with_suffix(".png")
figure = Figure((13, 4.3), layout="constrained")
figure.get_layout_engine().set(w_pad=0.15, h_pad=0.15)
left, right = figure.subfigures(1, 2, width_ratios=(5, 3))
run.plot("forest", left.add_subplot())
run.plot("signature-1", right.add_subplot())
figure.savefig(picture, dpi=125)
Image.open(picture).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(picture, optimize=True)
