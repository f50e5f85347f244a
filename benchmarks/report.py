"""How long reports take to build, and how large they are. The cohorts come from $KGRUN_DATA."""

import subprocess
import sys
import tempfile
from pathlib import Path

import kgcore

EXAMPLES = Path(__file__).parent.parent / "examples"
BUILD = """
import pathlib, sys, time
import kgcore
folder = pathlib.Path(sys.argv[1])
run, start = kgcore.load(folder), time.process_time()
run.report(folder)
print(time.process_time() - start)
"""
"""In a fresh process, so that importing matplotlib counts."""

print("| Config | Figures | CPU seconds | Page, MB |\n|---|--:|--:|--:|")
for name in ("lung_msk_mind_2020", "oak", "tmb_mskcc_2018"):
    with tempfile.TemporaryDirectory() as scratch:
        run = kgcore.run(EXAMPLES / f"{name}.toml", out=(folder := Path(scratch, "run")))
        seconds = float(subprocess.check_output([sys.executable, "-c", BUILD, folder]))
        print(f"| {name} | {len(run.figures)} | {seconds:.2f} | {(folder / 'report.html').stat().st_size / 1e6:.2f} |")
