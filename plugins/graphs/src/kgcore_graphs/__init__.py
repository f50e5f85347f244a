"""Graph builders."""

from kgcore import Spec, hookimpl


@hookimpl
def kgcore_builders() -> list[Spec]:
    """Graphs of patients, of prior knowledge and of expression, and the rewired control of any of them."""
    return [
        Spec(
            "patient-feature",
            "Patients joined to their markers and, if supervised, to their outcomes",
            f"{__name__}.patient_feature",
            uses_outcome="supervised",
            default_for="builder",
            threads=True,
        ),
        Spec(
            "own-graph",
            "Your own graph, cut to the patients being fitted",
            f"{__name__}.own_graph",
            needs=("prior",),
            uses_outcome="supervised",
            default_for="own-graph",
        ),
        Spec(
            "prior-network",
            "A prior gene network, optionally with patients joined to their mutated genes",
            f"{__name__}.prior_network",
            needs=("prior",),
            uses_outcome=False,
        ),
        Spec(
            "rewire",
            "The graph before, with its edges shuffled and every degree kept",
            f"{__name__}.rewire",
            needs=("graph",),
            uses_outcome=False,
        ),
        Spec(
            "similarity",
            "Patients joined to similar patients",
            f"{__name__}.similarity",
            needs=(),
            uses_outcome=False,
        ),
        Spec(
            "expression-clusters",
            "Clusters of samples with extreme expression, joined where they share samples",
            f"{__name__}.expression_clusters",
            needs=(),
            uses_outcome="by_class",
        ),
    ]
