"""Node embeddings."""

from kgcore import Spec, hookimpl


def _embedding(name: str, summary: str, citation: str) -> Spec:
    return Spec(name, summary, f"{__name__}.{name}", citation, gives=("embedding",), uses_outcome=False)


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    return [
        _embedding("sociodim", "Embed nodes by the modularity matrix's eigenvectors", "Tang and Liu, KDD 2009"),
    ]
