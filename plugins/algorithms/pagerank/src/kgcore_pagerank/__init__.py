"""Signed, personalised PageRank."""

from kgcore import Spec, hookimpl


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    """PRESSnet's way to score nodes."""
    return [
        Spec(
            "pagerank",
            "Node scores and patient risks from walks that start at good and at bad outcomes",
            f"{__name__}.pagerank",
            citation="Cohen-Setton et al. (2025) PRESSnet. Research Square, doi:10.21203/rs.3.rs-8289747/v1",
            gives=("scores", "predictions", "held_out", "signatures"),
            threads=True,
        )
    ]
