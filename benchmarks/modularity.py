"""The modularity that `louvain` reaches on real cohorts' patient-feature graphs, beside networkx's Louvain.

KGRUN_DATA=... python benchmarks/modularity.py | python benchmarks/publish.py modularity
"""

from pathlib import Path

import networkx as nx
import numpy as np
from tables import header, row

import kgcore
from kgcore import Config, Step

EXAMPLES = Path(__file__).parent.parent / "examples"
COHORTS = ("lung_msk_mind_2020", "laml_tcga", "tmb_mskcc_2018", "laml_expression_500")
SEEDS = 3
BUILD = Step(use="patient-feature", supervised=False)
PLAIN = Step(use="louvain", min_patients=1, min_carriers=0, max_share=1, draws=0)
"""Nothing is merged, set aside or voted on, so that both sides solve the same problem."""


def main() -> None:
    """Both partitions are scored by networkx."""
    header("Cohort", "Edges", "`louvain`", "networkx", "Ratio")
    for name in COHORTS:
        task = kgcore.load_cohort(kgcore.load_config(EXAMPLES / f"{name}.toml")).task
        fits = [kgcore.fit([BUILD, PLAIN], task, config=Config(seed=seed)).result for seed in range(SEEDS)]
        assert fits[0].graph is not None
        graph = nx.Graph(fits[0].graph.to_networkx())
        ours = [fit.communities.groupby(fit.communities).groups.values() for fit in fits if fit.communities is not None]
        theirs = [nx.community.louvain_communities(graph, seed=seed) for seed in range(SEEDS)]
        own, other = (np.mean([nx.community.modularity(graph, parts) for parts in side]) for side in (ours, theirs))
        row(f"`{name}`", f"{graph.number_of_edges():,}", f"{own:.3f}", f"{other:.3f}", f"{own / other:.2f}")


if __name__ == "__main__":
    main()
