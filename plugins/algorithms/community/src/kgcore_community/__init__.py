"""Community detection."""

from kgcore import Spec, hookimpl

GIVES = ("communities", "groups", "signatures")


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    return [
        Spec(
            "louvain",
            "Communities of patients and markers, by modularity",
            f"{__name__}.louvain",
            citation="Blondel et al. (2008) Fast unfolding of communities in large networks. J Stat Mech P10008",
            gives=GIVES,
            uses_outcome=False,
        ),
        Spec(
            "leiden",
            "Communities by modularity, refined so that each is well connected",
            f"{__name__}.leiden",
            citation="Traag, Waltman and van Eck (2019) From Louvain to Leiden. Sci Rep 9:5233",
            gives=GIVES,
            uses_outcome=False,
        ),
    ]
