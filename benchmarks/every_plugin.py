"""Every algorithm, recipe and subcommand, through the command line and the API, on a small and a large cohort.

Name plugins or commands to time only those. Readers, assessors and the reporter run inside every row, on one core.
"""

import math
import shutil
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pandas as pd
from measure import KGRUN, SURVIVAL, measure, write_cohort
from tables import header, row

import kgcore
from kgcore.plugins.registry import registry

SIZES = {"small": (150, 40, 10), "large": (800, 200, 50)}
ENDS = 'targets = ["G0"]\nreadouts = ["G1", "G2", "G3"]\n'
BEFORE = {
    "rewire": ["prior-network"],
    "gene-list": ["prior-network", "rank-product"],
    "key-genes": ["prior-network", "sociodim"],
    "pareto": ["patient-feature", "randne"],
}


def write_config(folder: Path, size: tuple[int, int, int], name: str) -> Path:
    """The cohort's config for one plugin: a label where it needs one, and a network where it needs one."""
    plugin, cohort = registry().get(name), folder / f"cohort-{size[0]}-{size[1]}-1.toml"
    text = (cohort if cohort.exists() else write_cohort(folder, *size, seed=1)).read_text()
    if "label" in plugin.needs or name in ("egnf", "expression-clusters"):
        text = text.replace(SURVIVAL, 'exclude = ["months"]\n[outcome]\nlabel = "died"\n')
    if "treatment" in plugin.needs:
        text += 'treatment = "M0_mut"\ncontrol = [0]\n'
    if name == "covariates":
        text += 'adjust = ["G0"]\n'
    if "prior" in plugin.needs or name in ("kg-survival", "probenet", *BEFORE):
        genes = [
            f"{letter}{j}" for letter, count in zip("GMX", (*size[1:], 10 * size[1]), strict=True) for j in range(count)
        ]
        network = nx.relabel_nodes(nx.barabasi_albert_graph(len(genes), 5, seed=1), dict(enumerate(genes)))
        if name == "own-graph":
            network = nx.relabel_nodes(
                network, dict(zip(genes[::-1], (f"C1P{i:06}" for i in range(size[0])), strict=False))
            )
        pd.DataFrame(network.edges, columns=["gene_a", "gene_b"]).to_csv(folder / "network.csv", index=False)
        text += '[[prior]]\npath = "network.csv"\n' + ('name = "graph"\n' if name == "own-graph" else "")
    if name in ("probenet", "rank-product"):
        text += f"[plugin.{name}]\n{ENDS}"
    if plugin.kind == "thresholder":
        text = f'plugins = ["pair-search"]\n{text}[thresholds]\ndefault = "{name}"\n'
    elif plugin.kind == "resampler":
        key = {"permutation": "permuter", "validation": "splitter"}.get(name.rpartition("-")[2], "resampler")
        text = f'plugins = ["pagerank"]\n{text}[robustness]\n{key} = "{name}"\n'
    elif plugin.kind == "builder" or name in BEFORE:
        text += "".join(
            f'[[step]]\nuse = "{use}"\n' + ENDS * (use == "rank-product") for use in (*BEFORE.get(name, ()), name)
        )
    else:
        text = f'plugins = ["{name}"]\n{text}'
    (folder / "plugin.toml").write_text(text)
    return folder / "plugin.toml"


def timed(call, *arguments, **keys) -> float:
    start = time.perf_counter()
    call(*arguments, **keys)
    return time.perf_counter() - start


def plugin_times(folder: Path, name: str, size: tuple[int, int, int]) -> list[float]:
    config = write_config(folder, size, name)
    return [
        measure(*KGRUN, "--config", config, "--out", folder / "out", "--force", "--jobs=1")[0],
        timed(kgcore.run, config, jobs=1),
    ]


def command_times(folder: Path, name: str, size: tuple[int, int, int]) -> list[float | None]:
    config, run, out = write_cohort(folder, *size, seed=2), folder / f"run-{size[0]}", folder / "command"
    if not run.exists():
        kgcore.run(write_cohort(folder, *size, seed=1), out=run)
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    second = [run, "--config", config]
    arguments, call = {
        "init": ([config.with_suffix(".csv")], None),
        "check": (["--config", config], lambda: kgcore.load_cohort(kgcore.load_config(config))),
        "predict": (second, lambda: kgcore.predict(run, config)),
        "validate": (second, lambda: kgcore.validate(run, config)),
        "report": ([run], lambda: kgcore.load(run).report(run)),
        "new-plugin": (["mine"], None),
    }.get(name, ([], None))
    return [measure(*KGRUN, name, *arguments, cwd=out)[0], call and timed(call)]


COMMANDS = ["--help", "plugins", "schema", "new-plugin", "demo", "init", "check", "predict", "validate", "report"]
KINDS = ("recipe", "algorithm", "builder", "thresholder", "resampler")
CLASSES = (6, 12, 24)


def classes(seconds: dict[str, float]) -> None:
    """The plugins by how long the large cohort takes from the command line. The quickest are only counted."""
    header("Seconds", "Plugins")
    row(f"up to {CLASSES[0]}", f"{sum(each <= CLASSES[0] for each in seconds.values())} that are not named below")
    for low, high in pairwise([*CLASSES, math.inf]):
        if names := sorted(name for name, each in seconds.items() if low < each <= high):
            row(f"over {low}" if high == math.inf else f"{low} to {high}", ", ".join(f"`{name}`" for name in names))


def main(names: list[str]) -> None:
    plugins = [
        p.name for kind in KINDS for p in registry().of_kind(kind) if not p.obstacle and "karate" not in p.package
    ]
    plugins.remove("shrink")  # it needs earlier runs, and benchmarks/cohorts.py runs it
    large = {}
    header("", "Small: CLI", "API", "Large: CLI", "API")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or [*COMMANDS, *plugins]:
            times = command_times if name in COMMANDS else plugin_times
            cells = [seconds for size in SIZES.values() for seconds in times(Path(scratch), name, size)]
            shown = ("" if seconds is None else f"{seconds:.{1 + (seconds < 1)}f}" for seconds in cells)
            if name in COMMANDS:
                row(f"`kgrun {name}`", *shown)
            else:
                row(f"`{name}`", *shown)
                large[name] = cells[-2]
    classes(large)


if __name__ == "__main__":
    main(sys.argv[1:])
