"""Community detection."""

from kgcore import Spec, hookimpl

GIVES = ("communities", "groups", "signatures")


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    """None reads the outcome, though their graph may hold it."""
    return [
        Spec(
            "louvain",
            "Communities of patients and markers, by modularity",
            f"{__name__}.louvain",
            citation="Blondel et al. (2008) Fast unfolding of communities in large networks. J Stat Mech P10008",
            gives=GIVES,
            uses_outcome=False,
            threads=True,
        ),
        Spec(
            "leiden",
            "Communities by modularity, refined so that each is well connected",
            f"{__name__}.leiden",
            citation="Traag, Waltman and van Eck (2019) From Louvain to Leiden. Sci Rep 9:5233",
            gives=GIVES,
            uses_outcome=False,
            threads=True,
        ),
        Spec(
            "edmot",
            "Communities built round motifs: four-cycles on a bipartite graph, and otherwise triangles",
            f"{__name__}.edmot",
            citation="Li et al. (2019) EdMot: an edge enhancement approach for motif-aware community detection. KDD",
            gives=GIVES,
            uses_outcome=False,
        ),
        Spec(
            "metacluster",
            "One grouping from many community runs, over seeds and bootstraps",
            f"{__name__}.metacluster",
            citation="Cohen-Setton et al. (2025) PRESSnet. Research Square, doi:10.21203/rs.3.rs-8289747/v1",
            gives=GIVES,
            uses_outcome=False,
            draws=0,
        ),
    ]
