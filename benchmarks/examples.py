"""The results of the published methods' example configs, with default settings. It needs KGRUN_DATA.

python benchmarks/examples.py [pressnet] [kg-survival] [probenet]
"""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from tables import header, row, show

import kgcore
from kgcore import Run

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(name: str) -> Run:
    return kgcore.run(EXAMPLES / f"{name}.toml")


def interval(figures: Mapping[str, float], key: str, digits: int) -> str:
    value, low, high = (f"{figures[key + end]:.{digits}f}" for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"


def across(title: str, runs: Mapping[str, Run], lines: Mapping[str, Callable[[Run], str]]) -> None:
    header(title, *runs)
    for name, cell in lines.items():
        row(name, *map(cell, runs.values()))


def figure(plugin: str, key: str, digits: int) -> Callable[[Run], str]:
    return lambda done: interval(done.metrics[plugin], key, digits)


def lead_over(control: str) -> Callable[[Run], str]:
    def cell(done: Run) -> str:
        lead = done.tables["comparison"].set_index("against").loc[f"kg-survival.{control}"]
        return f"{lead['difference']:+.3f} ({lead['low']:+.3f} to {lead['high']:+.3f})"

    return cell


def reduced_panel(done: Run) -> str:
    if (table := done.tables.get("kg-survival.reduced_panel")) is None:
        return ""
    return "{graph:.3f}, {raw:.3f}".format(**table.iloc[-1])


def among_random_lists(kind: str) -> Callable[[Run], str]:
    def cell(done: Run) -> str:
        metrics = done.metrics["probenet"]
        return f"{metrics[f'{kind}_mean']:.2f} (p {metrics[f'{kind}_p_nominal']:.2f})"

    return cell


def pressnet_row(name: str) -> dict[str, object]:
    done = run(name)
    groups, counts = done.metrics["louvain"], done.info["patients"]
    return {
        "Config": f"`{name}`",
        "Patients": counts["analysed"],
        "Significant signatures": done.biomarkers["significant"].sum(),
        "`pagerank` C (95% interval)": interval(done.metrics["pagerank"], "c_index", 2),
        "`louvain` groups": done.patients["louvain_group"].nunique(),
        "Their p": "too small to test" if groups.get("group_p") is None else f"{groups['group_p']:.1g}",
        "Their stability": f"{groups['stability']:.2f}",
    }


def pressnet() -> None:
    show(map(pressnet_row, ("lung_luad", "pressnet_lusc", "pressnet_aml_merged", "oak")))


def kg_survival() -> None:
    oak = run("kg_survival_oak")
    poplar = kgcore.validate(oak, EXAMPLES / "kg_survival_poplar.toml")
    runs = {"OAK, out of fold": oak, "OAK → POPLAR": poplar, "MSK NSCLC, out of fold": run("kg_survival_msk")}
    scores = {"`kg-survival`": figure("kg-survival", "c_index", 3)}
    scores |= {f"`{name}`": figure(f"kg-survival.{name}", "c_index", 3) for name in ("raw", "burden", "rewired")}
    scores |= {f"The recipe minus `{name}`": lead_over(name) for name in ("raw", "rewired")}
    across("C-index", runs, scores | {"On 100 random genes: the recipe, `raw`": reduced_panel})
    effects = {
        "High against low risk": figure("kg-survival", "risk_effect", 2),
        "Two or more of the ten genes": figure("kg-survival", "signature_effect", 2),
    }
    across("Hazard ratio, held out", runs, effects)


def probenet() -> None:
    lines = {
        "Ranked": figure("probenet", "auc", 2),
        "Degree-corrected": figure("probenet.degree-corrected", "auc", 2),
        "Readouts alone": figure("probenet.readouts", "auc", 2),
        "All": figure("probenet.all", "auc", 2),
        "Random, mean of 19 lists": among_random_lists("random"),
        "Degree-matched, mean of 19 lists": among_random_lists("degree_matched"),
    }
    across("Genes", {f"`{name}`": run(f"probenet_{name}") for name in ("bladder", "melanoma")}, lines)


PARTS = {"pressnet": pressnet, "kg-survival": kg_survival, "probenet": probenet}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
